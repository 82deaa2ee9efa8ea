"""The language of sentences. It is English until a site hands over its own translator."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from gettext import NullTranslations
from typing import Protocol


class Translator(Protocol):
    def gettext(self, message: str, /) -> str: ...

    def ngettext(self, singular: str, plural: str, number: int, /) -> str: ...


_ENGLISH: Translator = NullTranslations()
_site: Translator = _ENGLISH
_only_english = ContextVar("only_english", default=False)


def use_translator(translator: Translator) -> None:
    """From now on `translator` is asked for every message, so it can follow each reader's language."""
    global _site
    _site = translator


@contextmanager
def in_english() -> Iterator[None]:
    """Returns a context for text that must not depend on the reader: JSON, and the files of a release."""
    token = _only_english.set(True)
    try:
        yield
    finally:
        _only_english.reset(token)


def gettext(message: str) -> str:
    """Returns the English `message` in the reader's language."""
    return (_ENGLISH if _only_english.get() else _site).gettext(message)


def ngettext(singular: str, plural: str, number: int) -> str:
    """Returns `singular` or `plural`, whichever suits `number`, in the reader's language."""
    return (_ENGLISH if _only_english.get() else _site).ngettext(singular, plural, number)


def joined(items: Iterable[str]) -> str:
    """Returns one or more `items` as `a, b and c`, in the reader's language."""
    *first, last = items
    return gettext("%(first)s and %(last)s") % {"first": ", ".join(first), "last": last} if first else last


def gettext_noop(message: str) -> str:
    """Returns `message` as it is, marked for extraction: it is stored in English, and translated when shown."""
    return message
