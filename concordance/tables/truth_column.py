"""True answers that stand in a table of readings, beside the raters' own."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from concordance.errors import InputError
from concordance.labels import UNANSWERED, Codes, LabelSet
from concordance.protocol import Protocol
from concordance.report.language import gettext as _
from concordance.tables import limits
from concordance.tables.answer_cells import Answers
from concordance.tables.entries import row_images
from concordance.tables.grid import Cells, Grid
from concordance.tables.headers import header_key
from concordance.tables.identities import Names
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import Column
from concordance.tables.per_image import one_per_image
from concordance.tables.questions import match_question
from concordance.text import listed, quoted


def truth_cells(
    grid: Grid, inquiry: Inquiry, images: Names, found: Mapping[str, Answers], diagnosis: str | None
) -> dict[str, Cells]:
    """By the key of their question."""
    columns = inquiry.columns_of("truth")
    named = np.flatnonzero(images.place[row_images(grid, inquiry)] >= 0) if columns else np.arange(0)
    cells: dict[str, Cells] = {}
    for column in columns:
        name = inquiry.roles[column].question
        if not len(named):
            raise InputError(_("%s holds true answers, but its rows are not images.") % grid.header_place(column))
        if not name and inquiry.column_of("question") is not None:
            rows = {key: np.unique(each.of.row[each.joined()[0]]) for key, each in found.items()}
        else:
            rows = {_key(grid, inquiry, column, found.keys(), diagnosis): named}
        if cells.keys() & rows.keys():
            raise InputError(_("%s is a second column of true answers. Read only one.") % grid.header_place(column))
        cells |= {key: grid.cells(column, own) for key, own in rows.items()}
        grid.notes.append(_("True answers are in %s.") % grid.column_name(column))
    return cells


def _key(grid: Grid, inquiry: Inquiry, column: int, keys: Collection[str], diagnosis: str | None) -> str:
    role = inquiry.roles[column]
    if role.question:
        name = inquiry.mapping.questions.get(role.question, role.question)
        question = inquiry.protocol and match_question(inquiry.protocol, name)
        key = question.key if question else next((key for key in keys if header_key(key) == header_key(name)), None)
        if key is None:
            raise InputError(
                _("%(header_place)s answers %(name)s, but the questions are %(keys)s.")
                % {"header_place": grid.header_place(column), "name": quoted(name), "keys": listed(keys)}
            )
        return key
    if len(keys) == 1 or diagnosis:
        return next(iter(keys)) if len(keys) == 1 else str(diagnosis)
    choices = [(replace(role, question=key).to_json(), _("True answers to %s") % key) for key in keys]
    cause = _("%s holds true answers, but does not say to which question.") % grid.header_place(column)
    inquiry.ask_first(("columns", grid.names[column]), cause, [*choices, (Column("ignored").to_json(), _("Not read"))])


def truth_of(
    grid: Grid, inquiry: Inquiry, protocol: Protocol, images: Names, read: Mapping[str, tuple[Cells, Codes]]
) -> LabelSet:
    limits.check_size(len(images.names) * len(protocol.questions), limits.MAX_CELLS, _("images × questions"))
    answers = np.full((len(images.names), len(protocol.questions)), UNANSWERED, dtype=protocol.code_type)
    row_image = row_images(grid, inquiry)
    for key, (cells, codes) in read.items():
        given = codes != UNANSWERED
        positions = cells.positions[given]
        texts = row_image[positions // len(grid.header)]
        one_per_image(grid, inquiry, images, positions, texts, codes[given], answers[:, protocol.index(key)])
    return LabelSet(protocol, images.names, answers)
