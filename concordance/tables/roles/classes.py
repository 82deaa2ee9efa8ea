"""Columns that each stand for one answer to a question: one-hot truth, or a probability per class."""

import re

import numpy as np

from concordance.protocol import Question
from concordance.protocol.spelling import answer_key
from concordance.report.language import gettext as _
from concordance.tables.chances import is_mark, mark_of
from concordance.tables.diagnoses import diagnosis_code, known_diagnosis
from concordance.tables.headers import header_key
from concordance.tables.mapping import Column
from concordance.tables.roles.casting import IGNORED, Casting

_AROUND = re.compile(
    r"^(p|pr|prob|proba|probability|score|pred|class|is|votes?|n|count)[\s_.:=(-]+"
    r"|[\s_.-]+(p|prob|probability|score|pct|percent|votes?|count)$|\s*\(?%\)?$|\)$",
    re.IGNORECASE,
)


def class_name(title: str, question: str = "") -> str:
    """`prob_MEL` and `dx=MEL` as MEL."""
    if question:
        title = re.sub(rf"^{re.escape(question)}[\s_.:=-]+", "", title, flags=re.IGNORECASE)
    return _AROUND.sub("", title) or title


def is_level(question: Question, name: str) -> bool:
    if answer_key(name) in map(answer_key, question.levels):
        return True
    code = diagnosis_code(question, name)
    return code is not None and code >= 0


def cast_classes(casting: Casting) -> bool:
    """Only for a question of the protocol that has no column of its own. Without one, each is a question."""
    protocol, grid = casting.inquiry.protocol, casting.grid
    is_chosen = casting.inquiry.given.layout == "column-per-class"
    marks = [
        column
        for column in casting.free + casting.having("class")
        if column != grid.sheet_column
        and (is_chosen or not casting.question_of(column))
        and grid.uses(column)
        and all(map(is_mark, grid.uses(column)))
    ]
    answered = {casting.question_of(column) for column in casting.free}
    answered |= {casting.roles[column].question for column in casting.having("answer")}
    for question in protocol.questions if protocol else ():
        if question.answers.are_yes_or_no or question.key in answered:
            continue
        names = {at: class_name(casting.titles[at], question.key) for at in marks}
        own = [column for column in names if header_key(casting.titles[column]).startswith(header_key(question.key))]
        found = [column for column in own or names if is_level(question, names[column])]
        if len(found) >= 2:
            for column in _whole_set(casting, question, found, {column: names[column] for column in own or names}):
                casting.give(column, Column("class", question=question.key, answer=names[column]))
                marks.remove(column)
    for column in marks if is_chosen and not casting.having("class") else casting.having("class"):
        if not casting.roles.get(column, IGNORED).answer:
            casting.give(column, Column("class", answer=class_name(casting.titles[column])))
    return bool(casting.having("class"))


def _whole_set(casting: Casting, question: Question, found: list[int], names: dict[int, str]) -> list[int]:
    """A class that the protocol lacks must still be able to win, or its images would get the runner-up."""
    chosen = [column for column, name in names.items() if column in found or known_diagnosis(name)]
    marks = {column: casting.grid.cells(column).parse(mark_of, np.float64) for column in names}

    def sums_to_one(columns: list[int]) -> bool:
        sums = np.nansum([marks[column] for column in columns], axis=0)
        sums = sums[sums > 0]
        return any(np.allclose(sums, whole, rtol=0.02) for whole in (1, 100))

    others = [column for column in names if column not in chosen]
    for extra in (others, *([column] for column in others)):
        if sums_to_one(chosen + extra):
            return chosen + extra
    if not sums_to_one(chosen):
        for column in others:
            if np.nanmax(marks[column], initial=0) <= max(np.nanmax(marks[at], initial=1) for at in chosen):
                role = Column("class", question=question.key, answer=names[column])
                casting.ask(column, _("may be one more class, beside those of the protocol."), [role, "ignored"])
    return chosen
