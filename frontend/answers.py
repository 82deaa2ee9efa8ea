"""The answer form of `components/answers.html`: its fields, their keys, and what a post of it says."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, repeat

from django.http import QueryDict

from concordance.protocol import Protocol, Question
from concordance.protocol.codes import CANNOT_ASSESS, CANNOT_ASSESS_TEXT
from concordance.protocol.kinds.kind import Answer

DIGITS = "123456789"
LETTERS = "ASQWEGTPOHJK"  # the others belong to the viewer and the reading room
DRAWING_LETTERS = "EGPOHK"  # where a protocol has regions, these pick the tools
CANNOT_KEY = "X"

Keys = tuple[str, ...]  # pressed one after another; empty once a very long protocol has used them all


@dataclass(frozen=True)
class Choice:
    value: str
    label: str
    keys: Keys
    checked: bool


@dataclass(frozen=True)
class Field:
    """A criterion has one choice, "present". A question that is typed has none, and `typed` stands for its box."""

    question: Question
    name: str
    choices: list[Choice]
    cannot: Choice
    typed: Choice | None


def field_name(question: Question) -> str:
    return f"answer-{question.key}"


def answer_fields(
    protocol: Protocol, answers: Mapping[str, Answer] | None = None, *, by_letters: bool = False
) -> list[Field]:
    """The form, filled with `answers` as the API spells them. `by_letters` leaves the digits to another form."""
    given = {key: CANNOT_ASSESS_TEXT if answer is None else str(answer) for key, answer in (answers or {}).items()}
    keys = _keys(protocol, "" if by_letters or takes_digits(protocol) else DIGITS)
    fields = []
    for question in protocol.questions:
        kind, own, answer = question.answers, keys[question.key], given.get(question.key)
        choices = [
            Choice(kind.text(code), kind.label(code), pressed, kind.text(code) == answer)
            for code, pressed in zip(_offered(question), chain(own, repeat(())), strict=False)
        ]
        cannot_keys = ("U",) if question is _leading(protocol) else (CANNOT_KEY, *own[0]) if own else ()
        cannot = Choice(CANNOT_ASSESS_TEXT, kind.label(CANNOT_ASSESS), cannot_keys, answer == CANNOT_ASSESS_TEXT)
        text = "" if answer is None or cannot.checked else answer
        typed = Choice(text, question.title, own[0] if own else (), bool(text)) if kind.entry else None
        fields.append(Field(question, field_name(question), choices, cannot, typed))
    return fields


def posted_answers(protocol: Protocol, post: QueryDict) -> dict[str, Answer]:
    """Answers as the API spells them. An unmarked criterion is absent. `parse_answers` checks the rest."""
    answers: dict[str, Answer] = {}
    for question in protocol.questions:
        values = [value for value in post.getlist(field_name(question)) if value.strip()]
        if CANNOT_ASSESS_TEXT in values:
            answers[question.key] = None
        elif question.criterion:
            answers[question.key] = int("1" in values)
        elif values:
            code = question.answers.code_of(values[0])
            answers[question.key] = values[0] if code is None else question.answers.value(code)
    return answers


def takes_digits(protocol: Protocol) -> bool:
    """Then a digit alone is no shortcut, or one who typed 10 outside the box would mark something."""
    return any(question.answers.entry and question.answers.entry.is_numeric for question in protocol.questions)


def _offered(question: Question) -> tuple[int, ...]:
    return (1,) if question.criterion else question.answers.choices


def _leading(protocol: Protocol) -> Question | None:
    """The question that gets the handiest keys."""
    if protocol.diagnosis:
        return protocol.question(protocol.diagnosis)
    return next((question for question in protocol.categorical if not question.criterion), None)


def _keys(protocol: Protocol, digits: str) -> dict[str, list[Keys]]:
    """Digits for the first criteria, then a letter for each answer while they last, then a letter and a digit."""
    leading = _leading(protocol)
    others = sorted((q for q in protocol.questions if not q.criterion), key=lambda question: question is not leading)
    keys: dict[str, list[Keys]] = {question.key: [] for question in protocol.questions}
    for criterion, digit in zip(protocol.criteria, digits, strict=False):
        keys[criterion.key] = [(digit,)]
    if leading and leading.answers.are_yes_or_no:
        keys[others.pop(0).key] = [("Y",), ("N",)]
    if others and not protocol.criteria and 0 < len(_offered(others[0])) <= len(digits):
        first = others.pop(0)
        keys[first.key] = [(digit,) for digit in DIGITS[: len(_offered(first))]]

    # A group lists the question of each answer that needs a key. A box to type in needs one.
    groups = [[question.key] * max(len(_offered(question)), 1) for question in others]
    groups.insert(int(leading in others), [criterion.key for criterion in protocol.criteria[len(digits) :]])
    letters = "".join(letter for letter in LETTERS if not (protocol.drawn and letter in DRAWING_LETTERS))
    for position, group in enumerate(groups):
        kept = sum(math.ceil(len(later) / len(DIGITS)) for later in groups[position + 1 :])
        sequences: list[Keys]
        if len(group) + kept <= len(letters):
            sequences, used = [(letter,) for letter in letters], len(group)
        else:
            sequences = [(letter, digit) for letter in letters for digit in DIGITS]
            used = math.ceil(len(group) / len(DIGITS))
        for key, sequence in zip(group, sequences, strict=False):
            keys[key].append(sequence)
        letters = letters[used:]
    return keys
