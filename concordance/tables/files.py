"""Opening a table's file: text, a workbook or an export in JSON."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables import decoding, exported, label_studio, limits
from concordance.tables.book import SAVE_AS, Book, Sheet
from concordance.tables.separated_text import SEPARATORS, found_separator, text_rows
from concordance.tables.workbooks import open_workbook
from concordance.text import quoted

Source = bytes | str | Path

_OTHER_FORMAT = re.compile(r"""\s*(\{\s*["}]|\[\s*["\[\]{]|<[?!]|<(html|table)\b|%PDF)""", re.IGNORECASE)


@contextmanager
def open_book(source: Source, *, encoding: str = "", separator: str = "") -> Iterator[Book]:
    """A file's sheets. The encoding and separator of text are found, unless they are given."""
    if not isinstance(source, bytes):
        with Path(source).open("rb") as file:
            source = file.read(limits.MAX_BYTES + 1)
    limits.check_size(len(source), limits.MAX_BYTES, _("bytes"))
    if source.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(_("This is an old Excel file (.xls), or one with a password. %s") % _(SAVE_AS))
    if source.startswith(b"PK\x03\x04"):
        with open_workbook(source) as book:
            yield book
    else:
        yield _open_text(source, encoding, separator)


def _open_text(data: bytes, encoding: str, separator: str) -> Book:
    codec = decoding.codec_name(encoding or decoding.detected_encoding(data))
    text = decoding.decoded(data, codec)
    if text.startswith(exported.JSON_START):
        return _json_book(exported.json_rows(text), _("A JSON export."), codec)
    if label_studio.JSON_START.match(text):
        return _json_book(label_studio.label_studio_rows(text), _("A JSON export of Label Studio."), codec)
    if _OTHER_FORMAT.match(text):
        raise InputError(_("This is not a table. %s") % _(SAVE_AS))
    separator = separator or found_separator(text)
    if separator not in SEPARATORS:
        raise InputError(
            _("The separator is a comma, a semicolon, a tab or a vertical bar, not %s.") % quoted(separator)
        )
    limits.check_size(text.count("\n"), limits.MAX_ROWS, _("rows"))
    limits.check_size(text.count(separator), limits.MAX_CELLS, _("cells"))
    form = _("Text in %(encoding_title)s, separated by %(separators)s.") % {
        "encoding_title": decoding.encoding_title(codec),
        "separators": _(SEPARATORS[separator]),
    }
    return Book([Sheet("", partial(text_rows, data, codec, separator))], form, codec, is_text=True)


def _json_book(rows: list[list[str]], form: str, codec: str) -> Book:
    return Book([Sheet("", lambda: iter(rows))], form, codec, is_text=False)


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Put a file's name before any refusal, for callers that read more than one."""
    try:
        yield
    except InputError as error:
        if not isinstance(source, bytes):
            error.args = (f"{source}: {error}",)
        raise
