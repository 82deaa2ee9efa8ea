"""A workbook of one sheet, as the XML of ECMA-376. openpyxl makes an object of each cell, which is far slower."""

import math
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from html import escape
from itertools import count, islice, product
from string import ascii_uppercase
from typing import BinaryIO

import numpy as np

from concordance.errors import InputError
from concordance.tables.limits import MAX_XLSX_ROWS
from concordance.tables.writing import FORMULA

MAX_CELL_CHARACTERS = 32_767
_CHUNK_ROWS = 1_000
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ZIP64_FROM = 2_000_000_000  # only where it is needed, since older spreadsheets refuse it

_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_MEDIA = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_CONTENT_TYPES = (
    f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_MEDIA}.sheet.main+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_MEDIA}.worksheet+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{_MEDIA}.styles+xml"/>'
    "</Types>"
)
# Style 1 keeps a cell text even after someone edits it. Excel expects the two fills.
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}">'
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="2"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" quotePrefix="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
_SHEET_START = (
    f'{_DECLARATION}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    '<selection pane="bottomLeft" activeCell="A1" sqref="A1"/>'
    "</sheetView></sheetViews><sheetData>"
)
_SHEET_END = "</sheetData></worksheet>"


def write_xlsx(rows: Iterable[Sequence[object]], file: BinaryIO, sheet: str) -> None:
    """Write rows as a workbook of one sheet, with the first row frozen.

    Args:
        rows: Text is stored as text, so `0110001` keeps its zero and `=x` is never run.
        file: Open for writing bytes.
        sheet: The sheet's name, less what Excel forbids.

    Raises:
        InputError: There are more rows than a sheet holds.
    """
    remaining = iter(rows)
    with tempfile.TemporaryFile() as cells:  # the ZIP needs to know its size first
        cells.writelines(chunk.encode() for chunk in _sheet_xml(islice(remaining, MAX_XLSX_ROWS)))
        if next(remaining, None) is not None:
            raise InputError(f"An Excel sheet holds at most {MAX_XLSX_ROWS:,} rows. Export this table as CSV.")
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            for path, xml in _other_parts(sheet).items():
                archive.writestr(path, _DECLARATION + xml)
            with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=cells.tell() > _ZIP64_FROM) as part:
                cells.seek(0)
                shutil.copyfileobj(cells, part)


def _other_parts(sheet: str) -> dict[str, str]:
    name = re.sub(r"[\\/*?:\[\]']", " ", _NOT_IN_XML.sub("", sheet))[:31].strip() or "Sheet"
    return {
        "[Content_Types].xml": _CONTENT_TYPES,
        "_rels/.rels": _relationships(officeDocument="xl/workbook.xml"),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>'
            f'<sheets><sheet name="{escape(name)}" sheetId="1" r:id="rId1"/></sheets></workbook>'
        ),
        "xl/_rels/workbook.xml.rels": _relationships(worksheet="worksheets/sheet1.xml", styles="styles.xml"),
        "xl/styles.xml": _STYLES,
    }


def _relationships(**targets: str) -> str:
    links = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def _sheet_xml(rows: Iterator[Sequence[object]]) -> Iterator[str]:
    yield _SHEET_START
    numbered = enumerate(rows, 1)
    while batch := list(islice(numbered, _CHUNK_ROWS)):
        columns = list(islice(_column_names(), max(len(row) for _, row in batch)))
        known, pieces = _KnownCells(), []
        for number, row in batch:
            line = str(number)
            # By exact type, since True and 1.0 would find the cell of 1.
            contents = [known[value] if type(value) in (str, int) else _content(value) for value in row]
            cells = [
                f'<c r="{name}{line}"{content}' for name, content in zip(columns, contents, strict=False) if content
            ]
            pieces.append(f'<row r="{line}">{"".join(cells)}</row>')
        yield "".join(pieces)
    yield _SHEET_END


def _column_names() -> Iterator[str]:
    for length in count(1):
        yield from map("".join, product(ascii_uppercase, repeat=length))


class _KnownCells(dict[object, str]):
    def __missing__(self, value: object) -> str:
        self[value] = content = _content(value)
        return content


def _content(value: object) -> str:
    """All of a cell that follows its address, or nothing for a blank."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None:
        return ""
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v></c>'
    if isinstance(value, int):
        return f"><v>{value:d}</v></c>"
    if isinstance(value, float):
        return f"><v>{value!r}</v></c>" if math.isfinite(value) else ""
    return _text_content(value.isoformat() if isinstance(value, datetime) else str(value))


def _text_content(text: str) -> str:
    text = _NOT_IN_XML.sub("", text)
    if not text:
        return ""
    style = ""
    if FORMULA.match(text) or text.startswith("#"):
        style = ' s="1"'
        if text.startswith("'"):  # `unescaped` takes one off
            text = f"'{text}"
    xml = escape(text[:MAX_CELL_CHARACTERS], quote=False).replace("\r", "&#13;")  # a parser would make it \n
    return f'{style} t="inlineStr"><is><t xml:space="preserve">{xml}</t></is></c>'
