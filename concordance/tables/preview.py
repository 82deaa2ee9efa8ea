"""A proposal: how a table would be read, what is still in doubt, and what a person needs to see to judge that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables.doubts import Choice, Doubt, Doubtful
from concordance.tables.mapping import Column, TableMapping

Table = TypeVar("Table")
SHOWN_ROWS = 8


class ShownRow(NamedTuple):
    number: int  # as a spreadsheet numbers it
    cells: tuple[str, ...]


class ShownColumn(NamedTuple):
    name: str  # its key in the mapping's `columns`
    letter: str
    column: Column | None  # None while it is in doubt


class ShownValue(NamedTuple):
    """A distinct value of one question. Its setting is ("values", question, text)."""

    text: str
    uses: int
    meaning: str | None  # an answer, MISSING or DECLINED; None while it is in doubt


class ShownQuestion(NamedTuple):
    key: str
    title: str
    choices: tuple[Choice, ...]  # what any of its values may mean
    values: tuple[ShownValue, ...]


@dataclass(eq=False)
class Proposal(Generic[Table]):
    """`table` is None while there are `doubts`, or an `error` that another mapping or another file must mend.

    `mapping` is what was given, completed by what was recognised. `images` and `raters` say, for each name in the
    table, the name that it is read as. `signature` is equal for tables with the same columns.
    """

    mapping: TableMapping
    form: str = ""
    encoding: str = ""
    signature: str = ""
    sheets: Mapping[str, bool] = field(default_factory=dict)
    top_rows: Sequence[ShownRow] = ()
    columns: Sequence[ShownColumn] = ()
    rows: Sequence[ShownRow] = ()
    row_count: int = 0
    questions: Sequence[ShownQuestion] = ()
    images: Mapping[str, str] = field(default_factory=dict)
    raters: Mapping[str, str] = field(default_factory=dict)
    doubts: Sequence[Doubt] = ()
    error: InputError | None = None
    table: Table | None = None

    def require(self) -> Table:
        """The table, or a refusal with its cause."""
        if self.doubts:
            raise Doubtful(self.doubts, self.mapping)
        if self.table is None:
            raise self.error or InputError(_("The table could not be read."))
        return self.table

    def to_json(self) -> dict[str, Any]:
        return {
            "mapping": self.mapping.to_json(),
            "questions": [doubt.to_json() for doubt in self.doubts],
            "error": str(self.error) if self.error else None,
            "form": self.form,
            "rows": self.row_count,
            "values": {shown.key: [value._asdict() for value in shown.values] for shown in self.questions},
        }
