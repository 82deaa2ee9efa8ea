"""How text is compared, and quoted in messages."""

import unicodedata
from collections.abc import Iterable


def folded(text: str) -> str:
    """Text as it is compared: without regard to case, Unicode form, runs of spaces or a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def quoted(text: str) -> str:
    shown = "".join(letter if letter.isprintable() else "\ufffd" for letter in " ".join(text[:200].split()))
    return f'"{shown}"' if len(shown) <= 60 else f'"{shown[:57]}..."'


def listed(names: Iterable[str], most: int = 12) -> str:
    every = [name if len(name) <= 60 else f"{name[:57]}..." for name in names]
    return ", ".join(every[:most]) + (f" and {len(every) - most:,} more" if len(every) > most else "")


def counted(count: float, noun: str) -> str:
    """For text that is always in English. What follows the reader's language uses `ngettext`."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
