"""Which rows of a sheet name its columns: one, or two where raters stand over questions."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.protocol.spelling import BINARY_WORDS, answer_key
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.headers import header_key, names_images

SEARCH_ROWS = 100
_NAMING = frozenset(headers.IMAGE + headers.IMAGE_STAND_INS + headers.RATER)

Block = NDArray[np.int32]


@dataclass(frozen=True)
class Header:
    """`rows` are counted from 0."""

    rows: tuple[int, ...]
    titles: list[str]
    tiers: dict[int, tuple[str, str]] = field(default_factory=dict)

    @property
    def keys(self) -> set[str]:
        return set(map(header_key, self.titles)) - {""}


def find_header(cells: Block, texts: list[str], given: tuple[int, ...]) -> Header:
    filled = np.flatnonzero(cells.any(axis=1))[:SEARCH_ROWS]
    if not len(filled):
        raise InputError(_("The table is empty."))
    if given:
        rows = tuple(number - 1 for number in given)
        if blank := [row + 1 for row in rows if row >= len(cells) or not cells[row].any()]:
            raise InputError(_("Row %s is empty, so it cannot be the header.") % blank[0])
    else:
        top = cells[filled]
        rows = tuple(filled[_with_second_tier(top, _main_row(top, texts), texts)].tolist())
    lines = [[texts[cell] for cell in cells[row]] for row in rows]
    if len(lines) == 1:
        return Header(rows, lines[0])
    return _of_tiers(rows, lines)


def _main_row(top: Block, texts: list[str]) -> int:
    """The first row that names an image column or, failing that, spans the table. Titles and notes are narrower."""
    widths = np.count_nonzero(top, axis=1)
    usual = np.median(widths[len(widths) // 2 :])
    spanning = int(np.argmax(widths >= min(max(usual - 1, 2), widths.max())))
    for index, row in enumerate(top):
        cells = [texts[cell] for cell in row]
        # Below a row that is as wide, "case" or "lesion" is an answer.
        named = names_images(cells, headers.IMAGE) or (names_images(cells) and (widths[:index] < widths[index]).all())
        if named and (widths[index] > usual / 2 or index <= spanning or _is_upper_tier(top, index, texts)):
            return index
    return spanning


def _with_second_tier(top: Block, main: int, texts: list[str]) -> list[int]:
    for upper in (main, main - 1):
        if _is_upper_tier(top, upper, texts):
            rows = [upper, upper + 1]
            # pandas puts the name of the images in a row of its own.
            third = [header_key(texts[cell]) for cell in top[upper + 2 : upper + 3].ravel() if cell]
            return rows + [upper + 2] * (len(third) == 1 and third[0] in _NAMING)
    return [main]


def _is_upper_tier(top: Block, upper: int, texts: list[str]) -> bool:
    """Whether this row groups the names of the next: neither tells the columns apart, but the two together do."""
    if not 0 <= upper < len(top) - 2:
        return False
    used = top[upper + 1 :].any(axis=0)
    over, under = _spread([texts[cell] for cell in top[upper]]), [texts[cell] for cell in top[upper + 1]]
    grouped = [at for at in np.flatnonzero(used) if over[at] and under[at] and over.count(over[at]) > 1]
    if len({over[at] for at in grouped}) < 2 or len({(over[at], under[at]) for at in grouped}) < len(grouped):
        return False
    is_answer = np.isin(top[upper + 1, grouped], top[upper + 2 :, grouped]) | [
        answer_key(under[at]) in BINARY_WORDS for at in grouped
    ]
    has_no_image = any(under[at] in ("", over[at]) or header_key(under[at]) in _NAMING for at in np.flatnonzero(used))
    return bool(has_no_image or not is_answer.any())


def _spread(line: list[str]) -> list[str]:
    """A merged cell may fill only the first of its columns."""
    spread, last = [], ""
    for text in line:
        last = text or ("" if header_key(last) in _NAMING else last)
        spread.append(last)
    return spread


def _of_tiers(rows: tuple[int, ...], lines: list[list[str]]) -> Header:
    titles, tiers = [], {}
    spread = zip(*map(_spread, lines[:-1]), strict=True)
    for column, (own, above) in enumerate(zip(zip(*lines, strict=True), spread, strict=True)):
        naming = [text for text in own if header_key(text) in _NAMING]
        if len(lines) == 3 and np.count_nonzero(lines[2]) == 1:  # only the name of the images
            parts = [above[0], own[1]]
        else:
            parts = [" ".join(filter(None, above)), own[-1]]
        if naming:
            titles.append(naming[-1])
        elif all(parts) and parts[0] != parts[1]:
            titles.append(" / ".join(parts))
            tiers[column] = (parts[0], parts[1])
        else:
            titles.append(next(filter(None, reversed(own)), ""))
    return Header(rows, titles, tiers)
