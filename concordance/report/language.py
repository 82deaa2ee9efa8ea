"""The language of sentences. It is English until a site hands over its own translator."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from gettext import NullTranslations, translation
from pathlib import Path
from typing import Protocol

CATALOGUES = Path(__file__).parents[1] / "locale"
TERM_CONTEXT = "clinical term"


class Translator(Protocol):
    def gettext(self, message: str, /) -> str: ...

    def ngettext(self, singular: str, plural: str, number: int, /) -> str: ...

    def pgettext(self, context: str, message: str, /) -> str: ...


_translator: Translator = NullTranslations()
_english: Callable[[], AbstractContextManager[object]] = nullcontext


def use_translator(translator: Translator, english: Callable[[], AbstractContextManager[object]]) -> None:
    """From now on `translator` is asked for every message, so it can follow each reader's language.

    Within `english()` it must leave messages as they are.
    """
    global _translator, _english
    _translator, _english = translator, english


def use_catalogue(language: str) -> None:
    """Speak one `language` from now on. It is for a process that works for the site without Django, in one thread."""
    catalogue = translation("django", CATALOGUES, [language], fallback=True)

    @contextmanager
    def english() -> Iterator[None]:
        before = _translator
        use_translator(NullTranslations(), english)
        try:
            yield
        finally:
            use_translator(before, english)

    use_translator(catalogue, english)


@contextmanager
def in_english() -> Iterator[None]:
    """Returns a context for text that must not depend on the reader: JSON, exports, and whatever is stored."""
    with _english():
        yield


def gettext(message: str) -> str:
    """Returns the English `message` in the reader's language."""
    return _translator.gettext(message) if message else ""


def ngettext(singular: str, plural: str, number: int) -> str:
    """Returns `singular` or `plural`, whichever suits `number`, in the reader's language."""
    return _translator.ngettext(singular, plural, number)


def pgettext(context: str, message: str) -> str:
    """Returns a `message` that has several meanings, in the one that `context` names."""
    return _translator.pgettext(context, message)


def clinical_term(text: str) -> str:
    """Returns a shipped diagnosis, or a shipped protocol's wording, in the reader's language. Other `text` stays."""
    return pgettext(TERM_CONTEXT, text) if text and "\r" not in text else text


def in_every_language(term: str) -> set[str]:
    """Returns the ways that pages show a clinical `term`, whoever reads them. A table's header may use any."""
    return {term, *(catalogue.pgettext(TERM_CONTEXT, term) for catalogue in _catalogues())}


@cache
def _catalogues() -> list[NullTranslations]:
    return [translation("django", CATALOGUES, [path.parts[-3]]) for path in CATALOGUES.glob("*/LC_MESSAGES/django.mo")]


def joined(items: Iterable[str]) -> str:
    """Returns one or more `items` as `a, b and c`, in the reader's language."""
    *first, last = items
    return gettext("%(first)s and %(last)s") % {"first": ", ".join(first), "last": last} if first else last


def localised(number: str) -> str:
    """Returns a `number` that is written as in English with the reader's marks for thousands and decimals."""
    return number.translate(_marks(pgettext("how a number is written", "1,234.5")))


@cache
def _marks(sample: str) -> dict[int, int]:
    return str.maketrans(",.", sample[1] + sample[5])


def gettext_noop(message: str) -> str:
    """Returns `message` as it is, marked for extraction: it is stored in English, and translated when shown."""
    return message
