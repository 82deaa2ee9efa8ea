import io
from datetime import UTC, datetime
from itertools import count

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from concordance.errors import InputError
from concordance.tables import csv_chunks, write_xlsx, xlsx_writing


def test_csv_is_plain_utf8_with_inert_formulas():
    rows = [["image", "é", None, 0, -1.5], ["=1+1", "+a", " @b", "-2", "<script>"]]
    assert b"".join(csv_chunks(rows)).decode() == "image,é,,0,-1.5\r\n'=1+1,'+a,' @b,-2,<script>\r\n"


def test_csv_streams():
    assert next(csv_chunks([number] for number in count())).startswith(b"0\r\n1\r\n")


def test_xlsx_keeps_text_as_text_and_numbers_as_numbers():
    file, time = io.BytesIO(), datetime(2026, 1, 2, tzinfo=UTC)
    write_xlsx([["0110001", "=1+1", "#N/A", "a\x07b", time, np.int16(3), 0.5, float("nan"), 1]], file, "A/B")
    cells = openpyxl.load_workbook(file)["A B"][1]
    assert [cell.value for cell in cells] == ["0110001", "=1+1", "#N/A", "ab", time.isoformat(), 3, 0.5, None, 1]
    assert "".join(cell.data_type for cell in cells) == "sssssnnnn"


def test_xlsx_refuses_more_rows_than_excel_holds(monkeypatch):
    monkeypatch.setattr(xlsx_writing, "MAX_XLSX_ROWS", 2)
    with pytest.raises(InputError, match="as CSV"):
        write_xlsx([[1]] * 3, io.BytesIO(), "Readings")


def written(rows, sheet="Readings"):
    file = io.BytesIO()
    write_xlsx(rows, file, sheet)
    return file


def read_by_openpyxl(file):
    return [list(row) for row in openpyxl.load_workbook(file).active.values]


def read_by_calamine(file):
    book = CalamineWorkbook.from_filelike(io.BytesIO(file.getvalue()))
    rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    return [[None if cell == "" else cell for cell in row] for row in rows]


READERS = pytest.mark.parametrize("read", [read_by_openpyxl, read_by_calamine])
TEXT = st.text(st.sampled_from(' \t\r\n<>&"=+-@#01aé皮😀]'), min_size=1)
CELL = (
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.floats(allow_nan=False, allow_infinity=False) | TEXT
)


@READERS
@given(rows=st.lists(st.lists(CELL, min_size=3, max_size=3), max_size=4))
def test_other_readers_get_back_every_cell(read, rows):
    table = [["name", "a", "b", "c"], *(["row", *row] for row in rows)]
    assert read(written(table)) == table


@READERS
def test_cells_keep_their_places_in_a_long_and_wide_sheet(read):
    table = [[f"c{column}" for column in range(703)], *([row, None, -row] for row in range(1, 1003))]
    found = read(written(table))
    assert found[0] == table[0]
    assert [row[:3] for row in found[1:]] == table[1:]


def test_true_is_not_taken_for_one():
    cells = openpyxl.load_workbook(written([[1, True, np.True_, "1"]])).active[1]
    assert "".join(cell.data_type for cell in cells) == "nbbs"


def test_the_header_is_frozen_and_a_formula_stays_text_when_edited():
    sheet = openpyxl.load_workbook(written([["=1+1", "plain", "x" * 40_000]], '<A & "B">'))['<A & "B">']
    assert sheet.freeze_panes == "A2"
    assert [cell.quotePrefix for cell in sheet[1]] == [True, False, False]
    assert len(sheet["C1"].value) == 32_767
