"""How text is compared, and quoted in messages."""

import unicodedata
from collections.abc import Iterable

from concordance.report.language import gettext as _
from concordance.report.language import localised, ngettext


def folded(text: str) -> str:
    """Text as it is compared: without regard to case, Unicode form, runs of spaces or a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def uncapitalised(text: str) -> str:
    return text[0].lower() + text[1:]


def quoted(text: str) -> str:
    shown = "".join(letter if letter.isprintable() else "\ufffd" for letter in " ".join(text[:200].split()))
    return f'"{shown}"' if len(shown) <= 60 else f'"{shown[:57]}..."'


def listed(names: Iterable[str], most: int = 12) -> str:
    every = [name if len(name) <= 60 else f"{name[:57]}..." for name in names]
    shown, more = ", ".join(every[:most]), len(every) - most
    return _("%(names)s and %(count)s more") % {"names": shown, "count": thousands(more)} if more > 0 else shown


def thousands(number: float) -> str:
    return localised(f"{number:,}")


def counted(count: float, noun: str) -> str:
    """`noun` is a literal whose plural adds an s. scripts/translations.py makes a message of each."""
    one, many = f"%s {noun}", f"%s {noun}s"
    return ngettext(one, many, 1 if count == 1 else 2) % thousands(count)
