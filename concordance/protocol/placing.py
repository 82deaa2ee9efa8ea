"""Where a question stands in a protocol: under which heading, after which answer, and as part of what."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from concordance.errors import InputError
from concordance.report.language import gettext as _


@dataclass(frozen=True)
class Condition:
    """It holds when the earlier `question` has one of these `answers`, as they are stored."""

    question: str
    answers: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"question": self.question, "answers": list(self.answers)}

    @classmethod
    def from_dict(cls, data: Any, key: str) -> "Condition | None":
        if data is None:
            return None
        answers = data.get("answers") if isinstance(data, Mapping) else None
        if not isinstance(answers, list) or not answers or not isinstance(data.get("question"), str):
            raise InputError(
                _('Question %s: "only_if" is an object with a "question" and a list of its "answers".') % key
            )
        return cls(data["question"], tuple(str(int(each) if isinstance(each, bool) else each) for each in answers))


@dataclass(frozen=True)
class Stem:
    """A question that takes several answers. Each of those is a yes-or-no question of its own."""

    key: str
    label: str = ""
    definition: str = ""

    @property
    def title(self) -> str:
        return self.label or self.key

    @classmethod
    def from_dict(cls, data: Any, key: str) -> "Stem | None":
        if data is None:
            return None
        if not isinstance(data, Mapping) or not isinstance(data.get("key"), str) or not data["key"].strip():
            raise InputError(_('Question %s: "part_of" is an object with a "key".') % key)
        return cls(data["key"].strip(), str(data.get("label", "")), str(data.get("definition", "")))


def placing_json(group: str, only_if: Condition | None) -> dict[str, Any]:
    """What is not used is left out."""
    return ({"group": group} if group else {}) | ({"only_if": only_if.to_dict()} if only_if else {})
