"""One reading of a table in progress: what was given, what has been recognised, and what must be asked."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from concordance.errors import InputError
from concordance.protocol import Protocol
from concordance.report.language import gettext as _
from concordance.tables.doubts import Choice, Doubt
from concordance.tables.mapping import Column, Setting, TableMapping
from concordance.tables.names import unaccented
from concordance.tables.preview import Proposal
from concordance.text import thousands

MAX_DOUBTS = 1_000


class Halted(Exception):
    """Nothing more can be read until a doubt is settled."""


@dataclass(eq=False)
class Inquiry:
    """`protocol` and the known names are what the table is read into. `proposal` fills as the reading goes."""

    given: TableMapping
    protocol: Protocol | None = None
    known_images: Mapping[str, str] = field(default_factory=dict)
    known_raters: Collection[str] = ()
    has_raters: bool = False
    keeps_rounds: bool = False  # it is read into a study, which can have several
    known_rounds: Sequence[str] = ()  # in order, if there are several
    roles: dict[int, Column] = field(default_factory=dict)
    doubts: dict[Setting, Doubt] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.proposal: Proposal[Any] = Proposal(self.given)
        self.rater_spellings: dict[str, list[str]] = {}
        for name in self.known_raters:
            self.rater_spellings.setdefault(unaccented(name), []).append(name)

    @property
    def mapping(self) -> TableMapping:
        return self.proposal.mapping

    def columns_of(self, *roles: str) -> list[int]:
        return sorted(column for column, role in self.roles.items() if role.role in roles)

    def column_of(self, role: str) -> int | None:
        return next(iter(self.columns_of(role)), None)

    def decide(self, **parts: Any) -> None:
        self.proposal.mapping = replace(self.mapping, **parts)

    def ask(self, setting: Setting, cause: str, choices: Iterable[tuple[Any, str]]) -> None:
        if len(self.doubts) >= MAX_DOUBTS:
            self.doubts.clear()
            raise InputError(
                _("More than %(max_doubts)s things in the table are not recognised, such as this. %(cause)s")
                % {"max_doubts": thousands(MAX_DOUBTS), "cause": cause}
            )
        self.doubts.setdefault(setting, Doubt(setting, cause, tuple(Choice(*choice) for choice in choices)))

    def ask_first(self, setting: Setting, cause: str, choices: Iterable[tuple[Any, str]]) -> NoReturn:
        """Ask something on which all the rest depends."""
        self.ask(setting, cause, choices)
        raise Halted

    def halt_if_in_doubt(self) -> None:
        if self.doubts:
            raise Halted
