"""Tables that count the votes for each answer, and do not say whose they are."""

import numpy as np

from concordance.tables import headers
from concordance.tables.answers import BINARY_WORDS, NO_ANSWER, answer_key, plain_number
from concordance.tables.mapping import Column
from concordance.tables.names import folded, listed
from concordance.tables.questions import diagnosis_key
from concordance.tables.roles import classes, clues
from concordance.tables.roles.casting import Casting


def _vote_columns(casting: Casting) -> list[int]:
    names = casting.answer_titles
    return [
        at
        for at in names
        if casting.keys[at] not in headers.TRUTH + headers.DIAGNOSIS + headers.ABOUT_THE_IMAGE
        and (at in casting.given or not clues.is_derived(classes.class_name(names[at]), casting.inquiry))
    ]


def may_count_votes(casting: Casting) -> bool:
    grid, columns = casting.grid, _vote_columns(casting)
    values = {
        plain_number(text) for column in columns for text in grid.uses(column) if answer_key(text) not in NO_ANSWER
    }
    return (
        len(columns) > 1
        and all(text.isascii() and text.isdigit() and len(text) < 6 for text in values)
        and bool(values - {"0", "1"})
    )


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
        if question.kind != "binary"
    )
    are_words = sum(map(len, names)) > 2 * len(names)
    are_classes = are_levels or clues.most(
        names, lambda name: clues.is_disease(name) or (folded(name) in BINARY_WORDS and name.isalpha())
    )
    if are_classes and (pull_apart or (are_words and len(names) > 3 and (counts == 0).any())):
        return True
    if (are_classes and are_words) or (pull_apart and len(sums) >= 4 and (counts == 0).any()):
        cause = f"The columns {listed(names, 4)} may count the votes for each answer, or each be one rater."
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
    return "vote-counts"
