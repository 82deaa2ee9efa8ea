"""A protocol: the questions that raters answer about each image."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from concordance.errors import InputError
from concordance.protocol.placing import Condition
from concordance.protocol.question import SEVERAL_KIND, Question, parts_of
from concordance.protocol.remarks import TEXT_KIND, Confidence, Remark, Text
from concordance.report.language import gettext as _

MAX_CRITERIA = 63  # a codeword is stored as a signed 64-bit integer
MAX_QUESTIONS = 200


@dataclass(frozen=True)
class Protocol:
    """Questions in the order that they are asked. `diagnosis` is the key of the one that a biopsy can settle.

    `texts` are asked among them, and answered in words.
    """

    questions: tuple[Question, ...]
    name: str = ""
    diagnosis: str | None = None
    texts: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        if self.texts and not self.questions:
            raise InputError(_("A protocol needs a question that is not free text."))
        if not 1 <= (count := len(self.questions) + len(self.texts)) <= MAX_QUESTIONS:
            raise InputError(
                _("A protocol has 1 to %(max_questions)s questions, not %(count)s.")
                % {"max_questions": MAX_QUESTIONS, "count": count}
            )
        key, uses = Counter(self.every_key).most_common(1)[0]
        if uses > 1:
            raise InputError(_("Two questions have the key %s.") % key)
        if len(self.criteria) > MAX_CRITERIA:
            raise InputError(
                _("A protocol has at most %(max_criteria)s criteria, not %(count)s.")
                % {"max_criteria": MAX_CRITERIA, "count": len(self.criteria)}
            )
        if self.diagnosis is not None and self.question(self.diagnosis).criterion:
            raise InputError(_("The diagnosis, %s, cannot also be a criterion.") % self.diagnosis)
        if self.diagnosis is not None and not self.question(self.diagnosis).answers.are_categories:
            raise InputError(_("The diagnosis, %s, must be a choice between answers.") % self.diagnosis)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(question.key for question in self.questions)

    @cached_property
    def asked(self) -> tuple[Question | Text | Confidence, ...]:
        """All that a rater is asked, in order."""
        asked: list[Question | Text | Confidence] = []
        for position, question in enumerate(self.questions):
            asked += [*(text for text in self.texts if text.position == position), question]
            if question.confidence:
                answers = ("1",) if question.criterion else question.levels
                asked.append(Confidence(question.key, question.written_title, Condition(question.key, answers)))
        return (*asked, *(text for text in self.texts if text.position >= len(self.questions)))

    @cached_property
    def remarks(self) -> dict[str, Remark]:
        """The texts and the confidences, by key."""
        return {each.key: each for each in self.asked if not isinstance(each, Question)}

    @cached_property
    def parts(self) -> dict[str, list[Question]]:
        """Of each question that takes several answers, by its key."""
        parts: dict[str, list[Question]] = {}
        for question in self.questions:
            if question.part_of:
                parts.setdefault(question.part_of.key, []).append(question)
        return parts

    @property
    def every_key(self) -> list[str]:
        """Each name by which an answer can be given."""
        return [*(each.key for each in self.asked), *self.parts]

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
            raise InputError(
                _("There is no question %(key)s. The questions are %(keys)s.")
                % {"key": key, "keys": ", ".join(self.keys)}
            )
        return self.keys.index(key)

    def question(self, key: str) -> Question:
        return self.questions[self.index(key)]

    def to_dict(self) -> dict[str, Any]:
        entries = [each.to_dict() for each in self.asked if not isinstance(each, Confidence)]
        return {"name": self.name, "diagnosis": self.diagnosis, "questions": entries}

    @classmethod
    def from_dict(cls, data: Any) -> "Protocol":
        if not isinstance(data, Mapping) or not isinstance(data.get("questions"), list):
            raise InputError(_('A protocol is an object with a list of "questions".'))
        diagnosis = data.get("diagnosis") or None
        if len(data["questions"]) > MAX_QUESTIONS:
            raise InputError(
                _("A protocol has 1 to %(max_questions)s questions, not %(count)s.")
                % {"max_questions": MAX_QUESTIONS, "count": len(data["questions"])}
            )
        questions: list[Question] = []
        texts = []
        for entry in data["questions"]:
            has_key = isinstance(entry, Mapping) and isinstance(entry.get("key"), str)
            if has_key and entry.get("kind") == TEXT_KIND:
                texts.append(Text.from_dict(entry, len(questions)))
            elif has_key and entry.get("kind") == SEVERAL_KIND:
                questions += parts_of(entry)
            else:
                is_diagnosis = has_key and entry["key"] == diagnosis
                questions.append(Question.from_dict({"criterion": False, **entry} if is_diagnosis else entry))
        return cls(tuple(questions), str(data.get("name", "")), diagnosis, tuple(texts))
