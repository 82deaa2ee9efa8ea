"""Tables on their way out. Text that a spreadsheet would run as a formula stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import BinaryIO

import numpy as np

from concordance.errors import InputError
from concordance.tables.limits import MAX_XLSX_ROWS

# Leading apostrophes count, so that `unescaped` can always take one off. A plain signed number is no formula.
_FORMULA = re.compile(r"(?![+-][0-9]+(\.[0-9]+)?\Z)['\s]*[=+\-@\t\r]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CHUNK_ROWS = 1_000


class _Escapes(dict[str, str]):
    def __missing__(self, text: str) -> str:
        self[text] = safe = f"'{text}" if _FORMULA.match(text) else text
        return safe


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def csv_chunks(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Write rows as UTF-8 CSV.

    Args:
        rows: None is blank, and an apostrophe goes before text that looks like a formula.

    Returns:
        The file, a piece at a time.
    """
    remaining = iter(rows)
    while batch := list(islice(remaining, _CHUNK_ROWS)):
        buffer, escapes = io.StringIO(), _Escapes()
        csv.writer(buffer).writerows(
            [escapes[cell] if isinstance(cell, str) else cell for cell in row] for row in batch
        )
        yield buffer.getvalue().replace("\0", "").encode(errors="replace")


def write_xlsx(rows: Iterable[Sequence[object]], file: BinaryIO, sheet: str) -> None:
    """Write rows as a workbook of one sheet.

    Args:
        rows: Text is stored as text, so `0110001` keeps its zero and `=x` is never run.
        file: Open for writing bytes.
        sheet: The sheet's name, less what Excel forbids.

    Raises:
        InputError: There are more rows than a sheet holds.
    """
    from openpyxl import Workbook  # slow to import, and most tables are text
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    page = book.create_sheet(re.sub(r"[\\/*?:\[\]']", " ", _NOT_IN_XML.sub("", sheet))[:31].strip() or "Sheet")
    page.freeze_panes = "A2"

    def stored(value: object) -> object:
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or isinstance(value, int):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        text = _NOT_IN_XML.sub("", value.isoformat() if isinstance(value, datetime) else str(value))
        if not (_FORMULA.match(text) or text.startswith("#")):  # openpyxl would store "#N/A" as an error
            return text or None
        cell = WriteOnlyCell(page, f"'{text}" if text.startswith("'") else text)
        cell.data_type, cell.quotePrefix = "s", True
        return cell

    remaining = iter(rows)
    for row in islice(remaining, MAX_XLSX_ROWS):
        page.append([stored(value) for value in row])
    book.save(file)
    if next(remaining, None) is not None:
        raise InputError(f"An Excel sheet holds at most {MAX_XLSX_ROWS:,} rows. Export this table as CSV.")
