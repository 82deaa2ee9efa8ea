"""The probability of every answer, from a table that has a column for each class."""

import numpy as np
from numpy.typing import NDArray

from concordance.protocol import Question
from concordance.tables.answer_cells import Answers
from concordance.tables.chances import mark_of
from concordance.tables.diagnoses import diagnosis_code
from concordance.tables.known_values import level_for_others
from concordance.tables.model_outputs import scored_by
from concordance.tables.values import Values, given_meanings


def class_chances(answers: Answers, values: Values, question: Question) -> dict[str, NDArray[np.float64]]:
    """By answer and cell. Classes that mean the same answer are added up, and one that means none keeps its name."""
    if len(answers.pieces) > 1:
        return {}
    grid, piece = answers.grid, answers.pieces[0]
    rows = answers.of.row[piece.entries]
    shares = piece.shares or {
        grid.titles[column].partition("=")[2]: grid.cells(column, rows).parse(mark_of, np.float64)
        for column in scored_by(grid, piece.column)
        if "=" in grid.titles[column]
    }
    meanings = {**given_meanings(values.inquiry, values.key, list(shares)), **values.meanings}
    found: dict[str, NDArray[np.float64]] = {}
    for name, own in shares.items():
        answer = _answer_meant(question, meanings.get(name, name))
        found[answer] = own + found.get(answer, 0)
    return found


def _answer_meant(question: Question, name: str) -> str:
    code = question.answers.parse(name) if question.answers.accepts(name) else diagnosis_code(question, name)
    return question.levels[code] if code is not None and code >= 0 else level_for_others(question, name) or name
