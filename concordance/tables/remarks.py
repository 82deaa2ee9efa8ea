"""What stands beside the answers of each reading: a comment, confidences and free text."""

import numpy as np

from concordance.errors import InputError
from concordance.protocol.remarks import Remarks
from concordance.report.language import gettext
from concordance.tables.entries import Entries
from concordance.tables.grid import Grid, Positions
from concordance.tables.inquiry import Inquiry


def comments_of(
    grid: Grid, inquiry: Inquiry, entries: Entries, entry_reading: Positions, readings: int
) -> tuple[str, ...] | None:
    """A column of comments that is one rater's, image's or round's goes only with their readings."""
    columns = inquiry.columns_of("comment")
    texts: dict[int, dict[str, None]] = {}
    for column in columns:
        said, role = grid.body[entries.row, column], inquiry.roles[column]
        chosen = (entry_reading >= 0) & (said > 0)
        for name in ("image", "rater", "round"):
            if getattr(role, name):
                named = grid.number_of(getattr(role, name))
                chosen &= (getattr(entries, name) == named) | ((entries.arm == named) & (name == "round"))
        for reading, text in zip(entry_reading[chosen].tolist(), said[chosen].tolist(), strict=True):
            texts.setdefault(reading, {})[grid.texts[text]] = None
    comments = [""] * readings
    for reading, said_of_it in texts.items():
        comments[reading] = "\n".join(said_of_it)
    return tuple(comments) if columns else None


def remarks_of(
    grid: Grid, inquiry: Inquiry, entries: Entries, entry_reading: Positions, readings: int
) -> tuple[Remarks, ...] | None:
    columns, known = inquiry.columns_of("remark"), inquiry.protocol.remarks if inquiry.protocol else {}
    if not columns:
        return None
    remarks: list[dict[str, str | int]] = [{} for _ in range(readings)]
    live = np.flatnonzero(entry_reading >= 0)
    for column in columns:
        role = inquiry.roles[column]
        if role.question not in known:
            raise InputError(
                gettext("%s is no confidence or free text that the protocol asks for.") % grid.header_place(column)
            )
        if len(entries.slots) > 1:
            raise InputError(
                gettext("%s does not say whose it is. Give a row for each reading.") % grid.header_place(column)
            )
        cells = grid.cells(column, entries.row[live])
        values = cells.parse_values(known[role.question].parse)
        for reading, at in zip(entry_reading[live].tolist(), cells.index.tolist(), strict=True):
            if (value := values[at]) is not None:
                remarks[reading][role.question] = value
    return tuple(remarks)
