"""The skin diagnoses that the product knows by name, and how they relate. The list is data/diagnoses.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache
from importlib import resources
from typing import Any

from concordance.report.language import clinical_term

Words = frozenset[str]

MAX_LETTERS = 200
_ANY_DIAGNOSIS_MAY_BE = ("pigmented", "ulcerated", "recurrent", "mixed")
_FILLERS = frozenset(("and", "cutaneous", "de", "nos", "of", "subtype", "tipo", "type", "variant", "y"))
# A hyphen only between words: "BCC-" may mean that it is not one.
_PLAIN_TEXT = re.compile(r"([\w\s,.:/()'’]|(?<=\w)-(?=\w)|(?<=\w )-(?= \w))*")


class DiagnosisClass(StrEnum):
    """Infections and other rashes count as inflammatory."""

    MALIGNANT = "malignant"
    PREMALIGNANT = "premalignant"
    BENIGN = "benign"
    INFLAMMATORY = "inflammatory"
    UNCERTAIN = "uncertain"


@dataclass(frozen=True)
class Diagnosis:
    """`code` is from ICD-10-CM. An `urgent` diagnosis is, or may be, a cancer that cannot wait.

    `qualifiers` may be added to a name without changing the diagnosis, as "nodular" is to BCC.

    `within` holds the keys of wider diagnoses that include this one. `borders` holds the keys of those that some
    dermatologists would count it as, and others not.
    """

    key: str
    name: str
    code: str
    diagnosis_class: str
    urgent: bool = False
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
        return other.diagnosis.key in vocabulary().extent(self.diagnosis.key) and self.qualifiers <= other.qualifiers

    def excludes(self, other: "Term") -> bool:
        """Whether nobody would count a case of one as a case of the other."""
        known, keys = vocabulary(), (self.diagnosis.key, other.diagnosis.key)
        (mine, theirs), (near_mine, near_theirs) = map(known.extent, keys), map(known.bordered, keys)
        return not (mine & theirs or near_mine & theirs or near_theirs & mine)


class Vocabulary:
    """A list of diagnoses: the shipped one, or a site's edit of it."""

    def __init__(self, diagnoses: Iterable[Diagnosis]) -> None:
        self.diagnoses = {diagnosis.key: diagnosis for diagnosis in diagnoses}
        names = [(words_of(name), each) for each in self.diagnoses.values() for name in (each.name, *each.synonyms)]
        self.names = sorted(names, key=lambda entry: -len(entry[0]))  # the longest is tried first
        self.read_term = lru_cache(maxsize=4096)(self._read_term)
        self.extent = cache(self._extent)
        self.bordered = cache(self._bordered)

    def _read_term(self, text: str) -> Term | None:
        if len(text) > MAX_LETTERS or not _PLAIN_TEXT.fullmatch(unicodedata.normalize("NFC", text)):
            return None
        words = words_of(text)
        for name, diagnosis in self.names:
            if name <= words and words - name <= words_of(" ".join(diagnosis.qualifiers + _ANY_DIAGNOSIS_MAY_BE)):
                return Term(diagnosis, words - name)
        return None

    def _extent(self, key: str) -> frozenset[str]:
        """The keys of a diagnosis and of all that lie within it."""
        return frozenset([key]).union(*(self.extent(d.key) for d in self.diagnoses.values() if key in d.within))

    def _bordered(self, key: str) -> frozenset[str]:
        """The keys of all that a diagnosis, or any within it, borders on."""
        others = (other for inner in self.extent(key) for other in self.diagnoses[inner].borders)
        return frozenset().union(*map(self.extent, others))

    def widest(self, diagnosis: Diagnosis) -> Diagnosis:
        """Melanoma, for lentigo maligna melanoma."""
        return self.widest(self.diagnoses[diagnosis.within[0]]) if diagnosis.within else diagnosis


_in_use: ContextVar[Vocabulary | None] = ContextVar("vocabulary", default=None)


@cache
def shipped_vocabulary() -> Vocabulary:
    return Vocabulary(
        Diagnosis(
            key,
            diagnosis_class=entry.pop("class"),
            **{field: tuple(value) if isinstance(value, list) else value for field, value in entry.items()},  # type: ignore[arg-type]
        )
        for key, entry in _data("diagnoses").items()
    )


def vocabulary() -> Vocabulary:
    """The shipped one, except inside `using`."""
    return _in_use.get() or shipped_vocabulary()


@contextmanager
def using(chosen: Vocabulary) -> Iterator[None]:
    token = _in_use.set(chosen)
    try:
        yield
    finally:
        _in_use.reset(token)


def plain_words(text: str) -> str:
    """The words of a text in lower case, without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f'’]", "", letters)))


def read_term(text: str) -> Term | None:
    """The term whose name and qualifiers account for every word of the text. A word or a mark to spare gives None."""
    return vocabulary().read_term(text)


def name_for_reader(name: str, key: str) -> str:
    """The `name` of the diagnosis `key` in the reader's language, if the list in use reads that back as the same."""
    translated = clinical_term(name)
    term = read_term(translated)
    return translated if term and term.diagnosis.key == key else name


def mentions_diagnosis(text: str) -> bool:
    words = words_of(text)
    return any(name <= words for name, _ in vocabulary().names)


def words_of(text: str) -> Words:
    """In their standard spellings, less those that say nothing."""
    return frozenset(" ".join(spellings().get(word, word) for word in plain_words(text).split()).split()) - _FILLERS


@cache
def spellings() -> Mapping[str, str]:
    """The standard spelling of each word that has another."""
    return {form: standard for standard, forms in _data("spellings").items() for form in forms}


def _data(name: str) -> dict[str, Any]:
    return tomllib.loads((resources.files("concordance") / f"data/{name}.toml").read_text(encoding="utf-8"))
