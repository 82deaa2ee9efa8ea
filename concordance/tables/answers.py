"""One answer, between the ways that people spell it and its code."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache

from concordance.errors import InputError
from concordance.labels import CANNOT_ASSESS, UNANSWERED
from concordance.protocol import Question
from concordance.tables.names import folded, listed, quoted

# Excel writes TRUE and FALSE in the language that it is set to.
BINARY_WORDS = {
    **dict.fromkeys(("0", "no", "n", "false", "absent", "negative", "falso", "falsch", "faux", "ausente"), 0),
    **dict.fromkeys(("1", "yes", "y", "true", "present", "positive", "verdadero", "wahr", "vrai", "presente"), 1),
    **dict.fromkeys(("sí", "si", "checked"), 1),
    "unchecked": 0,
}
MISSING_WORDS = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "null"))
NO_ANSWER = {**dict.fromkeys(MISSING_WORDS, UNANSWERED), "?": CANNOT_ASSESS, "cannot assess": CANNOT_ASSESS}

_NUMBER = re.compile(r"[+-]?([0-9]{1,30}([.,][0-9]{0,30})?|[.,][0-9]{1,30})([eE][+-]?[0-9]{1,3})?")


def number(text: str) -> Decimal | None:
    """The number that a cell holds, with a decimal point or comma."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def plain_number(text: str) -> str:
    """`2.0` as `2`: pandas writes whole numbers so in a column that has blanks."""
    value = None if text.lstrip("+-").isdigit() else number(text)
    return str(int(value)) if value is not None and abs(value) < 10**9 and value == int(value) else text


def answer_key(text: str) -> str:
    """An answer as it is compared: `Nevus` is `nevus`, and `2.0` is `2`."""
    return plain_number(folded(text))


def is_yes_or_no(values: Iterable[str]) -> bool:
    return all(answer_key(text) in BINARY_WORDS or answer_key(text) in NO_ANSWER for text in values)


@lru_cache(maxsize=1024)
def _spellings(question: Question) -> Mapping[str, int]:
    if question.kind == "binary":
        return {**NO_ANSWER, **BINARY_WORDS}
    codes = dict(NO_ANSWER)
    keys = [answer_key(level) for level in question.levels]
    for code, key in enumerate(keys):
        if key in BINARY_WORDS and not any(map(str.isdigit, keys)):  # yes, no and maybe, typed as TRUE, FALSE and maybe
            codes |= {word: code for word, bit in BINARY_WORDS.items() if bit == BINARY_WORDS[key] and word.isalpha()}
    return codes | {key: code for code, key in enumerate(keys)}


def is_answer(question: Question, text: str) -> bool:
    return answer_key(text) in _spellings(question)


def parse_answer(question: Question, value: object) -> int:
    """Read one answer, from JSON or a table.

    Args:
        question: What was asked.
        value: A number is an answer as the protocol spells it, never the position of one.

    Returns:
        Its code. None and `?` are CANNOT_ASSESS, and blank text is UNANSWERED.

    Raises:
        InputError: It is no answer to this question.
    """
    if value is None:
        return CANNOT_ASSESS
    text = str(value).strip()
    if text in question.levels:
        return question.levels.index(text)
    code = _spellings(question).get(answer_key(text))
    if code is None:
        choices = "1 or 0 (or yes or no)" if question.kind == "binary" else f"one of {listed(question.levels)}"
        raise InputError(
            f'{quoted(text)} is not an answer to {question.key}. Give {choices}, or ? for "cannot assess".'
        )
    return code


def answer_text(question: Question, code: int) -> str:
    """An answer as a table shows it.

    Args:
        question: What was asked.
        code: A cell of an array of answers.

    Returns:
        The answer, `?` for "cannot assess", or blank for unanswered.
    """
    if code < 0:
        return "?" if code == CANNOT_ASSESS else ""
    return question.levels[code]
