"""Lining up a label set with another's images and questions, by name."""

from dataclasses import dataclass

import numpy as np

from concordance.errors import InputError
from concordance.labels import UNANSWERED, Codes, Labels, LabelSet
from concordance.protocol import Protocol, Question
from concordance.report.language import gettext as _
from concordance.text import listed


@dataclass(frozen=True, eq=False)
class Matched:
    """An answer per image. `levels` are the question's own, then any that only the matched set has."""

    question: Question
    levels: tuple[str, ...]
    answers: Codes

    def on_protocol_levels(self) -> Codes:
        return np.where(self.answers < len(self.question.levels), self.answers, UNANSWERED).astype(np.int16)


def matched_answers(source: LabelSet, protocol: Protocol, images: tuple[str, ...]) -> dict[str, Matched]:
    """The source's answers on the given images, for each question of the protocol that it has too."""
    if source.images == images:
        answers = source.answers
    else:
        row_of = {name: row for row, name in enumerate(source.images)}
        rows = np.array([row_of.get(name, -1) for name in images], dtype=np.intp)
        answers = np.concatenate([source.answers, np.full((1, len(source.protocol.keys)), UNANSWERED)])[rows]
    ours = dict(zip(protocol.keys, protocol.questions, strict=True))
    matched = {
        theirs.key: _matched(ours[theirs.key], theirs, column)
        for theirs, column in zip(source.protocol.questions, answers.T, strict=True)
        if theirs.key in ours
    }
    return {key: matched[key] for key in protocol.keys if key in matched}


def reference_answers(reference: LabelSet | None, labels: Labels) -> dict[str, Matched]:
    """The questions for which the reference has an answer on at least one of the labels' images."""
    matched = matched_answers(reference, labels.protocol, labels.images) if reference else {}
    return {key: found for key, found in matched.items() if (found.answers >= 0).any()}


def _matched(question: Question, theirs: Question, answers: Codes) -> Matched:
    return Matched(question, *question.answers.match(theirs.answers, answers))


def by_level_name(question: Question, theirs: Question, answers: Codes) -> tuple[tuple[str, ...], Codes]:
    """`Kind.match` for two questions of categories."""
    given = [theirs.levels[code] for code in np.flatnonzero(np.bincount(answers[answers >= 0]))]
    extra = tuple(level for level in given if level not in question.levels)
    if question.answers.are_yes_or_no and extra and len(extra) == len(given):
        raise InputError(
            _("Question %(key)s is answered 0 or 1 in one table, but %(extra)s in the other.")
            % {"key": question.key, "extra": listed(extra)}
        )
    levels = question.levels + extra
    codes = [levels.index(level) if level in levels else UNANSWERED for level in theirs.levels]
    return levels, np.array([*codes, UNANSWERED], dtype=np.int16)[np.maximum(answers, -1)]
