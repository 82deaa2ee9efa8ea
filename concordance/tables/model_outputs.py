"""The tables that `predict` and an experiment write. A model says yes from its own threshold, not from 0.5."""

from typing import Literal

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.chances import is_mark
from concordance.tables.grid import Grid

Side = Literal["a", "b"]
SIDES: tuple[Side, ...] = ("a", "b")
ANSWER_ENDING = "_answer"


class TwoModels(InputError):
    """The table is an experiment's, and the reader did not say whose answers to take."""


def experiment_columns(grid: Grid, side: Side | None) -> tuple[int, int, int | None] | None:
    """The question, answer and probability columns of one model, if this is an experiment's table."""
    asked = grid.find(headers.QUESTION)
    if asked is None or not all(each + ANSWER_ENDING in grid.keys for each in SIDES):
        return None
    if side is None:
        raise TwoModels(_("This table holds the answers of two models, but one answer per image is needed."))
    grid.notes.append(_("Of the two models, these are the answers of model %s.") % side.upper())
    return asked, grid.keys.index(side + ANSWER_ENDING), grid.find([f"{side}_probability"])


def scored_by(grid: Grid, column: int) -> list[int]:
    """The columns that hold the probabilities behind a column `Q_answer`: `Q`, or each `Q=level`."""
    question = grid.keys[column].removesuffix(ANSWER_ENDING)
    if question == grid.keys[column]:
        return []
    named = (at for at, key in enumerate(grid.keys) if key == question or key.startswith(f"{question}="))
    return [at for at in named if all(text[:1] in "0123456789." and is_mark(text) for text in grid.uses(at))]
