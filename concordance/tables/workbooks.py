"""The visible sheets of an Excel workbook. A merged cell has its value in its first cell only.

python-calamine is faster than openpyxl, but reads an error such as #REF! as a blank, and holds a sheet as one block.
"""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables import limits
from concordance.tables.book import SAVE_AS, Book, Rows, Sheet


@contextmanager
def open_workbook(data: bytes) -> Iterator[Book]:
    import openpyxl  # slow to import, and most tables are text

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which play no part
        with _workbook_faults():
            _check_expansion(data)
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        limits.check_size(len(visible), limits.MAX_SHEETS, _("sheets"))
        sheets = _filled([Sheet(sheet.title, partial(_sheet_rows, sheet)) for sheet in visible])
        if not sheets:
            raise InputError(_("The table is empty."))
        yield Book(sheets, _("An Excel workbook."), encoding="", is_text=False)


@contextmanager
def _workbook_faults() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a damaged workbook raises whatever zipfile, zlib, the XML parser or openpyxl meets
        raise InputError(_("This file is damaged or is not an Excel workbook. %s") % _(SAVE_AS)) from error


def _check_expansion(data: bytes) -> None:
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = archive.infolist()
    limits.check_size(sum(part.file_size for part in parts), limits.MAX_XLSX_BYTES, _("bytes once unpacked"))
    held = sum(part.file_size for part in parts if not part.filename.startswith(("xl/worksheets/", "xl/media/")))
    limits.check_size(held, limits.MAX_XLSX_PART_BYTES, _("bytes of text and styles once unpacked"))
    for part in parts:
        if part.filename.startswith("xl/worksheets/") and part.file_size > limits.MAX_XLSX_ROW_BYTES:
            with archive.open(part) as sheet:  # a sheet is parsed a row at a time, so no row may be huge
                while len(piece := sheet.read(limits.MAX_XLSX_ROW_BYTES)) == limits.MAX_XLSX_ROW_BYTES:
                    if b"<row" not in piece and b":row" not in piece:
                        raise limits.too_large(limits.MAX_XLSX_ROW_BYTES, _("bytes in one row"))


def _filled(sheets: list[Sheet]) -> list[Sheet]:
    """The sheets that hold a value. The blanks before it count towards the limits, since a tiny file can have many."""
    filled, blank_rows, blank_cells = [], 0, 0
    for sheet in sheets:
        for row in sheet.rows():
            if any(row):
                filled.append(sheet)
                break
            blank_rows, blank_cells = blank_rows + 1, blank_cells + len(row)
            limits.check_size(blank_rows, limits.MAX_ROWS, _("rows"))
            limits.check_size(blank_cells, limits.MAX_CELLS, _("cells"))
    return filled


def _sheet_rows(sheet: Any) -> Rows:
    with _workbook_faults():
        sheet.reset_dimensions()  # some programs declare a size that leaves rows out
        for row in sheet.iter_rows(values_only=True):
            yield ["" if value is None else _cell_text(value) for value in row]


def _cell_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
