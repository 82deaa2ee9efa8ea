"""Tables on their way out, as CSV. Text that a spreadsheet would run as a formula stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

# Leading apostrophes count, so that `unescaped` can always take one off. A plain signed number is no formula.
FORMULA = re.compile(r"(?![+-][0-9]+(\.[0-9]+)?\Z)['\s]*[=+\-@\t\r]")
_CHUNK_ROWS = 1_000


class _Escapes(dict[str, str]):
    def __missing__(self, text: str) -> str:
        self[text] = safe = f"'{text}" if FORMULA.match(text) else text
        return safe


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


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
