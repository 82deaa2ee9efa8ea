"""The answer form of `components/answers.html`: its fields, their keys, and what a post of it says."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, repeat

from django.http import QueryDict
from django.utils.translation import gettext as _

from concordance.protocol import Protocol, Question
from concordance.protocol.codes import CANNOT_ASSESS, CANNOT_ASSESS_TEXT
from concordance.protocol.kinds.kind import Answer
from concordance.protocol.placing import Stem
from concordance.protocol.remarks import CONFIDENCE_WORDS, GRADES, Remark, Text
from concordance.report.language import clinical_term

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
    """One that is ticked has one choice, "present". One that is typed has none, and `typed` stands for its box.

    A remark has no `cannot`. `heading` and `stem` are given on the first field that stands under each.
    """

    question: Question | Remark
    name: str
    choices: list[Choice]
    cannot: Choice | None
    typed: Choice | None
    heading: str = ""
    stem: Stem | None = None

    @property
    def condition(self) -> str:
        return json.dumps(self.question.only_if.to_dict()) if self.question.only_if else ""


def field_name(question: Question | Remark) -> str:
    return f"answer-{question.key}"


def answer_fields(
    protocol: Protocol, answers: Mapping[str, Answer] | None = None, *, by_letters: bool = False
) -> list[Field]:
    """The form, filled with `answers` as the API spells them. `by_letters` leaves the digits to another form."""
    given = {key: CANNOT_ASSESS_TEXT if answer is None else str(answer) for key, answer in (answers or {}).items()}
    keys = _keys(protocol, "" if by_letters or takes_digits(protocol) else DIGITS)
    fields: list[Field] = []
    heading, stem = "", None
    for question in protocol.asked:
        group, part_of = getattr(question, "group", heading), getattr(question, "part_of", None)
        new_heading, new_stem = clinical_term(group) if group != heading else "", part_of if part_of != stem else None
        heading, stem = group, part_of
        if not isinstance(question, Question):
            fields.append(_remark_field(question, keys[question.key], new_heading))
            continue
        kind, own, answer = question.answers, keys[question.key], given.get(question.key)
        choices = [
            Choice(kind.text(code), kind.label(code), pressed, kind.text(code) == answer)
            for code, pressed in zip(_offered(question), chain(own, repeat(())), strict=False)
        ]
        cannot_keys = ("U",) if question is _leading(protocol) else (CANNOT_KEY, *own[0]) if own else ()
        cannot = Choice(CANNOT_ASSESS_TEXT, kind.label(CANNOT_ASSESS), cannot_keys, answer == CANNOT_ASSESS_TEXT)
        text = "" if answer is None or cannot.checked else answer
        typed = Choice(text, question.title, own[0] if own else (), bool(text)) if kind.entry else None
        fields.append(Field(question, field_name(question), choices, cannot, typed, new_heading, new_stem))
    return fields


def _remark_field(remark: Remark, keys: list[Keys], heading: str) -> Field:
    if isinstance(remark, Text):
        return Field(
            remark, field_name(remark), [], None, Choice("", remark.title, keys[0] if keys else (), False), heading
        )
    grades = zip(GRADES, CONFIDENCE_WORDS, chain(keys, repeat(())), strict=False)
    return Field(
        remark, field_name(remark), [Choice(str(grade), _(word), own, False) for grade, word, own in grades], None, None
    )


def posted_answers(protocol: Protocol, post: QueryDict) -> dict[str, Answer]:
    """Answers as the API spells them. An unmarked criterion is absent. `parse_answers` checks the rest."""
    answers: dict[str, Answer] = {}
    for question in protocol.questions:
        values = [value for value in post.getlist(field_name(question)) if value.strip()]
        if CANNOT_ASSESS_TEXT in values:
            answers[question.key] = None
        elif question.is_ticked:
            answers[question.key] = int("1" in values)
        elif values:
            code = question.answers.code_of(values[0])
            answers[question.key] = values[0] if code is None else question.answers.value(code)
    return answers


def takes_digits(protocol: Protocol) -> bool:
    """Then a digit alone is no shortcut, or one who typed 10 outside the box would mark something."""
    return any(question.answers.entry and question.answers.entry.is_numeric for question in protocol.questions)


def _offered(question: Question | Remark) -> tuple[int, ...]:
    if not isinstance(question, Question):
        return () if isinstance(question, Text) else GRADES
    return (1,) if question.is_ticked else question.answers.choices


def _leading(protocol: Protocol) -> Question | None:
    """The question that gets the handiest keys."""
    if protocol.diagnosis:
        return protocol.question(protocol.diagnosis)
    return next((question for question in protocol.categorical if not question.is_ticked), None)


def _keys(protocol: Protocol, digits: str) -> dict[str, list[Keys]]:
    """Digits for the first criteria, then a letter for each answer while they last, then a letter and a digit."""
    leading = _leading(protocol)
    ticked = [question for question in protocol.questions if question.is_ticked]
    others = sorted((each for each in protocol.asked if each not in ticked), key=lambda each: each is not leading)
    keys: dict[str, list[Keys]] = {each.key: [] for each in protocol.asked}
    for criterion, digit in zip(ticked, digits, strict=False):
        keys[criterion.key] = [(digit,)]
    if leading and leading.answers.are_yes_or_no:
        keys[others.pop(0).key] = [("Y",), ("N",)]
    if others and not ticked and 0 < len(_offered(others[0])) <= len(digits):
        first = others.pop(0)
        keys[first.key] = [(digit,) for digit in DIGITS[: len(_offered(first))]]

    # A group lists the question of each answer that needs a key. A box to type in needs one.
    groups = [[question.key] * max(len(_offered(question)), 1) for question in others]
    groups.insert(int(leading in others), [criterion.key for criterion in ticked[len(digits) :]])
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
