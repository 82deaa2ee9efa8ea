"""A protocol: the questions that raters answer about each image."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

from concordance.errors import InputError

Kind = Literal["binary", "nominal", "ordinal"]

BINARY_LEVELS = ("0", "1")
MAX_CRITERIA = 63  # a codeword is stored as a signed 64-bit integer
MAX_QUESTIONS = 200
MAX_LEVELS = 200


@dataclass(frozen=True)
class Question:
    """One question. `levels` are its possible answers, lowest first when it is ordinal.

    A binary question with `criterion` set is a bit of the codeword.
    """

    key: str
    kind: Kind = "binary"
    levels: tuple[str, ...] = BINARY_LEVELS
    criterion: bool = False
    label: str = ""
    definition: str = ""
    required: bool = True

    def __post_init__(self) -> None:
        if not self.key.strip():
            raise InputError("A question needs a key.")
        if self.kind not in get_args(Kind):
            raise InputError(f"Question {self.key}: the kind must be binary, nominal or ordinal, not {self.kind}.")
        if self.kind == "binary" and self.levels != BINARY_LEVELS:
            raise InputError(f"Question {self.key}: the answers to a binary question are 0 and 1.")
        if self.criterion and self.kind != "binary":
            raise InputError(f"Question {self.key}: only a binary question can be a criterion.")
        if not 1 <= len(self.levels) <= MAX_LEVELS:
            raise InputError(f"Question {self.key} has {len(self.levels)} answers; it needs 1 to {MAX_LEVELS}.")
        if len(set(self.levels)) < len(self.levels):
            raise InputError(f"Question {self.key} lists an answer twice.")
        if any(level.strip() in ("", "?") for level in self.levels):
            raise InputError(f'Question {self.key}: an answer cannot be blank or "?", which means "cannot assess".')

    @property
    def title(self) -> str:
        return self.label or self.key

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "levels": list(self.levels)}

    @classmethod
    def from_dict(cls, data: Any) -> "Question":
        if not isinstance(data, Mapping) or not isinstance(data.get("key"), str):
            raise InputError('Each question is an object with a "key".')
        kind = data.get("kind", "binary")
        levels = data.get("levels") or (BINARY_LEVELS if kind == "binary" else ())
        if not isinstance(levels, list | tuple):
            raise InputError(f'Question {data["key"]}: "levels" is a list of answers.')
        return cls(
            key=data["key"].strip(),
            kind=kind,
            levels=tuple(str(level).strip() for level in levels),
            criterion=bool(data.get("criterion", kind == "binary")),
            label=str(data.get("label", "")),
            definition=str(data.get("definition", "")),
            required=bool(data.get("required", True)),
        )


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

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(question.key for question in self.questions)

    @cached_property
    def criteria(self) -> tuple[Question, ...]:
        """The bits of the codeword, in order."""
        return tuple(question for question in self.questions if question.criterion)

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
