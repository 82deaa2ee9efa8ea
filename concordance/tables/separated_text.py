"""Text whose cells are separated by commas, semicolons, tabs or vertical bars."""

import csv
import io
from collections import Counter
from contextlib import suppress
from itertools import islice

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop
from concordance.tables.book import Rows
from concordance.text import thousands

SEPARATORS = {
    ",": gettext_noop("commas"),
    ";": gettext_noop("semicolons"),
    "\t": gettext_noop("tabs"),
    "|": gettext_noop("vertical bars"),
}
_SAMPLE_LETTERS = 200_000
_SAMPLE_ROWS = 100


def found_separator(text: str) -> str:
    """The separator that cuts most of the first rows to one width.

    A title or a decimal comma misleads `csv.Sniffer` often, and CleverCSV more often than this.
    """
    return max(SEPARATORS, key=lambda separator: _fit(text[:_SAMPLE_LETTERS], separator))


def _fit(start: str, separator: str) -> tuple[int, bool, int]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(csv.reader(io.StringIO(start, newline=""), delimiter=separator), _SAMPLE_ROWS))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # Commas also stand inside numbers and names, so another separator that fits as many rows is the likelier.
    return max(((uses, separator != ",", width) for width, uses in widths.items()), default=(0, False, 0))


def text_rows(data: bytes, codec: str, separator: str) -> Rows:
    """The rows, decoded as they are read: the whole text may take four times the memory of its bytes."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding=codec, newline="")
    if lines.read(1) != "\ufeff":
        lines.seek(0)
    done = 0
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            done += 1
            yield row
    except csv.Error as error:
        raise InputError(
            _(
                'Row %(done)s: a quotation mark (") is not closed or has text after it, or a cell is longer '
                "than %(field_size_limit)s characters."
            )
            % {"done": done + 1, "field_size_limit": thousands(csv.field_size_limit())}
        ) from error
