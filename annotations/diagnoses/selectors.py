from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

from django.http import Http404

from annotations.diagnoses.models import CLASS_LABELS, Entry
from concordance.report.language import clinical_term
from concordance.vocabulary import Diagnosis, Vocabulary, shipped_vocabulary, using


@dataclass(frozen=True)
class Listed:
    """A diagnosis as pages and the API show it."""

    key: str
    name: str
    synonyms: list[str]
    code: str
    diagnosis_class: str
    urgent: bool
    within: str
    retired: bool
    shipped: bool

    @property
    def title(self) -> str:
        return clinical_term(self.name)

    @property
    def class_label(self) -> str:
        return str(CLASS_LABELS[self.diagnosis_class])


def site_vocabulary() -> Vocabulary:
    return _with_edits(tuple(map(as_diagnosis, Entry.objects.order_by("pk"))))


@contextmanager
def using_site_list() -> Iterator[None]:
    """Inside it, `concordance` reads diagnoses by this site's list."""
    with using(site_vocabulary()):
        yield


def listed(*, by_name: bool = True) -> list[Listed]:
    retired, shipped = set(Entry.objects.filter(retired=True).values_list("key", flat=True)), shipped_vocabulary()
    found = (
        Listed(
            each.key,
            each.name,
            list(each.synonyms),
            each.code,
            each.diagnosis_class,
            each.urgent,
            within=next(iter(each.within), ""),
            retired=each.key in retired,
            shipped=each.key in shipped.diagnoses,
        )
        for each in site_vocabulary().diagnoses.values()
    )
    return sorted(found, key=lambda each: each.name.casefold()) if by_name else list(found)


def listed_as(key: str) -> Listed:
    for each in listed():
        if each.key == key:
            return each
    raise Http404


def as_diagnosis(entry: Entry) -> Diagnosis:
    """A shipped one keeps its relations to others, and answers to its shipped name, by which protocols ask for it."""
    own = Diagnosis(
        entry.key,
        entry.name,
        entry.code,
        entry.diagnosis_class,
        entry.urgent,
        synonyms=tuple(entry.synonyms),
        within=(entry.within,) if entry.within else (),
        borders=tuple(entry.borders),
    )
    if shipped := shipped_vocabulary().diagnoses.get(entry.key):
        synonyms = tuple(name for name in dict.fromkeys((*own.synonyms, shipped.name)) if name != own.name)
        return replace(
            own, synonyms=synonyms, qualifiers=shipped.qualifiers, within=shipped.within, borders=shipped.borders
        )
    return own


@lru_cache(maxsize=4)
def _with_edits(edits: tuple[Diagnosis, ...]) -> Vocabulary:
    return Vocabulary([*shipped_vocabulary().diagnoses.values(), *edits]) if edits else shipped_vocabulary()
