"""A table's header and body. Each distinct text is held, cleaned and parsed once, however many cells repeat it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables.headers import header_key
from concordance.tables.limits import MAX_NAME_LENGTH
from concordance.tables.preview import ShownRow
from concordance.text import listed, quoted

Parsed = TypeVar("Parsed")
Positions = NDArray[np.intp]


@dataclass(eq=False)
class Grid:
    """`body` holds indices into `texts`, where 0 is the blank. `notes` gathers what was decided while reading.

    `tiers` are the two parts of a name that two header rows give, and `captions` the words of a row that explains the
    header. Where several sheets are read, `sheet_column` is an added one with each row's sheet.
    """

    header: list[str]
    header_row: int
    body: NDArray[np.int32]
    row_numbers: Positions
    texts: list[str]
    notes: list[str] = field(default_factory=list)
    tiers: dict[int, tuple[str, str]] = field(default_factory=dict)
    captions: dict[int, str] = field(default_factory=dict)
    sheet_column: int | None = None

    @property
    def columns(self) -> range:
        return range(len(self.header))

    @cached_property
    def keys(self) -> list[str]:
        return [header_key(name) for name in self.header]

    @cached_property
    def titles(self) -> list[str]:
        return [" ".join(name.split()) for name in self.header]

    @cached_property
    def names(self) -> list[str]:
        """What a mapping calls each column. One with no title of its own goes by its letter."""
        names: dict[str, None] = {}
        for column, title in enumerate(self.titles):
            name = title[:MAX_NAME_LENGTH] or f"column {letters(column)}"
            while name in names:
                name += f" (column {letters(column)})"
            names[name] = None
        return list(names)

    def find(self, keys: Sequence[str], among: Collection[int] | None = None) -> int | None:
        """The column with the earliest of these keys."""
        for key in filter(self.keys.__contains__, keys):
            if found := [at for at in self.columns if self.keys[at] == key and (among is None or at in among)]:
                self.refuse_twins(found)
                return found[0]
        return None

    def named(self, name: str) -> int | None:
        if name in self.names:
            return self.names.index(name)
        return self.find([header_key(name)]) if name.strip() else None

    def require(self, name: str) -> int:
        column = self.named(name)
        if column is None:
            raise InputError(
                _("There is no column %(name)s. %(header_sentence)s")
                % {"name": quoted(name), "header_sentence": self.header_sentence}
            )
        return column

    def refuse_twins(self, columns: Sequence[int]) -> None:
        if len(columns) > 1:
            raise InputError(
                _("%(header_place)s repeats %(column_name)s. Remove or rename one.")
                % {"header_place": self.header_place(columns[1]), "column_name": self.column_name(columns[0])}
            )

    def positions(self, column: int, rows: Positions) -> Positions:
        return rows * len(self.header) + column

    def cells(self, column: int, rows: Positions | None = None) -> "Cells":
        return Cells(self, self.positions(column, np.arange(len(self.body)) if rows is None else rows))

    def uses(self, column: int) -> dict[str, int]:
        """How often each text stands in a column, blanks apart."""
        if column not in self._uses:
            held, counts = np.unique(self.body[:, column], return_counts=True)
            self._uses[column] = {self.texts[at]: n for at, n in zip(held.tolist(), counts.tolist(), strict=True) if at}
        return self._uses[column]

    @cached_property
    def _uses(self) -> dict[int, dict[str, int]]:
        return {}

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.texts, range(len(self.texts)), strict=True))

    def number_of(self, text: str) -> int:
        """A text's place in `texts`, which gains it if need be."""
        if self._numbers.setdefault(text, len(self.texts)) == len(self.texts):
            self.texts.append(text)
        return self._numbers[text]

    def rows_with(self, column: int, wanted: Callable[[str], bool]) -> NDArray[np.bool_]:
        held, of_row = np.unique(self.body[:, column], return_inverse=True)
        return np.array([wanted(self.texts[at]) for at in held], dtype=bool)[of_row]

    def count_distinct(self, *columns: int, rows: NDArray[np.bool_] | None = None) -> int:
        """How many different rows these columns make."""
        return int(np.count_nonzero(np.bincount(self.row_kinds(*columns, rows=rows))))

    def row_kinds(self, *columns: int, rows: NDArray[np.bool_] | None = None) -> NDArray[np.int64]:
        """A number for each row, which is equal for rows that agree in these columns."""
        body = self.body[:, columns] if rows is None else self.body[:, columns][rows]
        combined = body[:, 0].astype(np.int64) if columns else np.zeros(len(body), dtype=np.int64)
        for held in body.T[1:]:
            combined = np.unique(combined * len(self.texts) + held, return_inverse=True)[1]
        return combined

    def keep_rows(self, kept: NDArray[np.bool_]) -> None:
        self.body, self.row_numbers = self.body[kept], self.row_numbers[kept]
        self._uses.clear()

    def rewrite(self, column: int, change: Callable[[str], str]) -> None:
        held, of_row = np.unique(self.body[:, column], return_inverse=True)
        self.body[:, column] = np.array([self.number_of(change(self.texts[at])) for at in held], dtype=np.int32)[of_row]
        self._uses.pop(column, None)

    def is_empty(self, column: int) -> bool:
        return not self.body[:, column].any()

    def shown_row(self, row: int, columns: Sequence[int]) -> ShownRow:
        return ShownRow(int(self.row_numbers[row]), tuple(self.texts[self.body[row, column]] for column in columns))

    def column_name(self, column: int) -> str:
        if column == self.sheet_column:
            return _("the sheet's name")
        name = listed([self.titles[column]])
        return _("column %s") % letters(column) + (f" ({name})" if name else "")

    def row_name(self, row: int) -> str:
        if self.sheet_column is None:
            return str(self.row_numbers[row])
        return _("%(row_numbers)s of sheet %(texts)s") % {
            "row_numbers": self.row_numbers[row],
            "texts": quoted(self.texts[self.body[row, self.sheet_column]]),
        }

    def place(self, row: int, column: int) -> str:
        return _("Row %(row_name)s, %(column_name)s") % {
            "row_name": self.row_name(row),
            "column_name": self.column_name(column),
        }

    def both_rows(self, first: int, second: int) -> str:
        return _("Rows %(row_name)s and %(other)s") % {"row_name": self.row_name(first), "other": self.row_name(second)}

    def header_place(self, column: int) -> str:
        return _("Row %(header_row)s, %(column_name)s") % {
            "header_row": self.header_row,
            "column_name": self.column_name(column),
        }

    @property
    def header_sentence(self) -> str:
        return _("The header, in row %(header_row)s, has: %(titles)s.") % {
            "header_row": self.header_row,
            "titles": listed(filter(None, self.header)),
        }


class Cells:
    """Some cells of a grid: `values` are their distinct texts, and `index` says which of them each cell holds.

    With `held`, the cells stand for those texts and not their own, as a mark stands for its column's answer.
    """

    def __init__(self, grid: Grid, positions: Positions, held: NDArray[np.int32] | None = None) -> None:
        self.grid, self.positions = grid, positions
        held = grid.body.ravel()[positions] if held is None else held
        used = np.zeros(len(grid.texts), dtype=bool)
        used[held] = True
        self.values = [grid.texts[number] for number in np.flatnonzero(used).tolist()]
        self.index = (np.cumsum(used, dtype=np.int32) - 1)[held]

    @cached_property
    def uses(self) -> dict[str, int]:
        return dict(zip(self.values, np.bincount(self.index).tolist(), strict=True))

    def place(self, value: str) -> str:
        """Where a value first stands."""
        position = self.positions[np.argmax(self.index == self.values.index(value))]
        return self.grid.place(*divmod(int(position), len(self.grid.header)))

    def parse_values(self, parse: Callable[[str], Parsed]) -> list[Parsed]:
        """Each distinct value, parsed. A refusal names the first cell that is at fault."""
        try:
            return [parse(value) for value in self.values]
        except InputError:
            for first in np.sort(np.unique(self.index, return_index=True)[1]):
                value = self.values[self.index[first]]
                try:
                    parse(value)
                except InputError as error:
                    raise InputError(f"{self.place(value)}: {error}") from None
            raise

    def parse(self, parse: Callable[[str], Any], dtype: type) -> NDArray[Any]:
        """Each cell, parsed."""
        return np.array(self.parse_values(parse), dtype=dtype)[self.index]


def letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (letters(before - 1) if before else "") + chr(ord("A") + last)
