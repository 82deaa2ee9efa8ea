"""The skin diagnoses that the product knows by name, and how they relate. The list is data/diagnoses.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import resources
from typing import Any

Words = frozenset[str]

_MAX_LETTERS = 200
_ANY_DIAGNOSIS_MAY_BE = ("pigmented", "ulcerated", "recurrent", "mixed")
_FILLERS = frozenset(("and", "cutaneous", "de", "nos", "of", "subtype", "tipo", "type", "variant", "y"))
# A hyphen only between words: "BCC-" may mean that it is not one.
_PLAIN_TEXT = re.compile(r"([\w\s,.:/()'’]|(?<=\w)-(?=\w)|(?<=\w )-(?= \w))*")


@dataclass(frozen=True)
class Diagnosis:
    """`qualifiers` may be added to a name without changing the diagnosis, as "nodular" is to BCC.

    `within` holds the keys of wider diagnoses that include this one. `borders` holds the keys of those that some
    dermatologists would count it as, and others not.
    """

    key: str
    name: str
    synonyms: tuple[str, ...] = ()
    qualifiers: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    borders: tuple[str, ...] = ()


@dataclass(frozen=True)
class Term:
    """A diagnosis as someone wrote it, with the qualifiers that narrow it."""

    diagnosis: Diagnosis
    qualifiers: Words

    def covers(self, other: "Term") -> bool:
        """Whether every case of the other is a case of this."""
        return other.diagnosis.key in _extent(self.diagnosis.key) and self.qualifiers <= other.qualifiers

    def excludes(self, other: "Term") -> bool:
        """Whether nobody would count a case of one as a case of the other."""
        mine, theirs = _extent(self.diagnosis.key), _extent(other.diagnosis.key)
        return not (mine & theirs or _bordered(self.diagnosis.key) & theirs or _bordered(other.diagnosis.key) & mine)


@cache
def diagnoses() -> Mapping[str, Diagnosis]:
    """Every diagnosis, by its key."""
    return {
        key: Diagnosis(key, entry.pop("name"), **{field: tuple(values) for field, values in entry.items()})
        for key, entry in _data("diagnoses").items()
    }


def plain_words(text: str) -> str:
    """The words of a text in lower case, without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f'’]", "", letters)))


@lru_cache(maxsize=4096)
def read_term(text: str) -> Term | None:
    """The term whose name and qualifiers account for every word of the text. A word or a mark to spare gives None."""
    if len(text) > _MAX_LETTERS or not _PLAIN_TEXT.fullmatch(unicodedata.normalize("NFC", text)):
        return None
    words = _words(text)
    for name, diagnosis in _names():
        if name <= words and words - name <= _words(" ".join(diagnosis.qualifiers + _ANY_DIAGNOSIS_MAY_BE)):
            return Term(diagnosis, words - name)
    return None


def mentions_diagnosis(text: str) -> bool:
    words = _words(text)
    return any(name <= words for name, _ in _names())


def _words(text: str) -> Words:
    return frozenset(" ".join(_spellings().get(word, word) for word in plain_words(text).split()).split()) - _FILLERS


def _data(name: str) -> dict[str, Any]:
    return tomllib.loads((resources.files("concordance") / f"data/{name}.toml").read_text(encoding="utf-8"))


@cache
def _spellings() -> Mapping[str, str]:
    return {form: standard for standard, forms in _data("spellings").items() for form in forms}


@cache
def _names() -> list[tuple[Words, Diagnosis]]:
    """Every name and synonym, the longest first."""
    names = [(_words(name), each) for each in diagnoses().values() for name in (each.name, *each.synonyms)]
    return sorted(names, key=lambda entry: -len(entry[0]))


@cache
def _extent(key: str) -> frozenset[str]:
    """The keys of a diagnosis and of all that lie within it."""
    return frozenset([key]).union(*(_extent(each.key) for each in diagnoses().values() if key in each.within))


@cache
def _bordered(key: str) -> frozenset[str]:
    """The keys of all that a diagnosis, or any within it, borders on."""
    return frozenset().union(*(_extent(other) for inner in _extent(key) for other in diagnoses()[inner].borders))
