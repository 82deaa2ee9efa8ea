"""Recognising the values of a question whose answers are known. Whatever is not recognised is put in doubt."""

from collections.abc import Collection
from dataclasses import replace

from concordance.errors import InputError
from concordance.protocol import Question
from concordance.protocol.kinds.kind import Kind, Puzzle
from concordance.protocol.spelling import (
    BINARY_WORDS,
    NO_ANSWER,
    answer_key,
    number,
    plain_number,
)
from concordance.report.language import gettext as _
from concordance.tables.diagnoses import diagnosis_code, known_diagnosis, means_other, takes_diagnoses
from concordance.tables.mapping import DECLINED, MISSING
from concordance.tables.names import natural_key, usual_spellings
from concordance.tables.slips import is_missing_code
from concordance.tables.values import Values
from concordance.text import listed, quoted
from concordance.vocabulary import read_term


def recognise(values: Values, question: Question, *, is_result: bool = False, may_grow: bool = False) -> Question:
    """`is_result` is for a diagnosis from a test, which may be pending. With `may_grow`, the question gains answers."""
    if not question.answers.are_categories:
        _recognise_by_kind(values, question.answers)
        return question
    if may_grow:
        doubt_shifted_scale(values, question.levels)
    added = [text for text in values.meanings.values() if not question.answers.accepts(text)]
    for text in values.open:
        if question.answers.accepts(text):
            continue
        code = diagnosis_code(question, text)
        if code is not None and (code >= 0 or is_result):
            values.meanings[text] = question.answers.text(code)
        elif other := level_for_others(question, text):
            values.meanings[text] = other
        elif may_grow and _is_another_answer(question, text, values):
            added.append(plain_number(text))
        elif _is_plainly_missing(question, text, values):
            values.meanings[text] = MISSING
        else:
            values.doubted[text] = _why(question, text)
    if question.answers.are_yes_or_no:
        _doubt_other_codings(values, question)
    if not (added and may_grow) or not question.answers.may_grow:
        return question
    new = sorted(set(usual_spellings(dict.fromkeys(added, 1)).values()), key=natural_key)
    values.cells.grid.notes.append(
        _("Answers to %(key)s that the labels lack: %(new)s.") % {"key": question.key, "new": listed(new)}
    )
    return replace(question, levels=(*question.levels, *new))


def _recognise_by_kind(values: Values, kind: Kind) -> None:
    together = kind.read_together(values.open)
    for text in values.open:
        found = together.get(text, text)
        if isinstance(found, Puzzle):
            values.doubted[text], values.suggested[text] = found.cause, found.answers
            continue
        try:
            kind.parse(found)
        except InputError as error:
            values.doubted[text] = str(error)
        else:
            values.meanings[text] = found


def doubt_shifted_scale(values: Values, levels: Collection[str]) -> None:
    """True answers of 0 and 1, beside raters' of 1 and 2, are rather another coding than a third answer."""
    scale = [value for level in levels if (value := number(level)) is not None]
    own = {text: value for text in values.uses if (value := number(text)) is not None and not is_missing_code(text)}
    if len(scale) < max(2, len(levels)) or len(set(own.values())) < 2:
        return
    low, high = min(own.values()), max(own.values())
    if (low - min(scale)) * (high - max(scale)) > 0:
        for text in filter(own.__contains__, values.open):
            # Beside the raters' own answers, a text has one meaning for both.
            if not values.inquiry.has_raters or own[text] not in scale:
                values.doubted[text] = _(
                    "The true answers to %(key)s run from %(low)s to %(high)s, and the raters' from "
                    "%(scale)s to %(other)s, so %(text)s may be coded otherwise."
                ) % {
                    "key": values.key,
                    "low": low,
                    "high": high,
                    "scale": min(scale),
                    "other": max(scale),
                    "text": quoted(text),
                }


def _why(question: Question, text: str) -> str:
    if not question.answers.are_yes_or_no:
        return _("%(text)s is not an answer to %(key)s, which takes %(levels)s.") % {
            "text": quoted(text),
            "key": question.key,
            "levels": listed(question.levels),
        }
    if takes_diagnoses(question) and any(map(str.isalpha, text)):
        return _("It is not clear whether %(text)s is %(key)s.") % {"text": quoted(text), "key": question.key}
    return _("%(text)s is not an answer to %(key)s, which takes 1 or 0 (or yes or no).") % {
        "text": quoted(text),
        "key": question.key,
    }


def _differs_from_every_level(question: Question, text: str) -> bool:
    term = read_term(text)
    levels = [read_term(level) for level in question.levels if not means_other(level)]
    return term is not None and all(level is not None and level.excludes(term) for level in levels)


def level_for_others(question: Question, text: str) -> str:
    others = [level for level in question.levels if means_other(level)]
    return (
        others[0] if len(others) == 1 and len(question.levels) > 1 and _differs_from_every_level(question, text) else ""
    )


def _is_another_answer(question: Question, text: str, values: Values) -> bool:
    """A true answer that no rater gave. A number with no answer in common would rather be another coding."""
    if not question.answers.may_grow:
        return False
    if number(text) is None:
        return _differs_from_every_level(question, text)
    shares_one = any(question.answers.accepts(other) and answer_key(other) not in NO_ANSWER for other in values.uses)
    return shares_one and not is_missing_code(text) and all(number(level) is not None for level in question.levels)


def _is_plainly_missing(question: Question, text: str, values: Values) -> bool:
    """Beside both 0 and 1, a negative number is neither."""
    value = number(text)
    return (
        question.answers.are_yes_or_no
        and value is not None
        and value < 0
        and {"0", "1"} <= set(map(answer_key, values.uses))
    )


def _doubt_other_codings(values: Values, question: Question) -> None:
    """Among 1 and 2, or on a scale, 1 need not mean yes. Among names of diseases, "no" need not deny this one."""
    bits = [text for text in values.open if answer_key(text) in BINARY_WORDS]
    others = [text for text in values.uses if number(text) is not None and answer_key(text) not in BINARY_WORDS]
    grades = [
        text for text in others if not is_missing_code(text) and values.meanings.get(text) not in (MISSING, DECLINED)
    ]
    if len(grades) > 1 or ("2" in map(answer_key, grades) and "0" not in map(answer_key, bits)):
        for text in bits:
            if answer_key(text) == "1":
                values.doubted[text] = _("Beside %(grades)s, %(text)s may not mean yes.") % {
                    "grades": listed(map(quoted, grades), 3),
                    "text": quoted(text),
                }
    names = [text for text in values.meanings if text not in values.given and known_diagnosis(text)]
    if sum(values.uses[text] for text in names) > sum(values.uses[text] for text in bits):
        for text in bits:
            values.doubted[text] = _("Among names of diagnoses, it is not clear what %(text)s says of %(key)s.") % {
                "text": quoted(text),
                "key": question.key,
            }
