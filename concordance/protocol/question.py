"""One question of a protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from concordance.errors import InputError
from concordance.protocol.codes import BINARY_LEVELS
from concordance.protocol.kinds import KINDS
from concordance.protocol.kinds.kind import Kind
from concordance.protocol.placing import Condition, Stem, placing_json
from concordance.protocol.remarks import TEXT_KIND
from concordance.report.language import clinical_term
from concordance.report.language import gettext as _

SEVERAL_KIND = "several"  # in JSON and on the protocol page; it becomes a yes-or-no question for each answer


@dataclass(frozen=True)
class Question:
    """One question. `levels` are its possible answers, lowest first when it is ordinal.

    A binary question with `criterion` set is a bit of the codeword. `settings` are those of its kind, by name.
    It stands under the heading `group`, is asked `only_if` an earlier answer calls for it, and may ask for the rater's
    `confidence`.
    """

    key: str
    kind: str = "binary"
    levels: tuple[str, ...] = BINARY_LEVELS
    criterion: bool = False
    label: str = ""
    definition: str = ""
    required: bool = True
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    group: str = ""
    only_if: Condition | None = None
    confidence: bool = False
    part_of: Stem | None = None

    def __post_init__(self) -> None:
        if not self.key.strip():
            raise InputError(_("A question needs a key."))
        kind = _kind_named(self.kind, self.key)
        if self.criterion and not kind.are_yes_or_no:
            raise InputError(_("Question %s: only a binary question can be a criterion.") % self.key)
        if not kind.are_categories and self.levels == BINARY_LEVELS:  # the default, which is not meant
            object.__setattr__(self, "levels", ())
        object.__setattr__(self, "settings", kind.clean_settings(self.key, self.settings))
        self.answers.check()
        if self.confidence and (self.part_of or not kind.are_categories):
            raise InputError(_("Question %s: confidence can be asked only with a choice of one answer.") % self.key)
        if self.part_of and (self.criterion or kind.are_drawn or not kind.are_yes_or_no):
            raise InputError(_("Question %s: a part of another question is binary, and no criterion.") % self.key)

    @cached_property
    def answers(self) -> Kind:
        """All that depends on the question's kind."""
        return KINDS[self.kind](self)

    @property
    def title(self) -> str:
        """For pages and sentences. A shipped protocol's is in the reader's language."""
        return clinical_term(self.written_title)

    @property
    def written_title(self) -> str:
        """For whatever is stored or matched."""
        own = self.label or self.key
        return f"{self.part_of.title}: {own}" if self.part_of else own

    @property
    def is_ticked(self) -> bool:
        """Whether a form has one box for it, which means no while it is empty."""
        return self.criterion or self.part_of is not None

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
            **placing_json(self.group, self.only_if),
            **({"confidence": True} if self.confidence else {}),
            **({"part_of": dict(vars(self.part_of))} if self.part_of else {}),
        }

    @classmethod
    def from_dict(cls, data: Any) -> "Question":
        if not isinstance(data, Mapping) or not isinstance(data.get("key"), str):
            raise InputError(_('Each question is an object with a "key".'))
        kind = _kind_named(data.get("kind", "binary"), data["key"])
        levels = data.get("levels") or kind.fixed_levels or ()
        if not isinstance(levels, list | tuple):
            raise InputError(_('Question %s: "levels" is a list of answers.') % data["key"])
        return cls(
            key=data["key"].strip(),
            kind=kind.name,
            levels=tuple(str(level).strip() for level in levels),
            criterion=bool(data.get("criterion", kind.are_yes_or_no and not data.get("part_of"))),
            label=str(data.get("label", "")),
            definition=str(data.get("definition", "")),
            required=bool(data.get("required", True)),
            settings={setting.name: data.get(setting.name) for setting in kind.settings},
            group=str(data.get("group", "")).strip(),
            only_if=Condition.from_dict(data.get("only_if"), data["key"]),
            confidence=bool(data.get("confidence")),
            part_of=Stem.from_dict(data.get("part_of"), data["key"]),
        )


def parts_of(data: Mapping[str, Any]) -> list[Question]:
    """The questions that one of the kind "several" stands for."""
    key, levels = data["key"].strip(), data.get("levels")
    if not isinstance(levels, list | tuple) or len(levels) < 2 or not all(str(level).strip() for level in levels):
        raise InputError(_('Question %s: "levels" is a list of at least two answers.') % key)
    shared = {name: data[name] for name in ("required", "group", "only_if", "confidence") if name in data}
    return [
        Question.from_dict(
            {**shared, "key": f"{key}_{str(level).strip()}", "label": str(level).strip(), "part_of": data}
        )
        for level in levels
    ]


def _kind_named(name: object, key: str) -> type[Kind]:
    if not isinstance(name, str) or name not in KINDS:
        *others, last = (*KINDS, SEVERAL_KIND, TEXT_KIND)
        raise InputError(
            _("Question %(key)s: the kind must be %(others)s or %(last)s, not %(name)s.")
            % {"key": key, "others": ", ".join(others), "last": last, "name": name}
        )
    return KINDS[name]
