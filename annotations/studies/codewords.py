"""Answers in their three forms: a mapping in the API, a row of codes in `concordance`, and packed in the database."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from concordance.errors import InputError
from concordance.labels import CANNOT_ASSESS, UNANSWERED
from concordance.protocol import Protocol
from concordance.protocol.kinds.kind import Answer


class Packed(NamedTuple):
    present: int
    assessed: int
    declined: int
    other_answers: str


def parse_answers(protocol: Protocol, answers: Mapping[str, Any], *, complete: bool = True) -> list[int]:
    """Codes in protocol order. An answer outside the protocol, or a required one missing, is refused by name."""
    codes = [UNANSWERED] * len(protocol.questions)
    for key, value in answers.items():
        position = protocol.index(key)
        if value != "":
            codes[position] = protocol.questions[position].answers.parse(value)
    missing = [q.key for q, code in zip(protocol.questions, codes, strict=True) if q.required and code == UNANSWERED]
    if complete and missing:
        raise InputError(_('No answer to %s. Give one, or null for "cannot assess".') % ", ".join(missing))
    return codes


def answer_mapping(protocol: Protocol, codes: Sequence[int]) -> dict[str, Answer]:
    """The inverse of `parse_answers`: unanswered questions are left out."""
    pairs = zip(protocol.questions, codes, strict=True)
    return {question.key: question.answers.value(code) for question, code in pairs if code != UNANSWERED}


def pack(protocol: Protocol, codes: Sequence[int]) -> Packed:
    present = assessed = declined = 0
    others: dict[str, str | None] = {}
    bit = 1
    for question, code in zip(protocol.questions, codes, strict=True):
        if question.criterion:
            present |= bit * (code == 1)
            assessed |= bit * (code >= 0)
            declined |= bit * (code == CANNOT_ASSESS)
            bit <<= 1
        elif code != UNANSWERED:
            others[question.key] = question.answers.text(code) if code >= 0 else None
    return Packed(present, assessed, declined, json.dumps(others, separators=(",", ":")))


def unpack(protocol: Protocol, packed: tuple[int, int, int, str]) -> list[int]:
    present, assessed, declined, other_answers = packed
    others = json.loads(other_answers)
    codes = []
    bit = 1
    for question in protocol.questions:
        if question.criterion:
            codes.append(
                int(bool(present & bit)) if assessed & bit else CANNOT_ASSESS if declined & bit else UNANSWERED
            )
            bit <<= 1
        elif question.key in others:
            codes.append(question.answers.stored_code(others[question.key]))
        else:
            codes.append(UNANSWERED)
    return codes


def reference_codes(protocol: Protocol, answers: Mapping[str, str]) -> list[int]:
    """A stored reference as codes. It may predate an edit of the protocol, so what no longer fits is unanswered."""
    codes = (question.answers.code_of(answers.get(question.key, "")) for question in protocol.questions)
    return [UNANSWERED if code is None else code for code in codes]
