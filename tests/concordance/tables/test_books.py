import datetime
import io
import json

import openpyxl
import pytest

from concordance.errors import InputError
from concordance.tables import limits
from concordance.tables.files import open_book
from tests.tables import table, workbook

NAMES = {
    "Windows-1252": ("Muñoz", "Ibáñez", "Peña", "García"),
    "Windows-1250": ("Wiśniewska", "Dvořák", "Łukasz", "Černý"),
    "Windows-1251": ("Иванов", "Петрова"),
    "UTF-8": ("José",),
    "UTF-16": ("José", "Иванов"),
}


def opened(content, **settings):
    with open_book(content, **settings) as book:
        return book, {sheet.name: [list(row) for row in sheet.rows()] for sheet in book.sheets}


def rows_of(content, **settings):
    return opened(content, **settings)[1][""]


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("plain_rows", [0, 50_000])
def test_names_keep_their_accents_however_late_they_come(encoding, plain_rows):
    text = "image;rater\n" + "a1;Ash\n" * plain_rows + "".join(f"a2;{name}\n" for name in NAMES[encoding])
    book, sheets = opened(text.encode(encoding))
    assert book.form == f"Text in {encoding}, separated by semicolons."
    assert sheets[""] == [line.split(";") for line in text.splitlines()]
    assert text.encode(encoding).decode(book.encoding) == text


@pytest.mark.parametrize("name", ["José", "Muñoz", "Wiśniewska", "Иванов"])
@pytest.mark.parametrize(("before", "after"), [(0, 1), (300, 0)])
def test_one_windows_row_in_utf_8_is_named_and_makes_no_second_rater(name, before, after):
    row = f"a1,{name}\n".encode()
    with pytest.raises(InputError, match=f"Line {before + 2} is not text in UTF-8"):
        opened(b"image,rater\n" + row * before + "a2,José\n".encode("cp1252") + row * after)


@pytest.mark.parametrize(("encoding", "chance"), [("Windows-1250", "RÓŻOWY"), ("Windows-1251", "Ні")])
def test_a_word_that_is_utf_8_by_chance_changes_nothing(encoding, chance):
    words = ["answer", chance, *NAMES[encoding]]
    assert rows_of("\n".join(words).encode(encoding)) == [[word] for word in words]


def test_text_without_accents_is_utf_8():
    assert opened(b"image,rater\na,Ash\n")[0].encoding == "utf-8"


def test_a_given_encoding_and_separator_overrule_what_is_found():
    assert rows_of("a,b|Νίκος".encode("cp1253"), encoding="Windows-1253", separator="|") == [["a,b", "Νίκος"]]
    assert rows_of('"a,b",c'.encode("utf-8-sig"), encoding="utf-8") == [["a,b", "c"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoding": "klingon"}, 'no encoding "klingon"'),
        ({"encoding": "base64"}, 'no encoding "base64"'),
        ({"encoding": "utf-8"}, "Line 3 is not text in UTF-8"),
        ({"separator": "::"}, "The separator is a comma"),
    ],
)
def test_a_setting_that_cannot_be_right_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        opened("image,rater\na,Ash\na,José\n".encode("cp1252"), **settings)


@pytest.mark.parametrize(
    ("lines", "last"),
    [
        (("Foto;Größe, mm", "a;0,5", "b;1,5"), ["b", "1,5"]),
        (("Case, study 3", "", "Foto\tA\tB", "a\t1\t0", "b\t0\t1"), ["b", "0", "1"]),
        (("Foto,Merkmale", "a,x;y;z", "b,y;z;x"), ["b", "y;z;x"]),
        (("[Study 3]", "Foto|A", "a|1"), ["a", "1"]),
    ],
)
def test_the_separator_is_found_without_a_known_header(lines, last):
    assert rows_of(table(*lines))[-1] == last


def test_a_workbook_gives_each_visible_sheet_that_holds_something():
    book = openpyxl.load_workbook(io.BytesIO(workbook(Ash=[["a"]], Blank=[], Hidden=[["b"]], Birch=[])))
    book["Hidden"].sheet_state = "hidden"
    book["Birch"]["B150"] = "c"
    found, sheets = opened(saved(book))
    assert (found.form, found.encoding, found.is_text) == ("An Excel workbook.", "", False)
    assert sheets == {"Ash": [["a"]], "Birch": [*[[]] * 149, ["", "c"]]}


def test_a_workbook_s_cells_are_text_and_an_error_is_no_blank():
    cells = [2.0, 0.5, "1.0", "007", True, "#REF!", datetime.datetime(2024, 3, 1)]
    assert opened(workbook(S=[cells]))[1]["S"] == [["2", "0.5", "1.0", "007", "True", "#REF!", "2024-03-01 00:00:00"]]


def test_a_far_away_cell_takes_no_block_of_memory():
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (["a"], *[[]] * 100_000, [*[None] * 16_000, "z"]):
        sheet.append(row)
    assert sum(map(len, opened(saved(book))[1]["Sheet"])) == 16_002


@pytest.mark.parametrize(("limit", "unit"), [("MAX_SHEETS", "sheets"), ("MAX_ROWS", "rows")])
def test_sheets_and_their_blank_rows_are_limited(monkeypatch, limit, unit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=f"more than 2 {unit}"):
        opened(workbook(**{name: [[], ["a"]] for name in "ABC"}))


def result(name, **value):
    return {"from_name": name, "to_name": "image", "type": next(iter(value)), "value": value}


FULL_EXPORT = [
    {
        "id": 1,
        "data": {"image": "a.jpg"},
        "annotations": [
            {"id": 7, "completed_by": 3, "result": [result("dx", choices=["BCC"]), result("sure", rating=4)]},
            {"id": 8, "completed_by": {"email": "b@example.org"}, "result": [result("dx", choices=["a", "b"])]},
            {"id": 9, "completed_by": 5, "was_cancelled": True, "result": [result("dx", choices=["NV"])]},
        ],
        "predictions": [{"result": [result("dx", choices=["MEL"])]}],
    },
    {"id": 2, "data": {"image": "b.jpg"}, "annotations": []},
]
MINIMAL_EXPORT = [
    {"image": "a.jpg", "id": 1, "dx": "BCC", "sure": [{"rating": 4}], "annotator": 3, "annotation_id": 7},
    {"image": "a.jpg", "id": 1, "dx": {"choices": ["a", "b"]}, "annotator": "b@example.org", "annotation_id": 8},
    {"image": "b.jpg", "id": 2},
]


@pytest.mark.parametrize("export", [FULL_EXPORT, MINIMAL_EXPORT], ids=["JSON", "JSON-MIN"])
def test_label_studio_s_json_gives_a_row_for_each_submitted_annotation(export):
    header, *rows = rows_of(json.dumps(export, indent=1).encode())
    assert [dict(zip(header, row, strict=True)) for row in rows] == [
        {"image": "a.jpg", "annotator": "3", "annotation_id": "7", "dx": "BCC", "sure": "4"},
        {
            "image": "a.jpg",
            "annotator": "b@example.org",
            "annotation_id": "8",
            "dx": '{"choices": ["a", "b"]}',
            "sure": "",
        },
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(FULL_EXPORT)[:-9], "not a whole export"),
        ('[{"data": 1, "annotations": [2]}]', "not a whole export"),
        (json.dumps(FULL_EXPORT[1:]), "no annotations"),
        ('{"a": 1, "b": 2}', "not a table"),
        ("<!doctype html><p>a,b</p>", "not a table"),
    ],
)
def test_other_json_and_markup_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        opened(text.encode())
