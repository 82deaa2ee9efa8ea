"""Which rows below the header hold data: not remarks, totals, repeated headers or the wording of questions."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from concordance.protocol.spelling import number
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.diagnoses import known_diagnosis
from concordance.tables.grid import Positions
from concordance.tables.header_rows import Block, Header
from concordance.tables.headers import header_key
from concordance.tables.inquiry import Inquiry
from concordance.tables.limits import MAX_NAME_LENGTH
from concordance.tables.mapping import Row
from concordance.tables.scanning import Scanned
from concordance.text import folded, listed, quoted

_TOTALS = frozenset(
    ("total", "totals", "totales", "grand total", "sum", "suma", "mean", "average", "promedio", "median", "mediana")
) | {"count", "kappa", "prevalence"}
_MOST_SUMMARIES = 6  # rows at either end of a table
_QUALTRICS_IDS = re.compile(r"""\{["']ImportId""")
_IMAGE_KEYS = headers.IMAGE + headers.IMAGE_STAND_INS


@dataclass(eq=False)
class Body:
    rows: Positions  # from 0
    captions: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def find_body(sheet: Scanned, header: Header, texts: list[str], inquiry: Inquiry, *, is_text: bool) -> Body:
    below = np.flatnonzero(sheet.cells.any(axis=1))
    below = below[below > header.rows[-1]]
    cells = sheet.cells[below]
    repeated = np.zeros(len(below), dtype=bool)  # files that were joined repeat their header
    for row in header.rows:
        repeated |= (cells == sheet.cells[row]).all(axis=1)
    remarks, wording = _remarks(cells, below, texts), np.zeros(len(below), dtype=bool)
    chosen = _chosen_rows(cells, below, texts, inquiry)
    for at in _wording_rows(cells, below, header, texts, inquiry, chosen):
        wording[at] = True
        unread = Row(read=False, text=_first_text(cells[at], texts))
        inquiry.decide(rows={**inquiry.mapping.rows, int(below[at]) + 1: unread})
    unwanted = np.zeros(len(below), dtype=bool)
    for at, read in chosen.items():
        remarks[at] = repeated[at] = False
        unwanted[at] = not read and not wording[at]
    kept = ~(repeated | remarks | wording | unwanted)
    _ask_about_summaries(cells, below, np.flatnonzero(kept), header, texts, inquiry, chosen)
    body = Body(below[kept])
    if wording.any():
        body.captions = {column: texts[cell] for column, cell in enumerate(cells[np.argmax(wording)]) if cell}
    last_titled = max(column for column, title in enumerate(header.titles) if title)
    for rows, what in (
        (wording, _("Rows passed over as a second header")),
        (remarks, _("Rows passed over as remarks or totals")),
        (unwanted, _("Rows left out by choice")),
        (
            kept & (sheet.row_lengths[below] <= last_titled) & is_text,
            _("Rows with fewer cells than the header, whose last cells were read as blank"),
        ),
    ):
        if rows.any():
            body.notes.append(f"{what}: {listed(map(str, (below[rows] + 1).tolist()))}.")
    return body


def _first_text(row: Block, texts: list[str]) -> str:
    return texts[row[np.argmax(row > 0)]][:MAX_NAME_LENGTH]


def _chosen_rows(cells: Block, below: Positions, texts: list[str], inquiry: Inquiry) -> dict[int, bool]:
    """Whether to read each row that the mapping speaks of, by its place in `cells`."""
    chosen = {}
    for place, row in inquiry.given.rows.items():
        at = int(np.searchsorted(below, place - 1))
        if at < len(below) and below[at] == place - 1 and row.text in ("", text := _first_text(cells[at], texts)):
            chosen[at] = row.read
            inquiry.decide(rows={**inquiry.mapping.rows, place: Row(row.read, text)})
    return chosen


def _remarks(body: Block, rows: Positions, texts: list[str]) -> NDArray[np.bool_]:
    """Comments that start with "# ", notes below the table, and last rows of totals."""
    remarks = np.zeros(len(body), dtype=bool)
    if not len(body):
        return remarks
    alone = np.count_nonzero(body, axis=1) == 1
    last = int(np.flatnonzero(~alone).max(initial=0))
    for index, cell in zip(np.flatnonzero(alone).tolist(), body[alone].max(axis=1).tolist(), strict=True):
        text = texts[cell]
        if text.startswith(("# ", "```")):
            remarks[index] = True
        elif index > last and " " in text:
            remarks[index] = rows[index] - rows[last] > index - last  # set apart by a blank row
    while last:
        first_cell = body[last, np.argmax(body[last] > 0)]
        if folded(texts[first_cell]).rstrip(":") not in _TOTALS or np.count_nonzero(body == first_cell) > 1:
            break
        remarks[last] = True
        last -= 1
    return remarks


def _wording_rows(
    cells: Block, below: Positions, header: Header, texts: list[str], inquiry: Inquiry, chosen: dict[int, bool]
) -> list[int]:
    """Survey tools put the wording of each question under the header, and Qualtrics then its own ids."""
    if len(cells) < 2 or chosen.get(0):
        return []
    if _QUALTRICS_IDS.match(_first_text(cells[1], texts)):
        return [0, 1]
    line = {column: texts[cell] for column, cell in enumerate(cells[0]) if cell}
    keys = list(map(header_key, header.titles))
    image = next((keys.index(key) for key in _IMAGE_KEYS if key in keys), None)
    if len(line) < 2 or not all(any(map(str.isalpha, text)) for text in line.values()):
        return []
    if np.isin(cells[0, list(line)], cells[1:]).any():
        return []
    says_a_name = any(header_key(text) == keys[column] for column, text in line.items())
    image_text = "" if image is None else line.get(image, "")
    if 0 in chosen or says_a_name or image_text.endswith("?") or header_key(image_text) in _IMAGE_KEYS:
        return [0]
    others = [column for column in line if column != image and not known_diagnosis(line[column])]
    repeating = [column for column in others if len(np.unique(cells[1:, column])) <= (len(cells) - 1) / 2]
    # A real name of an image is like those below it.
    if image_text and _has_digit(image_text) == _has_digit(texts[cells[1, image]]) and " " not in image_text:
        return []
    if len(repeating) >= 2 and not _has_digit(image_text):
        row, text = int(below[0]) + 1, _first_text(cells[0], texts)
        inquiry.ask_first(
            ("rows", str(row)),
            _("Row %(row)s (%(line)s) shares no value with the rows below it. It may be a second header.")
            % {"row": row, "line": listed(map(quoted, line.values()), 3)},
            [({"read": False, "text": text}, _("Leave it out")), ({"read": True, "text": text}, _("It holds data"))],
        )
    return []


def _ask_about_summaries(
    cells: Block,
    below: Positions,
    kept: Positions,
    header: Header,
    texts: list[str],
    inquiry: Inquiry,
    chosen: dict[int, bool],
) -> None:
    """Above or below numbered images, a row such as "% positive" or "Years in practice" has numbers of its own."""
    keys = list(map(header_key, header.titles))
    image = next((keys.index(key) for key in (*_IMAGE_KEYS, "") if key in keys), None)
    # Times, ages and probabilities are each row's own anyway, so this tells only among columns of raters.
    if image is None or not inquiry.has_raters or not set(keys).isdisjoint(headers.RATER):
        return

    def is_unnumbered(at: int) -> bool:
        return bool(cells[at, image]) and not _has_digit(texts[cells[at, image]])

    top, bottom = (list(takewhile(is_unnumbered, rows[:_MOST_SUMMARIES].tolist())) for rows in (kept, kept[::-1]))
    rest = kept[len(top) : len(kept) - len(bottom)]
    if not top + bottom or len(rest) <= len(top + bottom) or any(map(is_unnumbered, rest.tolist())):
        return
    usual = np.unique(cells[rest])
    odd = [at for at in top + bottom if any(_is_figure(texts[cell]) for cell in np.setdiff1d(cells[at], usual))]
    for at in sorted(top + bottom) if odd else ():
        if at not in chosen:
            row, text = int(below[at]) + 1, _first_text(cells[at], texts)
            inquiry.ask(
                ("rows", str(row)),
                _("Row %(row)s (%(texts)s) is not named like the images, and may be a summary.")
                % {"row": row, "texts": quoted(texts[cells[at, image]])},
                [
                    ({"read": False, "text": text}, _("Leave it out")),
                    ({"read": True, "text": text}, _("It holds data")),
                ],
            )


def _is_figure(text: str) -> bool:
    return number(text.removesuffix("%").strip()) is not None


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
