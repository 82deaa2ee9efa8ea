"""Tables as data. All their text is plain, and a renderer escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from concordance.report import numbers


@dataclass(frozen=True)
class Badge:
    text: str
    tone: Literal["", "good", "warn", "bad"] = ""


@dataclass(frozen=True)
class Cell:
    """`detail` stands under the text, and so does `aside` once the reader asks for it.

    `n` is how many images the figure rests on. `reason` says what could not be computed, and becomes a note under the
    table. `low` marks a kappa under 0.40. `words` are set to the left. `look` names classes for a stylesheet.
    """

    text: str = ""
    detail: str = ""
    n: int | None = None
    url: str = ""
    low: bool = False
    words: bool = False
    reason: str | None = None
    aside: str = ""
    look: str = ""


@dataclass(frozen=True)
class Row:
    label: str
    cells: list[Cell]
    url: str = ""
    strong: bool = False
    detail: str = ""
    badges: Sequence[Badge] = ()


@dataclass(frozen=True)
class Table:
    """`head` starts with the heading of the rows' labels. `titles` say what an abbreviated heading stands for.

    `groups` stand above the other headings: each is a title, and the number of columns that it spans.
    """

    caption: str
    head: list[str]
    rows: list[Row]
    legend: str = ""
    titles: Mapping[str, str] = field(default_factory=dict)
    groups: Sequence[tuple[str, int]] = ()

    @cached_property
    def shared_n(self) -> int | None:
        """An n that every cell has is said once, in the caption."""
        counts = {cell.n for row in self.rows for cell in row.cells} - {None}
        return counts.pop() if len(counts) == 1 else None

    @property
    def full_caption(self) -> str:
        if self.shared_n is None:
            return self.caption
        return f"{self.caption} n\u00a0=\u00a0{numbers.count(self.shared_n)}."

    @cached_property
    def notes(self) -> dict[str, int]:
        """Each reason's number."""
        reasons = dict.fromkeys(cell.reason for row in self.rows for cell in row.cells if cell.reason)
        return {reason: number for number, reason in enumerate(reasons, start=1)}

    @property
    def has_words(self) -> list[bool]:
        """By column, starting with the rows' labels."""
        return [True, *(cell.words for cell in self.rows[0].cells)] if self.rows else [True] * len(self.head)

    def details(self, row: Row) -> list[str]:
        """Returns what stands under the label of a `row`, and under each cell. An n that all have is said once."""
        counts = [] if self.shared_n is not None else [cell.n for cell in row.cells if cell.n is not None]
        if len(counts) > 1 and len(set(counts)) == 1:
            return [_with_n(row.detail, counts[0]), *(cell.detail for cell in row.cells)]
        return [row.detail, *(_with_n(cell.detail, cell.n if counts else None) for cell in row.cells)]


def _with_n(detail: str, n: int | None) -> str:
    return detail if n is None else f"{detail}\nn = {numbers.count(n)}".lstrip()
