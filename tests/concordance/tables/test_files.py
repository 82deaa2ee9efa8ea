import io
import zipfile

import pytest

from concordance.errors import InputError
from concordance.tables import limits, read_labels
from tests.tables import readings, table, workbook

CLEAN = "image,rater,PN,UL\na1,José,1,0\na1,Muñoz,0,?\na2,José,,1\n"
EXPECTED = [("a1", "José", 0, "1", "0"), ("a1", "Muñoz", 0, "0", "?"), ("a2", "José", 0, "", "1")]
ROWS = [["image", "rater", "PN", "UL"], ["a1", "José", 1, 0], ["a1", "Muñoz", False, "?"], ["a2", "José", None, 1.0]]
SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "semicolons and CRLF": CLEAN.replace(",", ";").replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "title with commas": f"Study 3, round 1, final\n\n{CLEAN.replace(',', ';')}".encode(),
    "padded title": f"Study 3,,,\nExported,2024,,\n,,,\n{CLEAN}".encode(),
    "separator line": f"sep=;\n{CLEAN.replace(',', ';')}".encode(),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n").encode(),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()).encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "quotes": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()).encode(),
    "decomposed accents": CLEAN.replace("é", "e\u0301").encode(),
    "joined files": CLEAN.replace("a2", "\ufeffimage,rater,PN,UL\na2").encode(),
    "comment, totals and footer": f"{CLEAN}# checked\nTotal,,1,1\n\nSaved on Monday\n".encode(),
    "pandas": ",image,rater,PN,UL\n0,a1,José,1.0,0\n1,a1,Muñoz,0.0,?\n2,a2,José,,1\n".encode(),
    "R": CLEAN.replace(",,", ",NA,").encode(),
    "workbook": workbook(Labels=ROWS),
    "workbook with a cover": workbook(Cover=[["Read me"]], Labels=[["Study 3"], [], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_as_the_clean_one(form):
    assert readings(read_labels(SAVED[form])) == EXPECTED


def test_a_path_reads_as_its_bytes(tmp_path):
    (path := tmp_path / "labels.txt").write_bytes(workbook(Labels=ROWS))
    assert readings(read_labels(path)) == readings(read_labels(str(path))) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("rows", [2, 4000])
def test_one_accent_survives_in_a_table_of_any_length(encoding, rows):
    text = "image;rater;PN\n" + "".join(f"a{row};D1;1\n" for row in range(rows)) + "z;NÚÑEZ;1\n"
    assert read_labels(text.encode(encoding)).labels.raters == ("D1", "NÚÑEZ")


def test_what_was_left_out_is_said():
    assert 'Sheets not read: "D2"' in read_labels(workbook(D1=ROWS, D2=[["Read me"]])).description
    assert "read as blank: 3." in read_labels(table("image,rater,PN,UL", "a,A,1,0", "b,A,1")).description
    assert "remarks or totals: 5, 6, 8." in read_labels(SAVED["comment, totals and footer"]).description


@pytest.mark.parametrize(
    "content",
    [
        table("Title", "", "image,rater,comment,PN", 'a,A,"two\nlines",1', "b,A,,0", "c,A,,maybe"),
        workbook(
            S=[
                ["Title"],
                [],
                ["image", "rater", "comment", "PN"],
                ["a", "A", "", 1],
                ["b", "A", "", 0],
                ["c", "A", "", "maybe"],
            ]
        ),
    ],
    ids=["csv", "xlsx"],
)
def test_a_fault_is_placed_as_a_spreadsheet_shows_it(content):
    with pytest.raises(InputError, match=r'^Row 6, column D \(PN\): "maybe"'):
        read_labels(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\n,,\n", "empty"),
        (workbook(Blank=[]), "empty"),
        (b"image,rater,PN\n", "header but no answers"),
        (b"\xff\xd8\xff\xe0\x00\x10JFIF\x00", "not text"),
        (b'[{"image": "a", "rater": "b"}]', "not a table"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"old Excel file \(.xls\)"),
        (workbook(Labels=ROWS)[:-200], "damaged"),
        (table("image,rater,PN", "a,A,1", 'b,"A,1', "c,A,0"), "Row 3: a quotation mark"),
        (table("image,rater,PN", 'b,"A,1', 'c,A",0'), r"Row 2, column B \(rater\).*several lines"),
        (table("image,rater,PN", "a,A,1", "b,Smith, J,1"), "Row 3, column D: .* no name"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_refused_with_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_labels(content)


@pytest.mark.parametrize(
    ("limit", "unit"),
    [
        ("MAX_BYTES", "bytes"),
        ("MAX_ROWS", "rows"),
        ("MAX_COLUMNS", "columns"),
        ("MAX_CELLS", "cells"),
        ("MAX_DISTINCT_CELLS", "different values"),
    ],
)
@pytest.mark.parametrize("form", ["CR", "blank rows", "workbook"])
def test_a_table_past_a_limit_is_refused(monkeypatch, limit, unit, form):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=f"more than 2 {unit}"):
        read_labels(SAVED[form])


@pytest.mark.parametrize(
    ("part", "megabytes", "message"),
    [("xl/sharedStrings.xml", 51, "text and styles"), ("xl/worksheets/sheet2.xml", 11, "in one row")],
)
def test_a_small_workbook_that_unpacks_to_too_much_is_refused(part, megabytes, message):
    file = io.BytesIO(workbook(Labels=ROWS))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(part.replace("Strings", "Strings2"), b"<c/>" * 250_000 * megabytes)
    with pytest.raises(InputError, match=message):
        read_labels(file.getvalue())
