"""Tables that count the votes for each answer, and do not say whose they are."""

import numpy as np

from concordance.protocol.spelling import BINARY_WORDS, NO_ANSWER, answer_key, plain_number
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.mapping import Column
from concordance.tables.questions import diagnosis_key
from concordance.tables.roles import classes, clues
from concordance.tables.roles.casting import Casting
from concordance.text import folded, listed


def _candidates(casting: Casting) -> list[int]:
    names = casting.answer_titles
    return [
        at
        for at in names
        if casting.keys[at] not in headers.TRUTH + headers.DIAGNOSIS + headers.ABOUT_THE_IMAGE
        and (at in casting.given or not clues.is_derived(classes.class_name(names[at]), casting.inquiry))
    ]


def _values(casting: Casting, column: int) -> set[str]:
    return {plain_number(text) for text in casting.grid.uses(column) if answer_key(text) not in NO_ANSWER}


def _is_count(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 6


def _is_stray(casting: Casting, column: int) -> bool:
    values = _values(casting, column)
    return column not in casting.given and bool(values) and not any(map(_is_count, values))


def _vote_columns(casting: Casting) -> list[int]:
    return [column for column in _candidates(casting) if not _is_stray(casting, column)]


def may_count_votes(casting: Casting) -> bool:
    columns = _vote_columns(casting)
    values = {text for column in columns for text in _values(casting, column)}
    return len(columns) > 1 and all(map(_is_count, values)) and bool(values - {"0", "1"})


def counts_votes(casting: Casting) -> bool:
    """Raters' answers rise and fall together. Counts pull apart, since a vote for one is a vote less for another."""
    if not may_count_votes(casting) or casting.tiers:
        return False
    grid, inquiry, columns = casting.grid, casting.inquiry, _vote_columns(casting)
    names = [classes.class_name(casting.titles[column]) for column in columns]
    if clues.most([casting.titles[column] for column in columns], lambda name: clues.is_rater(name, inquiry)):
        return False
    counts = np.array([grid.cells(column).parse(_count_or_zero, np.float64) for column in columns])
    sums = counts.sum(axis=0)
    pull_apart = sums.var() < 0.6 * counts.var(axis=1).sum()
    are_levels = any(
        clues.most(names, lambda name: classes.is_level(question, name))  # noqa: B023
        for question in (inquiry.protocol.questions if inquiry.protocol else ())
        if not question.answers.are_yes_or_no
    )
    are_words = sum(map(len, names)) > 2 * len(names)
    are_classes = are_levels or clues.most(
        names, lambda name: clues.is_disease(name) or (folded(name) in BINARY_WORDS and name.isalpha())
    )
    if are_classes and (pull_apart or (are_words and len(names) > 3 and (counts == 0).any())):
        return True
    if (are_classes and are_words) or (pull_apart and len(sums) >= 4 and (counts == 0).any()):
        cause = _("The columns %s may count the votes for each answer, or each be one rater.") % listed(names, 4)
        casting.ask_layout(cause, ["vote-counts", "column-per-rater"])
    return False


def _count_or_zero(text: str) -> int:
    return 0 if answer_key(text) in NO_ANSWER else int(plain_number(text))


def cast_counts(casting: Casting) -> str:
    inquiry, columns = casting.inquiry, _vote_columns(casting)
    names = {column: classes.class_name(casting.titles[column]) for column in columns}
    question = ""
    if inquiry.protocol and not inquiry.given.question and clues.most(names.values(), clues.is_disease):
        question = diagnosis_key(inquiry.protocol) or ""
    for column, name in names.items():
        casting.give(column, Column("count", question=question, answer=name))
    for column in _candidates(casting):
        if column not in names:
            image = ["image"] * (casting.one("image") is None)
            casting.ask(column, _("holds no counts of votes."), [*image, "ignored", "truth", "field"])
    return "vote-counts"
