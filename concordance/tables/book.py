"""An opened file, whatever its format: sheets of rows of text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from concordance.report.language import gettext_noop

Rows = Iterator[Sequence[str]]

SAVE_AS = gettext_noop("Save the table as CSV or as an Excel workbook (.xlsx).")


@dataclass(frozen=True)
class Sheet:
    """Each call of `rows` starts at row 1, column A. Blank rows are kept, and rows may differ in length."""

    name: str
    rows: Callable[[], Rows]


@dataclass(frozen=True)
class Book:
    """`form` is a sentence on how the file was read. `encoding` is the name of a codec, or blank for a workbook."""

    sheets: list[Sheet]
    form: str
    encoding: str
    is_text: bool
