"""Find the images behind a number, in the stored result that the number came from."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from annotations.consensus.result_chunks import Chunk, chunk_index
from annotations.consensus.scan_cache import scanned
from annotations.consensus.selectors import chunks_of
from annotations.consensus.sources import FINAL, Sources
from annotations.studies.models import Case
from concordance.errors import InputError
from concordance.labels import CANNOT_ASSESS, Codes
from concordance.truth.inference import STATUSES, TIE
from concordance.votes import Mask

PARTS_AT_A_GLANCE = 5
SHOWS = ("read", "answered", "shared", "disagreement", "agree", "differ", "declined", *STATUSES)


@dataclass(frozen=True)
class Selection:
    """An image must meet every condition given.

    With a `question`, the sources `a` and `b` must have answered it. Without one they must have complete codewords,
    whose distance lies from `least` to `most`. `answer` and `not_answer` are about `a`, by default the final consensus.
    `given` is an answer that some rater gave, `without` a rater to leave out, and `compared` keeps the images that
    agreement covers. With `with_ties`, a tie of the consensus `a` passes for an answer. `show` is one of:

    - read: it has a reading
    - answered, shared, disagreement: one rater answered, two did, or they differ
    - agree, differ: `a` and `b` do
    - declined: `a` answered "cannot assess"
    - a status of the consensus `a`
    """

    question: str = ""
    a: str = ""
    b: str = ""
    answer: str = ""
    not_answer: str = ""
    b_answer: str = ""
    b_not_answer: str = ""
    least: int | None = None
    most: int | None = None
    show: str = ""
    given: str = ""
    without: str = ""
    compared: bool = False
    with_ties: bool = False
    name: str = ""

    def disputed(self) -> "Selection | None":
        """Its part on which there is a difference, unless that is all or none of it by definition."""
        if self.b:
            answers_fixed = (self.answer or self.not_answer) and (self.b_answer or self.b_not_answer)
            return None if self.show or self.least or self.most == 0 or answers_fixed else replace(self, show="differ")
        return replace(self, show="disagreement") if self.show in ("read", "shared", "answered") else None


@dataclass(frozen=True, eq=False)
class Found:
    """`disputed` counts the images of `Selection.disputed`. Unless `complete`, only the first were searched."""

    numbers: NDArray[np.int32]
    disputed: int | None
    complete: bool


def find_images(sources: Sources, selection: Selection, *, wait: bool = True) -> Found:
    """Without `wait`, a large study gives what its first images hold, in a time that does not grow with it."""
    matcher, narrower = _Matcher(sources, selection), selection.disputed()
    disputes = narrower and _Matcher(sources, narrower)

    def search(limit: int | None = None) -> Found:
        named = None
        if selection.name:
            images = Case.objects.filter(study=sources.study, name__icontains=selection.name)
            named = np.array(images.values_list("number", flat=True))
        numbers, disputed = [np.empty(0, dtype=np.int32)], 0
        for chunk in islice(chunks_of(sources.result), limit):
            kept = matcher.mask(chunk) & (True if named is None else np.isin(chunk.numbers, named))
            numbers.append(chunk.numbers[kept].astype(np.int32))
            disputed += int((kept & disputes.mask(chunk)).sum()) if disputes else 0
        complete = limit is None or chunk_index(sources.study.last_number) < limit
        return Found(np.concatenate(numbers), disputed if disputes else None, complete)

    return scanned(sources, selection, search, wait=wait) or search(PARTS_AT_A_GLANCE)


class _Matcher:
    def __init__(self, sources: Sources, selection: Selection) -> None:
        self.selection, self.protocol = selection, sources.study.protocol
        about_a = selection.answer or selection.not_answer or selection.b or selection.show in STATUSES
        self.a = sources[selection.a or FINAL] if selection.a or about_a else None
        self.b = sources[selection.b] if selection.b else None
        self.without = sources.rater(selection.without) if selection.without else -1
        self._check()

    def _check(self) -> None:
        s = self.selection
        if s.show and s.show not in SHOWS:
            raise InputError(_("There is no filter %s.") % s.show)
        kind = self.protocol.question(s.question).answers if s.question else None
        for level in filter(None, (s.answer, s.not_answer, s.b_answer, s.b_not_answer, s.given)):
            if kind is None:
                raise InputError(_("Choose the question that the answer belongs to."))
            if kind.code_of(level) is None:
                raise InputError(_("%(level)s is not an answer to %(key)s.") % {"level": level, "key": s.question})
        about_b = s.b_answer or s.b_not_answer or s.least is not None or s.most is not None
        if not s.b and (about_b or s.show in ("agree", "differ")):
            raise InputError(_("This filter needs two label sets."))
        if s.show in STATUSES and not (self.a and self.a.truth):
            raise InputError(_("Only a consensus has ties and other statuses."))
        if s.show == "declined" and not self.a:
            raise InputError(_("This filter needs a rater."))

    @cached_property
    def columns(self) -> list[int]:
        """The question; or for two sets, the criteria that both cover; or else every question."""
        if self.selection.question:
            return [self.protocol.index(self.selection.question)]
        if self.a and self.b:
            both = set(self.a.keys) & set(self.b.keys)
            return [self.protocol.index(question.key) for question in self.protocol.criteria if question.key in both]
        if self.selection.show == "disagreement" and self.protocol.categorical:  # measurements nearly always differ
            return [self.protocol.index(question.key) for question in self.protocol.categorical]
        return list(range(len(self.protocol.questions)))

    def mask(self, chunk: Chunk) -> Mask:
        s = self.selection
        kept = chunk.compared.copy() if s.compared else np.ones(len(chunk.numbers), dtype=bool)
        if s.given or s.show in ("answered", "shared", "disagreement"):
            kept &= self._by_votes(chunk)
        if s.show == "read":
            kept &= chunk.readings_per_image() > 0
        if self.a is None:
            return kept
        a = self.a.answers(chunk)[:, self.columns]
        answered = a >= 0
        if s.with_ties and self.a.truth:
            answered |= self.a.truth(chunk).status[:, self.columns] == TIE
        if s.show in STATUSES and self.a.truth:
            kept &= (self.a.truth(chunk).status[:, self.columns] == STATUSES.index(s.show)).any(axis=1)
        elif s.show == "declined":
            kept &= (a == CANNOT_ASSESS).any(axis=1)
        else:
            kept &= answered.any(axis=1)
        kept &= self._answering(a, s.answer, s.not_answer)
        if self.b:
            b = self.b.answers(chunk)[:, self.columns]
            distance = (a != b).sum(axis=1)
            kept &= (answered & (b >= 0)).all(axis=1) & self._answering(b, s.b_answer, s.b_not_answer)
            kept &= distance >= max(s.least or 0, s.show == "differ")
            if s.most is not None or s.show == "agree":
                kept &= distance <= (0 if s.show == "agree" else s.most)
        return kept

    def _code(self, level: str) -> int:
        return self.protocol.question(self.selection.question).answers.stored_code(level)

    def _answering(self, answers: Codes, level: str, other_than: str) -> Mask:
        kept = np.ones(len(answers), dtype=bool)
        if level:
            kept &= answers[:, 0] == self._code(level)
        if other_than:
            kept &= answers[:, 0] != self._code(other_than)
        return kept

    def _by_votes(self, chunk: Chunk) -> Mask:
        s, size = self.selection, len(chunk.numbers)
        rows = (chunk.occasion == 0) & (chunk.rater != self.without)
        image, kept = chunk.image[rows], np.zeros(size, dtype=bool)
        for answers in chunk.answers[rows][:, self.columns].T:
            voter, code = image[answers >= 0], answers[answers >= 0]
            if s.show == "disagreement":
                one_vote = np.zeros(size, dtype=code.dtype)
                one_vote[voter] = code
                found = np.bincount(voter[code != one_vote[voter]], minlength=size) > 0
            else:
                found = np.bincount(voter, minlength=size) >= (2 if s.show == "shared" else 1)
            if s.given:
                found &= np.bincount(voter[code == self._code(s.given)], minlength=size) > 0
            kept |= found
        return kept
