"""The items of a cell that lists several: `a;b`, `a, b`, or a list as JSON or Python writes it."""

import ast
import re

from concordance.tables.answers import NO_ANSWER, answer_key

_NOTHING = frozenset(("none", "nothing", "nil", "none of these", "none of the above", "ninguno", "ninguna", "[]"))
_MOST_LETTERS = 5_000


def says_nothing_is_present(text: str) -> bool:
    return answer_key(text) in _NOTHING


def items_of(text: str) -> list[str]:
    items = _literal_items(text) if text.startswith(("[", "{")) else None
    if items is None:
        # Beside a clearer separator, a comma belongs to an item.
        items = re.split(r"[;|\n]" if re.search(r"[;|\n]", text) else r",|\s\+\s", text)
    items = [" ".join(item.split()) for item in items]
    return [item for item in items if answer_key(item) not in NO_ANSWER and not says_nothing_is_present(item)]


def _literal_items(text: str) -> list[str] | None:
    try:
        value = ast.literal_eval(text) if len(text) <= _MOST_LETTERS else None
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
    value = value.get("choices") if isinstance(value, dict) else value
    if isinstance(value, list) and all(isinstance(item, str | int) for item in value):
        return list(map(str, value))
    return None
