"""Tables as data. `results/table.html` shows any of them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from concordance.agreement.bands import is_low
from concordance.truth.accuracy import NO_DATA

Json = dict[str, Any]  # the statistics as `analyze --json` prints them, or a part of them

TALL = 18  # rows, beyond which a table scrolls under its header


@dataclass(frozen=True)
class Cell:
    """`detail` stands under the text. `reason` says what could not be computed, and becomes a note under the table."""

    text: str = ""
    detail: str = ""
    n: int | None = None
    url: str = ""
    low: bool = False
    words: bool = False
    marked: bool = False
    reason: str | None = None
    note: int = 0

    def html(self) -> SafeString:
        """Not a template, since a page can hold thousands."""
        shown: str = escape(self.text)
        if self.url:
            shown = f'<a href="{escape(self.url)}">{shown}</a>'
        if self.low:
            shown = f'<span role="img" aria-label="{escape(_("under 0.40"))}">▼</span> {shown}'
        if self.note:
            shown += f'<sup title="{escape(self.reason)}">{self.note}</sup>'
        if self.detail:
            shown += f" <small>{escape(self.detail)}</small>"
        look = ("words" if self.words else "number") + " low" * (self.low or self.marked)
        return mark_safe(f'<td class="{look}">{shown}</td>')


@dataclass(frozen=True)
class Row:
    label: str
    cells: list[Cell]
    url: str = ""
    strong: bool = False
    detail: str = ""


@dataclass(frozen=True)
class Table:
    caption: str
    head: list[str]
    rows: list[Row]
    legend: str = ""
    titles: dict[str, str] = field(default_factory=dict)  # what an abbreviated heading stands for

    @cached_property
    def shared_n(self) -> int | None:
        """An n that every cell has is said once, as is one that a whole row has."""
        counts = {cell.n for row in self.rows for cell in row.cells} - {None}
        return counts.pop() if len(counts) == 1 else None

    @cached_property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(cell.reason for row in self.rows for cell in row.cells if cell.reason))

    @property
    def columns(self) -> list[tuple[str, str, bool]]:
        first = self.rows[0].cells if self.rows else []
        words = [True, *(cell.words for cell in first)]
        return [(text, self.titles.get(text, ""), left) for text, left in zip(self.head, words, strict=False)]

    @property
    def body(self) -> list[Row]:
        return [self._finished(row) for row in self.rows]

    @property
    def tall(self) -> bool:
        return len(self.rows) > TALL

    def _finished(self, row: Row) -> Row:
        counts = [cell.n for cell in row.cells if cell.n is not None and self.shared_n is None]
        by_row = len(counts) > 1 and len(set(counts)) == 1
        finished = [self._annotated(cell, with_n=bool(counts) and not by_row) for cell in row.cells]
        return replace(row, cells=finished, detail=f"n = {counts[0]:,}" if by_row else "")

    def _annotated(self, cell: Cell, with_n: bool) -> Cell:
        if with_n and cell.n is not None:
            cell = replace(cell, detail=f"{cell.detail}\nn = {cell.n:,}".lstrip())
        return replace(cell, note=self.notes.index(cell.reason) + 1) if cell.reason else cell


def interval(estimate: Json, places: int = 2) -> str:
    if not estimate["ci"]:
        return ""
    low, high = (f"{limit:z.{places}f}" for limit in estimate["ci"])
    return _("%(low)s to %(high)s") % {"low": low, "high": high}


def missing(reason: str | None) -> Cell:
    return Cell(_("no data")) if reason == NO_DATA else Cell(_("n/a"), reason=reason)


def share(estimate: Json, url: str = "") -> Cell:
    if estimate["value"] is None:
        return missing(estimate["reason"])
    return Cell(f"{estimate['value']:.3f}", interval(estimate, 3), estimate["n"], url, reason=estimate["reason"])


def kappa(estimate: Json, url: str = "") -> Cell:
    value = estimate["value"]
    if value is None:
        return replace(missing(estimate["reason"]), url=url if estimate["n"] else "")
    return Cell(f"{value:z.4f}", interval(estimate), estimate["n"], url, is_low(value), reason=estimate["reason"])


def spelled_out(estimate: Json, url: str = "", *, is_kappa: bool = True) -> list[Cell]:
    """The cells under `spelled_out_head`."""
    value, se, n = estimate["value"], estimate["se"], count(estimate["n"], url)
    if value is None:
        return [missing(estimate["reason"]), Cell(), Cell(), n]
    first = Cell(f"{value:z.4f}", url=url, low=is_kappa and is_low(value))
    return [first, number(se, estimate["reason"]), Cell(interval(estimate, 3)), n]


def spelled_out_head(name: str) -> list[str]:
    return [name, _("SE"), _("95% interval"), "n"]


def number(value: float | None, reason: str | None = None, url: str = "") -> Cell:
    return missing(reason) if value is None else Cell(f"{value:z.4f}", url=url)


def count(images: int, url: str = "") -> Cell:
    return Cell(f"{images:,}", url=url if images else "")


def p_value(p: float | None) -> Cell:
    return Cell() if p is None else Cell(f"{p:.4f}" if p >= 0.00005 else "< 0.0001")


def low_legend() -> str:
    return _("▼ marks a kappa under 0.40.")
