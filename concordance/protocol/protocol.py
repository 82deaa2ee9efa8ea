"""A protocol: the questions that raters answer about each image."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from concordance.errors import InputError
from concordance.protocol.question import Question

MAX_CRITERIA = 63  # a codeword is stored as a signed 64-bit integer
MAX_QUESTIONS = 200


@dataclass(frozen=True)
class Protocol:
    """Questions in the order that they are asked. `diagnosis` is the key of the one that a biopsy can settle."""

    questions: tuple[Question, ...]
    name: str = ""
    diagnosis: str | None = None

    def __post_init__(self) -> None:
        if not 1 <= len(self.questions) <= MAX_QUESTIONS:
            raise InputError(f"A protocol has 1 to {MAX_QUESTIONS} questions, not {len(self.questions)}.")
        key, uses = Counter(self.keys).most_common(1)[0]
        if uses > 1:
            raise InputError(f"Two questions have the key {key}.")
        if len(self.criteria) > MAX_CRITERIA:
            raise InputError(f"A protocol has at most {MAX_CRITERIA} criteria, not {len(self.criteria)}.")
        if self.diagnosis is not None and self.question(self.diagnosis).criterion:
            raise InputError(f"The diagnosis, {self.diagnosis}, cannot also be a criterion.")
        if self.diagnosis is not None and not self.question(self.diagnosis).answers.are_categories:
            raise InputError(f"The diagnosis, {self.diagnosis}, must be a choice between answers.")

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(question.key for question in self.questions)

    @cached_property
    def criteria(self) -> tuple[Question, ...]:
        """The bits of the codeword, in order."""
        return tuple(question for question in self.questions if question.criterion)

    @cached_property
    def categorical(self) -> tuple[Question, ...]:
        """The questions whose answers are categories."""
        return tuple(question for question in self.questions if question.answers.are_categories)

    @cached_property
    def drawn(self) -> tuple[Question, ...]:
        """The questions that raters also mark on the picture."""
        return tuple(question for question in self.questions if question.answers.are_drawn)

    @cached_property
    def code_type(self) -> str:
        """The NumPy type of an array that has a column for each question."""
        return f"int{max(question.answers.code_bits for question in self.questions)}"

    def index(self, key: str) -> int:
        if key not in self.keys:
            raise InputError(f"There is no question {key}. The questions are {', '.join(self.keys)}.")
        return self.keys.index(key)

    def question(self, key: str) -> Question:
        return self.questions[self.index(key)]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "diagnosis": self.diagnosis, "questions": [q.to_dict() for q in self.questions]}

    @classmethod
    def from_dict(cls, data: Any) -> "Protocol":
        if not isinstance(data, Mapping) or not isinstance(data.get("questions"), list):
            raise InputError('A protocol is an object with a list of "questions".')
        diagnosis = data.get("diagnosis") or None
        entries = [
            {"criterion": False, **entry} if isinstance(entry, Mapping) and entry.get("key") == diagnosis else entry
            for entry in data["questions"]
        ]
        return cls(tuple(map(Question.from_dict, entries)), name=str(data.get("name", "")), diagnosis=diagnosis)
