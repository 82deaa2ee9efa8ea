"""What an import would do, as plain data that a page or a reply can show."""

from collections.abc import Sequence
from dataclasses import dataclass, field

MOST_EXAMPLES = 50


@dataclass(frozen=True)
class Names:
    count: int = 0
    examples: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, names: Sequence[str]) -> "Names":
        return cls(len(names), list(names[:MOST_EXAMPLES]))


@dataclass(frozen=True)
class Match:
    written: str
    name: str


@dataclass(frozen=True)
class Matches:
    """Names that the table spells in another way than the study does."""

    count: int = 0
    examples: list[Match] = field(default_factory=list)


@dataclass(frozen=True)
class Change:
    """One value that would change. `what` is a question's title or a field's name. Blank means no value."""

    image: str
    what: str
    before: str
    after: str
    rater: str = ""


@dataclass
class ReadingsPlan:
    """`completed` are those among the `corrected` that only gain answers. `examples` are of what is replaced."""

    added: int = 0
    corrected: int = 0
    unchanged: int = 0
    examples: list[Change] = field(default_factory=list)
    completed: int = 0


@dataclass
class DetailsPlan:
    """Counts of the table's images. One is `changed` if a known value would be replaced or taken back.

    `waiting` are those among them that name no image yet. Of the `unchanged`, the table says nothing about the `blank`.
    """

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    blank: Names = field(default_factory=Names)
    waiting: Names = field(default_factory=Names)
    examples: list[Change] = field(default_factory=list)
    private_fields: list[str] = field(default_factory=list)


@dataclass
class Plan:
    """A part that the table does not touch is None. With any `conflicts`, the import would be refused.

    `digest` stands for every change, also those beyond the examples. A confirmation sends it back.
    """

    readings: ReadingsPlan | None = None
    references: DetailsPlan | None = None
    details: DetailsPlan | None = None
    predictions: list[str] = field(default_factory=list)  # the names of the sets
    new_raters: list[str] = field(default_factory=list)
    new_images: Names = field(default_factory=Names)
    matched_raters: Matches = field(default_factory=Matches)
    matched_images: Matches = field(default_factory=Matches)
    without_picture: Names = field(default_factory=Names)
    not_in_table: Names = field(default_factory=Names)  # pictures
    not_in_study: Names = field(default_factory=Names)  # predictions for these are passed over
    withdrawn: int = 0
    conflicts: list[str] = field(default_factory=list)
    digest: str = ""
