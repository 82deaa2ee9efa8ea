"""The ways that people spell yes, no, a number and no answer."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from concordance.protocol.codes import CANNOT_ASSESS, UNANSWERED
from concordance.text import folded

# Excel writes TRUE and FALSE in the language that it is set to.
BINARY_WORDS = {
    **dict.fromkeys(("0", "no", "n", "false", "absent", "negative", "falso", "falsch", "faux", "ausente"), 0),
    **dict.fromkeys(("1", "yes", "y", "true", "present", "positive", "verdadero", "wahr", "vrai", "presente"), 1),
    **dict.fromkeys(("sí", "si", "checked"), 1),
    "unchecked": 0,
}
MISSING_WORDS = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "null"))
NO_ANSWER = {
    **dict.fromkeys(MISSING_WORDS, UNANSWERED),
    **dict.fromkeys(("?", "cannot assess", "no valorable"), CANNOT_ASSESS),
}

ONE_MARK_THEN_THREE_DIGITS = r"[+-]?[1-9][0-9]{0,2}%s[0-9]{3}"
_NUMBER = re.compile(r"[+-]?([0-9]{1,30}([.,][0-9]{0,30})?|[.,][0-9]{1,30})([eE][+-]?[0-9]{1,3})?")


def _in_plain_signs(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def number(text: str) -> Decimal | None:
    """The number that a cell holds, with a decimal point or comma."""
    text = _in_plain_signs(text)
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def if_thousands(text: str) -> int | None:
    """The whole number that a text such as 1,250 may mean, if its one comma could set off thousands."""
    text = _in_plain_signs(text)
    return int(text.replace(",", "")) if re.fullmatch(ONE_MARK_THEN_THREE_DIGITS % ",", text) else None


def plain_number(text: str) -> str:
    """`2.0` as `2`: pandas writes whole numbers so in a column that has blanks."""
    value = None if text.lstrip("+-").isdigit() else number(text)
    return str(int(value)) if value is not None and abs(value) < 10**9 and value == int(value) else text


def answer_key(text: str) -> str:
    """An answer as it is compared: `Nevus` is `nevus`, and `2.0` is `2`."""
    return plain_number(folded(text))


def is_yes_or_no(values: Iterable[str]) -> bool:
    return all(answer_key(text) in BINARY_WORDS or answer_key(text) in NO_ANSWER for text in values)
