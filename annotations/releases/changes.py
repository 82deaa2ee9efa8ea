"""What changed from one release to another."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from annotations.consensus.final_consensus import Truth
from annotations.jobs.models import Job
from annotations.releases.arrays import Arrays
from annotations.releases.inventory import REFERENCE, Inventory, inventory_of
from annotations.releases.models import Release
from annotations.releases.pseudonyms import anonymous_places, pseudonym
from annotations.releases.selectors import Holding, contents_of, require_built
from annotations.studies.deferring import Task, outcome_or_job
from annotations.studies.models import Case
from annotations.studies.size import Size
from concordance.learning.splits import SPLITS
from concordance.protocol import Protocol, Question
from concordance.truth.inference import STATUSES
from concordance.votes import Mask

COMPARE_JOB = "releases.compare"
MOST_LISTED = 500
SETTINGS = ("method", "anchor", "validation_percent", "test_percent", "pictures", "references", "study_open")
OPTIONS = ("stratified", "rename_images", "typed_sites", "licence", "creator", "description")
PROBABILITY_DECIMALS = 4

Row = dict[str, Any]


@dataclass(frozen=True)
class Listing:
    """`listed` is the first `MOST_LISTED` of them."""

    count: int
    listed: list[Row]


@dataclass(frozen=True)
class Changes:
    """Images are compared where both releases hold them. Of a withdrawn image, nothing is shown.

    `files_changed` and `methods_changed` come from checksums, so they show any difference that nothing else names.
    Unless `complete`, one release's inventory is lost, and they, references and details were not compared.
    """

    before: int
    after: int
    images_added: Listing
    images_removed: Listing
    images_withdrawn: int
    raters_added: list[str]
    raters_removed: list[str]
    readings: dict[str, int]
    readings_changed: Listing
    answers_changed: Listing
    sources_changed: int
    sources: Listing  # of answers that stayed the same
    probabilities_changed: Listing  # of answers that kept their source too
    references_changed: Listing
    details_changed: Listing
    splits_changed: Listing
    questions: list[Row]
    questions_changed: bool
    protocol_changes: list[Row]
    settings: dict[str, list[Any]]
    files_changed: list[str]
    methods_changed: list[str]
    complete: bool

    @property
    def nothing(self) -> bool:
        listed = any(found.count for found in vars(self).values() if isinstance(found, Listing))
        others = (
            self.images_withdrawn,
            self.questions_changed,
            self.settings,
            self.files_changed,
            self.methods_changed,
        )
        return self.complete and not any([listed, *self.readings.values(), *others])


def changes_or_job(before: Release, after: Release) -> Changes | Job:
    """Large releases are compared once, by a job."""
    for release in (before, after):
        require_built(release)
    numbers = {"before": before.number, "after": after.number}
    title = _("Compare releases %(before)d and %(after)d") % numbers
    task = Task(COMPARE_JOB, f"changes {before.number} {after.number}", title, numbers)
    stored = outcome_or_job(after.study, task, large=_is_large(before) or _is_large(after))
    if isinstance(stored, Job):
        return stored
    listings = {field.name: Listing(**stored[field.name]) for field in fields(Changes) if field.type is Listing}
    return Changes(**stored | listings)


def _is_large(release: Release) -> bool:
    return Size(release.summary["images"], release.summary["readings"], release.summary["raters"]).is_large


def changes_between(before: Release, after: Release) -> Changes:
    (old_protocol, old), (protocol, new) = contents_of(before), contents_of(after)
    held = Holding.objects.filter(release__in=[before, after]).values("case")
    present = Case.objects.present().filter(pk__in=held).values_list("pk", "number", "name")
    images = {pk: {"number": number, "image": name} for pk, number, name in present}
    pair = _Pair(old_protocol, protocol, old, new, images)
    answers, sources, probabilities = pair.differences()
    anonymous = anonymous_places(after.study)
    readings, readings_changed = pair.readings(anonymous)

    first, second = inventory_of(before, old.image_ids.tolist()), inventory_of(after, new.image_ids.tolist())
    complete = first is not None and second is not None
    if first is None or second is None:
        first = second = Inventory({}, {}, {}, {})
    facts = list(_changed_facts(first, second, images, pictures=before.include_images == after.include_images))
    references, details = ([row for row in facts if kind in row] for kind in ("question", "field"))

    return Changes(
        before=before.number,
        after=after.number,
        images_added=pair.only_in(new, old),
        images_removed=pair.only_in(old, new),
        images_withdrawn=len(np.setdiff1d(np.setxor1d(old.image_ids, new.image_ids), pair.known)),
        raters_added=_raters_only_in(new, old, anonymous),
        raters_removed=_raters_only_in(old, new, anonymous),
        readings=readings,
        readings_changed=readings_changed,
        answers_changed=pair.cells(answers, pair.answer),
        sources_changed=int(sources.sum()),
        sources=pair.cells(sources, pair.answer),
        probabilities_changed=pair.cells(probabilities, pair.probability),
        references_changed=Listing(len(references), references[:MOST_LISTED]),
        details_changed=Listing(len(details), details[:MOST_LISTED]),
        splits_changed=pair.splits(),
        questions=[
            {
                "key": question.key,
                "label": question.written_title,
                "answers_changed": count,
                "kappa_before": before.summary["fleiss_kappa"].get(question.key),
                "kappa_after": after.summary["fleiss_kappa"].get(question.key),
            }
            for question, count in zip(pair.questions, answers.sum(axis=0).tolist(), strict=True)
        ],
        questions_changed=old_protocol != protocol,
        protocol_changes=list(_protocol_changes(old_protocol, protocol)),
        settings=_setting_changes(_settings(before) | first.settings, _settings(after) | second.settings),
        files_changed=_keys_that_differ(first.files, second.files),
        methods_changed=_keys_that_differ(first.methods, second.methods),
        complete=complete,
    )


@dataclass(frozen=True, eq=False)
class _Pair:
    """Two releases' arrays, side by side. `images` has the number and name of each that is not withdrawn, by id."""

    old_protocol: Protocol
    protocol: Protocol
    old: Arrays
    new: Arrays
    images: Mapping[int, Row]

    @cached_property
    def known(self) -> NDArray[np.int64]:
        return np.fromiter(self.images, dtype=np.int64)

    @cached_property
    def questions(self) -> list[Question]:
        """Those whose answers mean the same in both."""
        old = {question.key: question.answers for question in self.old_protocol.questions}
        return [q for q in self.protocol.questions if q.key in old and q.answers.mean_the_same_as(old[q.key])]

    @cached_property
    def _shared(self) -> list[NDArray[np.int64]]:
        """The ids of the images that both hold, their old rows, and their new rows."""
        ids, *rows = np.intersect1d(self.old.image_ids, self.new.image_ids, return_indices=True)
        return [array[np.isin(ids, self.known)] for array in (ids, *rows)]

    @cached_property
    def _columns(self) -> list[NDArray[np.intp]]:
        protocols = (self.old_protocol, self.protocol)
        return [np.array([protocol.index(q.key) for q in self.questions], dtype=np.intp) for protocol in protocols]

    @cached_property
    def _truths(self) -> list[Truth]:
        sides = zip((self.old, self.new), map(np.ix_, self._shared[1:], self._columns), strict=True)
        return [
            Truth(arrays.answers[at], arrays.probability[at].round(PROBABILITY_DECIMALS), arrays.status[at])
            for arrays, at in sides
        ]

    def differences(self) -> tuple[Mask, Mask, Mask]:
        """Where the answer differs; else its source; else its probability."""
        was, now = self._truths
        answers = was.answers != now.answers
        sources = ~answers & (was.status != now.status)
        return answers, sources, ~answers & ~sources & ~np.isclose(was.probability, now.probability, equal_nan=True)

    def cells(self, chosen: Mask, describe: Callable[[Truth, int, int], object]) -> Listing:
        was, now = self._truths
        listed = [
            {
                **self.images[self._shared[0][row]],
                "question": self.questions[column].key,
                "before": describe(was, row, column),
                "after": describe(now, row, column),
            }
            for row, column in np.argwhere(chosen)[:MOST_LISTED].tolist()
        ]
        return Listing(int(chosen.sum()), listed)

    def answer(self, truth: Truth, row: int, column: int) -> Row:
        text = self.questions[column].answers.text(truth.answers[row, column])
        return {"answer": text, "status": STATUSES[truth.status[row, column]]}

    def probability(self, truth: Truth, row: int, column: int) -> float:
        return float(truth.probability[row, column])

    def only_in(self, one: Arrays, other: Arrays) -> Listing:
        only = np.intersect1d(np.setdiff1d(one.image_ids, other.image_ids), self.known)
        return Listing(len(only), [self.images[pk] for pk in only[:MOST_LISTED].tolist()])

    def splits(self) -> Listing:
        ids, old_rows, rows = self._shared
        was, now = self.old.splits[old_rows], self.new.splits[rows]
        moved = np.flatnonzero(was != now)
        listed = [
            {**self.images[ids[at]], "before": SPLITS[was[at]], "after": SPLITS[now[at]]} for at in moved[:MOST_LISTED]
        ]
        return Listing(len(moved), listed)

    def readings(self, anonymous: Mapping[int, str]) -> tuple[dict[str, int], Listing]:
        """First readings and repeats. The counts include a withdrawn image's, but the list does not."""
        old, new = self.old, self.new
        sizes = np.concatenate([old.slots, new.slots]).max(axis=0, initial=0) + 1
        old_keys, keys = (np.ravel_multi_index(tuple(arrays.slots.T), sizes) for arrays in (old, new))
        _both, old_rows, rows = np.intersect1d(old_keys, keys, return_indices=True)
        was, now = old.readings[old_rows][:, self._columns[0]], new.readings[rows][:, self._columns[1]]
        corrected = np.flatnonzero((was != now).any(axis=1))
        slots = {
            "corrected": new.slots[rows[corrected]],
            "removed": np.delete(old.slots, old_rows, axis=0),
            "added": np.delete(new.slots, rows, axis=0),
        }
        shown = {change: np.flatnonzero(np.isin(found[:, 0], self.known)) for change, found in slots.items()}

        def entry(change: str, at: int) -> Row:
            image, rater, occasion = slots[change][at].tolist()
            columns = np.flatnonzero(was[corrected[at]] != now[corrected[at]]) if change == "corrected" else ()
            sides = {
                side: {self.questions[c].key: self.questions[c].answers.text(codes[corrected[at], c]) for c in columns}
                for side, codes in (("before", was), ("after", now))
            }
            return {
                **self.images[image],
                "rater": anonymous.get(rater) or pseudonym(rater),
                "occasion": occasion + 1,
                "change": change,
                **sides,
            }

        entries = (entry(change, at) for change, positions in shown.items() for at in positions.tolist())
        listing = Listing(sum(map(len, shown.values())), list(islice(entries, MOST_LISTED)))
        return {change: len(found) for change, found in slots.items()}, listing


def _changed_facts(old: Inventory, new: Inventory, images: Mapping[int, Row], *, pictures: bool) -> Iterator[Row]:
    """A reference result's row has its `question`, and any other its `field`."""
    for pk, now in new.images.items():
        was = old.images.get(pk, now)
        if was == now or int(pk) not in images:
            continue
        for name in _keys_that_differ(was, now):
            what = {"question": name.removeprefix(REFERENCE)} if name.startswith(REFERENCE) else {"field": name}
            if pictures or name != "picture":
                yield {**images[int(pk)], **what, "before": was.get(name, ""), "after": now.get(name, "")}


def _keys_that_differ(one: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    return [key for key in {**one, **other} if one.get(key) != other.get(key)]


def _protocol_changes(old: Protocol, new: Protocol) -> Iterator[Row]:
    was, now = ({question.key: question for question in protocol.questions} for protocol in (old, new))
    for key in _keys_that_differ(was, now):
        if key in was and key in now:
            change = "described" if was[key].answers.mean_the_same_as(now[key].answers) else "answers"
        else:
            change = "added" if key in now else "removed"
        yield {"key": key, "label": (was | now)[key].written_title, "change": change}


def _raters_only_in(one: Arrays, other: Arrays, anonymous: Mapping[int, str]) -> list[str]:
    numbers = np.setdiff1d(one.slots[:, 1], other.slots[:, 1]).tolist()
    return [pseudonym(number) for number in numbers if number not in anonymous]


def _settings(release: Release) -> Row:
    return {name: release.summary[name] for name in SETTINGS} | {name: getattr(release, name) for name in OPTIONS}


def _setting_changes(before: Row, after: Row) -> dict[str, list[Any]]:
    return {name: [before[name], after[name]] for name in _keys_that_differ(before, after)}
