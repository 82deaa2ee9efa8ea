"""What a proposal could not recognise, as questions that a mapping settles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables.mapping import Setting, TableMapping
from concordance.text import counted

MOST_TOLD = 10


class Choice(NamedTuple):
    value: Any  # for `TableMapping.settled`
    label: str


@dataclass(frozen=True)
class Doubt:
    """`cause` names no flag or field, so that a page can show it as it is. With no `choices`, it takes any text."""

    setting: Setting
    cause: str
    choices: tuple[Choice, ...]

    def to_json(self) -> dict[str, Any]:
        return {"setting": list(self.setting), "cause": self.cause, "choices": [c._asdict() for c in self.choices]}


def as_field(doubt: Doubt) -> str:
    """How to settle a doubt, for a program that sends a mapping."""
    return _("Settle it in the mapping, under %s.") % " > ".join(doubt.setting)


def told(doubts: Sequence[Doubt], remedy: Callable[[Doubt], str]) -> str:
    lines = [f"{doubt.cause} {remedy(doubt)}".strip() for doubt in doubts[:MOST_TOLD]]
    if len(doubts) > MOST_TOLD:
        lines.append(_("And %s.") % counted(len(doubts) - MOST_TOLD, "more question"))
    return "\n".join(lines)


class Doubtful(InputError):
    """A table that was not read, because it raises questions. `mapping` holds what was recognised."""

    def __init__(self, doubts: Sequence[Doubt], mapping: TableMapping) -> None:
        super().__init__(told(doubts, as_field))
        self.doubts, self.mapping = tuple(doubts), mapping
