"""One setting of a mapping as a field of the preview's form, and a sent form as the settings that were changed.

A field's name holds its setting and the value that it showed. So only what a person changed becomes their choice, and
the rest is proposed again in the light of it.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from django.core import signing
from django.utils.translation import gettext as _

from concordance.errors import InputError
from concordance.tables.mapping import Column, Setting

PREFIX = "set:"
# The parts of a column that each role can use.
PARTS_OF_ROLE = {
    "answer": ("question", "rater", "image", "round"),
    "several": ("question", "rater", "image", "round"),
    "count": ("question", "answer"),
    "class": ("question", "answer"),
    "probability": ("question",),
    "truth": ("question",),
    "field": ("field",),
}


def _signer() -> signing.Signer:
    return signing.Signer(salt=PREFIX)


@dataclass(frozen=True)
class Control:
    """A select, or without `choices` a text field. A `value` of None leaves the setting to be proposed or asked.

    With `column`, the setting's last step is one part of that column. `suggestions` is the id of a datalist.
    """

    setting: Setting
    label: str
    value: Any = None
    choices: Iterable[tuple[Any, str]] = ()
    unset: str = ""  # what None is called
    kind: Literal["choice", "text", "numbers"] = "choice"
    column: Column | None = None
    suggestions: str = ""
    options: list[tuple[str, str]] = field(init=False)

    def __post_init__(self) -> None:
        offered = [(None, self.unset)] if self.unset else []
        offered += self.choices
        if self.kind == "choice" and all(value != self.value for value, _label in offered):
            offered.insert(0, (self.value, str(self.value or "")))
        object.__setattr__(self, "options", [(_as_option(value), label) for value, label in offered])

    @property
    def shown(self) -> str:
        if self.kind == "choice":
            return _as_option(self.value)
        return ", ".join(map(str, self.value)) if self.kind == "numbers" else " ".join((self.value or "").split())

    @property
    def name(self) -> str:
        column = self.column and {part: value for part, value in vars(self.column).items() if value}
        return PREFIX + _signer().sign_object([self.setting, self.kind, self.shown, column])


def _as_option(value: Any) -> str:
    return "" if value is None else json.dumps(value, sort_keys=True)


def changed_settings(posted: Mapping[str, Any]) -> list[tuple[Setting, Any]]:
    changes: dict[Setting, Any] = {}
    for name, text in posted.items():
        if not name.startswith(PREFIX):
            continue
        try:
            setting, kind, shown, column = _signer().unsign_object(name.removeprefix(PREFIX))
            if text.strip() == shown:
                continue
            value = _value_of(kind, text.strip())
        except (signing.BadSignature, ValueError, RecursionError):
            raise InputError(_("The form could not be read, so nothing was changed. Try again.")) from None
        if column:
            *setting, part = setting
            value = changes.get(tuple(setting), column) | {part: value or ""}
        changes[tuple(setting)] = value
    return [(setting, _tidied(value) if setting[0] == "columns" else value) for setting, value in changes.items()]


def _value_of(kind: str, text: str) -> Any:
    if kind == "numbers":
        if not re.fullmatch(r"[0-9,;\s]*", text):
            raise InputError(_("Give the header rows as numbers, such as 1, or 2, 3."))
        return re.findall(r"[0-9]+", text)
    if kind == "choice":
        return json.loads(text) if text else None
    return text


def _tidied(column: Any) -> Any:
    """A column that takes another role keeps only what that role can use."""
    if not isinstance(column, dict):
        return column
    used = ("role", *PARTS_OF_ROLE.get(str(column.get("role")), ()))
    return {part: value for part, value in column.items() if part in used}
