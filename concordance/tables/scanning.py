"""From a sheet's rows to an array of cells, in which each distinct text is held and cleaned once."""

import re
import unicodedata
from collections import defaultdict
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from concordance.report.language import gettext as _
from concordance.tables import limits
from concordance.tables.book import Rows
from concordance.tables.writing import unescaped

_BATCH_ROWS = 500
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060\u202a-\u202e\x1a]")


class Scanned(NamedTuple):
    cells: NDArray[np.int32]
    row_lengths: NDArray[np.int32]


class Scanner:
    """Scans the sheets of one file, which share their texts and the limits of size."""

    def __init__(self) -> None:
        self._cleaned: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        self._rows = self._cells = 0

    @property
    def texts(self) -> list[str]:
        return list(self._cleaned)

    def scan(self, rows: Rows) -> Scanned:
        numbers: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        batches, height, width = [], 0, 1
        row_lengths: list[int] = []
        while batch := list(islice(rows, _BATCH_ROWS)):
            row_lengths += map(len, batch)
            lengths = set(row_lengths[height:])
            if max(lengths) > limits.MAX_COLUMNS:
                limits.check_size(max(lengths) * (height + len(batch)), limits.MAX_CELLS, _("cells"))
                if any(any(row[limits.MAX_COLUMNS :]) for row in batch):
                    limits.check_size(max(lengths), limits.MAX_COLUMNS, _("columns"))
                batch = [row[: limits.MAX_COLUMNS] for row in batch]
            longest = min(max(lengths), limits.MAX_COLUMNS)
            height, width = height + len(batch), max(width, longest)
            limits.check_size(self._rows + height, limits.MAX_ROWS, _("rows"))
            limits.check_size(self._cells + height * width, limits.MAX_CELLS, _("cells"))
            if len(lengths) > 1:
                batch = [[*row, *[""] * (longest - len(row))] for row in batch]
            flat = np.fromiter(map(numbers.__getitem__, chain.from_iterable(batch)), np.int32, len(batch) * longest)
            batches.append(flat.reshape(len(batch), longest))
            limits.check_size(len(self._cleaned) + len(numbers), limits.MAX_DISTINCT_CELLS, _("different values"))
        self._rows, self._cells = self._rows + height, self._cells + height * width
        renumbered = np.fromiter(map(self._cleaned.__getitem__, map(_clean, numbers)), np.int32, len(numbers))
        cells = np.zeros((height, width), dtype=np.int32)
        for top, block in zip(range(0, height, _BATCH_ROWS), batches, strict=True):
            cells[top : top + len(block), : block.shape[1]] = renumbered[block]
        return Scanned(cells, np.array(row_lengths, dtype=np.int32))


def _clean(text: str) -> str:
    if not (text.isascii() and text.isprintable()):  # a large export has a distinct time in each row
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return unescaped(text.strip())
