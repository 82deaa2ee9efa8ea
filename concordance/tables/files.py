"""Opening a table's file: text, a workbook or an export in JSON."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from concordance.errors import InputError
from concordance.tables import decoding, exported, headers, label_studio, limits
from concordance.tables.book import SAVE_AS, Book, Rows, Sheet
from concordance.tables.names import listed, quoted
from concordance.tables.separated_text import SEPARATORS, found_separator, text_rows
from concordance.tables.workbooks import open_workbook

Source = bytes | str | Path

HEADER_SEARCH_ROWS = 100
_OTHER_FORMAT = re.compile(r"""\s*(\{\s*["}]|\[\s*["\[\]{]|<[?!]|<(html|table)\b|%PDF)""", re.IGNORECASE)


@contextmanager
def open_book(source: Source, *, encoding: str = "", separator: str = "") -> Iterator[Book]:
    """A file's sheets. The encoding and separator of text are found, unless they are given."""
    if not isinstance(source, bytes):
        with Path(source).open("rb") as file:
            source = file.read(limits.MAX_BYTES + 1)
    limits.check_size(len(source), limits.MAX_BYTES, "bytes")
    if source.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"This is an old Excel file (.xls), or one with a password. {SAVE_AS}")
    if source.startswith(b"PK\x03\x04"):
        with open_workbook(source) as book:
            yield book
    else:
        yield _open_text(source, encoding, separator)


def _open_text(data: bytes, encoding: str, separator: str) -> Book:
    codec = decoding.codec_name(encoding or decoding.detected_encoding(data))
    text = decoding.decoded(data, codec)
    if text.startswith(exported.JSON_START):
        return _json_book(exported.json_rows(text), "A JSON export.", codec)
    if label_studio.JSON_START.match(text):
        return _json_book(label_studio.label_studio_rows(text), "A JSON export of Label Studio.", codec)
    if _OTHER_FORMAT.match(text):
        raise InputError(f"This is not a table. {SAVE_AS}")
    separator = separator or found_separator(text)
    if separator not in SEPARATORS:
        raise InputError(f"The separator is a comma, a semicolon, a tab or a vertical bar, not {quoted(separator)}.")
    limits.check_size(text.count("\n"), limits.MAX_ROWS, "rows")
    limits.check_size(text.count(separator), limits.MAX_CELLS, "cells")
    form = f"Text in {decoding.encoding_title(codec)}, separated by {SEPARATORS[separator]}."
    return Book([Sheet("", partial(text_rows, data, codec, separator))], form, codec, is_text=True)


def _json_book(rows: list[list[str]], form: str, codec: str) -> Book:
    return Book([Sheet("", lambda: iter(rows))], form, codec, is_text=False)


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Put a file's name before any refusal, for callers that read more than one."""
    try:
        yield
    except InputError as error:
        if isinstance(source, bytes):
            raise
        raise InputError(f"{source}: {error}") from None


def names_images(row: Sequence[str], names: Sequence[str] = headers.IMAGE + headers.IMAGE_STAND_INS) -> bool:
    """Whether this could be a header with an image column."""
    keys = [headers.header_key(cell) for cell in row[: limits.MAX_COLUMNS] if cell.strip()]
    return len(keys) > 1 and any(key in names for key in keys)


class OpenTable(NamedTuple):
    rows: Rows
    form: str
    is_text: bool


@contextmanager
def open_rows(source: Source) -> Iterator[OpenTable]:
    """The first sheet that names an image column."""
    with open_book(source) as book:
        named = (sheet for sheet in book.sheets if any(map(names_images, islice(sheet.rows(), HEADER_SEARCH_ROWS))))
        chosen = next(named, book.sheets[0]) if len(book.sheets) > 1 else book.sheets[0]
        others = listed(quoted(sheet.name) for sheet in book.sheets if sheet is not chosen)
        form = f"Sheet {quoted(chosen.name)} of a workbook." if chosen.name else book.form
        yield OpenTable(chosen.rows(), form + (f" Sheets not read: {others}." if others else ""), book.is_text)
