"""What a rater adds to a reading without voting on it: free text, and their confidence in an answer.

Neither has a code, a kappa or a consensus, so they stand apart from a protocol's questions.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from concordance.errors import InputError
from concordance.protocol.placing import Condition, placing_json
from concordance.protocol.spelling import MISSING_WORDS, answer_key
from concordance.report.language import clinical_term, gettext_noop
from concordance.report.language import gettext as _
from concordance.text import quoted, thousands

TEXT_KIND = "text"
MOST_LETTERS = 2000
CONFIDENCE_ENDING = "_confidence"
CONFIDENCE_WORDS = (
    gettext_noop("Guess"),
    gettext_noop("Unsure"),
    gettext_noop("Fair"),
    gettext_noop("Sure"),
    gettext_noop("Certain"),
)
GRADES = tuple(range(1, len(CONFIDENCE_WORDS) + 1))

Remarks = Mapping[str, str | int]  # by key


@dataclass(frozen=True)
class Text:
    """A question that is answered in words. It is asked after the first `position` of the protocol's questions."""

    key: str
    label: str = ""
    definition: str = ""
    required: bool = False
    group: str = ""
    only_if: Condition | None = None
    position: int = 0

    def __post_init__(self) -> None:
        if not self.key.strip():
            raise InputError(_("A question needs a key."))

    @property
    def title(self) -> str:
        return self.label or self.key

    written_title = title

    @property
    def description(self) -> str:
        return _("Free text")

    def parse(self, value: object) -> str | None:
        """None for no answer."""
        text = "" if value is None else str(value).strip()
        if len(text) > MOST_LETTERS or any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in text):
            raise InputError(
                _("The answer to %(key)s is plain text of at most %(most_letters)s characters.")
                % {"key": self.key, "most_letters": thousands(MOST_LETTERS)}
            )
        return text or None

    def to_dict(self) -> dict[str, Any]:
        wording = {"label": self.label, "definition": self.definition, "required": self.required}
        return {"key": self.key, "kind": TEXT_KIND, **wording, **placing_json(self.group, self.only_if)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], position: int) -> "Text":
        key, (label, definition, group) = (
            data["key"].strip(),
            (str(data.get(name, "")) for name in ("label", "definition", "group")),
        )
        only_if = Condition.from_dict(data.get("only_if"), key)
        return cls(key, label, definition, bool(data.get("required", False)), group.strip(), only_if, position)


@dataclass(frozen=True)
class Confidence:
    """From 1, a guess, to 5. It is asked once the question `about` has one of the answers in `only_if`."""

    about: str
    about_title: str
    only_if: Condition
    required = True

    @property
    def key(self) -> str:
        return self.about + CONFIDENCE_ENDING

    @property
    def title(self) -> str:
        return _("Confidence in %s") % clinical_term(self.about_title)

    @property
    def written_title(self) -> str:
        return f"Confidence in {self.about_title}"

    @property
    def description(self) -> str:
        return " < ".join(map(_, CONFIDENCE_WORDS))

    def parse(self, value: object) -> int | None:
        """None for no answer."""
        text = "" if value is None else answer_key(str(value))
        spellings = {
            spelling: grade
            for grade, word in zip(GRADES, CONFIDENCE_WORDS, strict=True)
            for spelling in (str(grade), word.lower())
        }
        if text not in spellings and text not in MISSING_WORDS:
            raise InputError(
                _("%(value)s is not an answer to %(key)s. Give 1 (a guess) to 5 (certain).")
                % {"value": quoted(str(value)), "key": self.key}
            )
        return spellings.get(text)


Remark = Text | Confidence
