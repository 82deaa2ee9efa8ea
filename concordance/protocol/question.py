"""One question of a protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from concordance.errors import InputError
from concordance.protocol.codes import BINARY_LEVELS
from concordance.protocol.kinds import KINDS
from concordance.protocol.kinds.kind import Kind


@dataclass(frozen=True)
class Question:
    """One question. `levels` are its possible answers, lowest first when it is ordinal.

    A binary question with `criterion` set is a bit of the codeword. `settings` are those of its kind, by name.
    """

    key: str
    kind: str = "binary"
    levels: tuple[str, ...] = BINARY_LEVELS
    criterion: bool = False
    label: str = ""
    definition: str = ""
    required: bool = True
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not self.key.strip():
            raise InputError("A question needs a key.")
        kind = _kind_named(self.kind, self.key)
        if self.criterion and not kind.are_yes_or_no:
            raise InputError(f"Question {self.key}: only a binary question can be a criterion.")
        if not kind.are_categories and self.levels == BINARY_LEVELS:  # the default, which is not meant
            object.__setattr__(self, "levels", ())
        object.__setattr__(self, "settings", kind.clean_settings(self.key, self.settings))
        self.answers.check()

    @cached_property
    def answers(self) -> Kind:
        """All that depends on the question's kind."""
        return KINDS[self.kind](self)

    @property
    def title(self) -> str:
        return self.label or self.key

    def to_dict(self) -> dict[str, Any]:
        return {
            "key": self.key,
            "kind": self.kind,
            "levels": list(self.levels),
            "criterion": self.criterion,
            "label": self.label,
            "definition": self.definition,
            "required": self.required,
            **self.settings,
        }

    @classmethod
    def from_dict(cls, data: Any) -> "Question":
        if not isinstance(data, Mapping) or not isinstance(data.get("key"), str):
            raise InputError('Each question is an object with a "key".')
        kind = _kind_named(data.get("kind", "binary"), data["key"])
        levels = data.get("levels") or kind.fixed_levels or ()
        if not isinstance(levels, list | tuple):
            raise InputError(f'Question {data["key"]}: "levels" is a list of answers.')
        return cls(
            key=data["key"].strip(),
            kind=kind.name,
            levels=tuple(str(level).strip() for level in levels),
            criterion=bool(data.get("criterion", kind.are_yes_or_no)),
            label=str(data.get("label", "")),
            definition=str(data.get("definition", "")),
            required=bool(data.get("required", True)),
            settings={setting.name: data.get(setting.name) for setting in kind.settings},
        )


def _kind_named(name: object, key: str) -> type[Kind]:
    if not isinstance(name, str) or name not in KINDS:
        *others, last = KINDS
        raise InputError(f"Question {key}: the kind must be {', '.join(others)} or {last}, not {name}.")
    return KINDS[name]
