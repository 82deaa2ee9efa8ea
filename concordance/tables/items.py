"""The items of a cell that lists several: `a;b`, `a, b`, or a list as JSON or Python writes it."""

import ast
import re

from concordance.protocol.spelling import NO_ANSWER, answer_key

_NOTHING = frozenset(("none", "nothing", "nil", "none of these", "none of the above", "ninguno", "ninguna", "[]"))
_MOST_LETTERS = 5_000
_RECORD = re.compile(r"""\[?\s*\{\s*["']""")


def says_nothing_is_present(text: str) -> bool:
    return answer_key(text) in _NOTHING


def items_of(text: str) -> list[str]:
    items = _literal_items(text) if text.startswith(("[", "{")) else None
    if items is None:
        # Beside a clearer separator, a comma belongs to an item.
        items = re.split(r"[;|\n]" if re.search(r"[;|\n]", text) else r",|\s\+\s", text)
    items = [" ".join(item.split()) for item in items]
    return [item for item in items if answer_key(item) not in NO_ANSWER and not says_nothing_is_present(item)]


def is_structured(text: str) -> bool:
    """Whether a cell holds records, such as the boxes that were drawn, and no mere list."""
    return bool(_RECORD.match(text)) and _literal_items(text) is None


def unwrapped(text: str) -> str:
    """A tool's record of one value, as `[{"rating": 4}]`, as that value. Any other text stays as it is."""
    value = _literal(text) if is_structured(text) else None
    while isinstance(value, list | dict) and len(value) == 1:
        (value,) = value.values() if isinstance(value, dict) else value
    return str(value).strip() if isinstance(value, str | int | float) else text


def _literal(text: str) -> object:
    try:
        return ast.literal_eval(text) if len(text) <= _MOST_LETTERS else None
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def _literal_items(text: str) -> list[str] | None:
    value = _literal(text)
    value = value.get("choices") if isinstance(value, dict) else value
    if isinstance(value, list) and all(isinstance(item, str | int) for item in value):
        return list(map(str, value))
    return None
