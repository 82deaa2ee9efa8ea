"""Answers in their three forms: a mapping in the API, a row of codes in `concordance`, and packed in the database."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from concordance.errors import InputError
from concordance.labels import CANNOT_ASSESS, UNANSWERED
from concordance.protocol import Protocol, Question
from concordance.protocol.conditions import holds, ruled_out
from concordance.protocol.kinds.kind import Answer
from concordance.protocol.remarks import Remark, Remarks
from concordance.text import folded, listed


class Packed(NamedTuple):
    present: int
    assessed: int
    declined: int
    other_answers: str


def parse_answers(protocol: Protocol, answers: Mapping[str, Any], *, complete: bool = True) -> list[int]:
    """Codes in protocol order. An answer outside the protocol, or a required one missing, is refused by name."""
    codes = [UNANSWERED] * len(protocol.questions)
    for key, value in _by_part(protocol, answers).items():
        if key not in protocol.remarks:
            position = protocol.index(key)
            if value != "":
                codes[position] = protocol.questions[position].answers.parse(value)
    missing = []
    for position, question in enumerate(protocol.questions):
        if not holds(protocol, question.only_if, codes):
            says_nothing = codes[position] < 0 or (question.is_ticked and codes[position] == 0)
            if not says_nothing:
                raise _not_asked(question)
            codes[position] = UNANSWERED
        elif question.required and codes[position] == UNANSWERED:
            missing.append(question.key)
    if complete and missing:
        raise InputError(_('No answer to %s. Give one, or null for "cannot assess".') % ", ".join(missing))
    return codes


def _by_part(protocol: Protocol, answers: Mapping[str, Any]) -> Mapping[str, Any]:
    """A question that takes several answers may be given as the list of them."""
    spread: dict[str, Any] = {}
    for key, value in answers.items():
        if key in protocol.parts:
            spread |= _parts_ticked(key, protocol.parts[key], value)
        elif isinstance(value, list):
            raise InputError(_("%s takes one answer, not a list.") % key)
    return spread | {key: value for key, value in answers.items() if key not in protocol.parts}


def _parts_ticked(key: str, parts: Sequence[Question], value: Any) -> dict[str, int | None]:
    if value is None:
        return dict.fromkeys(part.key for part in parts)
    known = {folded(name): part.key for part in parts for name in (part.key.removeprefix(f"{key}_"), part.label)}
    chosen = [folded(str(each)) for each in (value if isinstance(value, list) else [value])]
    if not known.keys() >= set(chosen):
        raise InputError(
            _("%(key)s takes a list of: %(answers)s.") % {"key": key, "answers": listed(part.label for part in parts)}
        )
    return {part.key: int(part.key in map(known.get, chosen)) for part in parts}


def _not_asked(asked: Question | Remark) -> InputError:
    assert asked.only_if
    names = {"key": asked.key, "parent": asked.only_if.question, "answers": listed(asked.only_if.answers)}
    return InputError(_("%(key)s is asked only when %(parent)s is one of: %(answers)s.") % names)


def parse_remarks(protocol: Protocol, answers: Mapping[str, Any], codes: Sequence[int], *, complete: bool) -> Remarks:
    """The confidences and texts among `answers`, whose `codes` say which of those were asked."""
    remarks = {}
    for key, remark in protocol.remarks.items():
        value, is_asked = remark.parse(answers.get(key)), holds(protocol, remark.only_if, codes)
        if value is not None and not is_asked:
            raise _not_asked(remark)
        if value is not None:
            remarks[key] = value
        elif complete and is_asked and remark.required:
            raise InputError(_("No answer to %s.") % key)
    return remarks


def remarks_in(protocol: Protocol, *packs: tuple[int, int, int, str]) -> Remarks:
    """Of several readings, the first that has each."""
    stored = [json.loads(other_answers) for *_masks, other_answers in packs] if protocol.remarks else []
    return {key: others[key] for key in protocol.remarks for others in reversed(stored) if key in others}


def answers_in(protocol: Protocol, packed: tuple[int, int, int, str]) -> dict[str, Answer]:
    """All that a reading says, as it was sent."""
    return {**answer_mapping(protocol, unpack(protocol, packed)), **remarks_in(protocol, packed)}


def filled_from(protocol: Protocol, first: tuple[int, int, int, str], second: tuple[int, int, int, str]) -> Packed:
    """The first reading, with its gaps filled from the second, less the answers to questions that then do not arise."""
    pairs = zip(unpack(protocol, first), unpack(protocol, second), strict=True)
    codes = [b if a == UNANSWERED else a for a, b in pairs]
    if any(question.only_if for question in protocol.questions):
        codes = np.where(ruled_out(protocol, np.array([codes]))[0], UNANSWERED, codes).tolist()
    return pack(protocol, codes, remarks_in(protocol, first, second))


def answer_mapping(protocol: Protocol, codes: Sequence[int]) -> dict[str, Answer]:
    """The inverse of `parse_answers`: unanswered questions are left out."""
    pairs = zip(protocol.questions, codes, strict=True)
    return {question.key: question.answers.value(code) for question, code in pairs if code != UNANSWERED}


def pack(protocol: Protocol, codes: Sequence[int], remarks: Remarks | None = None) -> Packed:
    present = assessed = declined = 0
    others: dict[str, str | int | None] = {}
    bit = 1
    for question, code in zip(protocol.questions, codes, strict=True):
        if question.criterion:
            present |= bit * (code == 1)
            assessed |= bit * (code >= 0)
            declined |= bit * (code == CANNOT_ASSESS)
            bit <<= 1
        elif code != UNANSWERED:
            others[question.key] = question.answers.text(code) if code >= 0 else None
    others |= {key: remarks[key] for key in protocol.remarks if remarks and key in remarks}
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
