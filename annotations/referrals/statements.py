"""What a letter holds. It is stored as JSON, so a new field needs a default, and none may be renamed."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from annotations.languages import ENGLISH
from concordance.coding import Coded


@dataclass(frozen=True)
class Statement:
    """What a reviewer says. `return_advice` is what should bring the patient back, and `note` why they corrected it."""

    diagnosis: Coded
    outcome: str
    differential: tuple[Coded, ...] = ()
    confidence: int | None = None
    advice: str = ""
    return_advice: str = ""
    findings: str = ""
    urgent: bool = False
    note: str = ""
    warns: bool = True  # a letter that version 0.1.0 sent had no warning of a suspected cancer, and gains none
    language: str = ENGLISH  # its referrer's, when it was first signed

    @property
    def considered(self) -> tuple[Coded, ...]:
        return (self.diagnosis, *self.differential)

    @property
    def names_cancer(self) -> bool:
        return any(each.names_cancer for each in self.considered)

    @property
    def suspects_urgent_cancer(self) -> bool:
        """Such as melanoma, even if only in the differential."""
        return any(each.urgent for each in self.considered)

    @property
    def warns_of_cancer(self) -> bool:
        return self.warns and self.suspects_urgent_cancer

    def is_graver_than(self, other: "Statement") -> bool:
        return (self.names_cancer, self.suspects_urgent_cancer) > (other.names_cancer, other.suspects_urgent_cancer)

    @property
    def is_alarming(self) -> bool:
        return self.urgent or self.suspects_urgent_cancer


@dataclass(frozen=True)
class Message:
    """An event between referrer and reviewer."""

    step: str
    author: str
    at: str
    detail: str
    text: str

    @property
    def time(self) -> datetime:
        return datetime.fromisoformat(self.at)


@dataclass(frozen=True)
class Particulars:
    """The case as its reviewer saw it. `facts` has the quick facts that were stated, by field."""

    patient: str
    age: int | None
    sex: str
    site: str
    referrer: str
    history: str
    facts: dict[str, Any] = field(default_factory=dict)
    messages: tuple[Message, ...] = ()
    photo: int | None = None


@dataclass(frozen=True)
class Appendix:
    """A further part that a letter had when version 0.1.0 sent it."""

    title: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Content:
    statement: Statement
    particulars: Particulars
    appendices: tuple[Appendix, ...] = ()
