"""Recognise an erased image's name, or its patient's, without keeping it."""

import hmac
import re
from collections.abc import Callable, Collection, Iterable

from annotations.database import batches
from annotations.studies.erasure.mentions import Mentions
from annotations.studies.models import Case, LeftNames, NameKey, Study, WithdrawnName
from concordance.tables.image_names import endings, folded_path, uploaded_as

IMAGE, PATIENT = "image", "patient"
ENDING = "ending"  # of a path: `1` may mean an erased `a/1`, though `b/1` does not
MOST_WORDS = 8  # of a name that is looked for in a sentence


def _digest(secret: str, field: str, name: str) -> str:
    return hmac.new(secret.encode(), f"{field}:{name.casefold()}".encode(errors="replace"), "sha256").hexdigest()


def remember(study: Study, *, images: Collection[str], patients: Iterable[str]) -> None:
    secret = NameKey.objects.get_or_create(study=study)[0].secret
    paths = set(map(folded_path, images))
    shorter = {ending for path in paths for ending in (*endings(path), uploaded_as(path))}
    names = {IMAGE: paths.union(images), ENDING: shorter, PATIENT: patients}
    rows = [
        WithdrawnName(study=study, digest=_digest(secret, field, name))
        for field, values in names.items()
        for name in values
        if name
    ]
    WithdrawnName.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)


def leave_to_successor(study: Study) -> None:
    """Before a study is deleted. One that is set up again will be given the same old tables."""
    if digests := list(WithdrawnName.objects.filter(study=study).values_list("digest", flat=True)):
        LeftNames.objects.create(slug=study.slug, secret=NameKey.objects.get(study=study).secret, digests=digests)


def inherit(study: Study) -> None:
    """When a study is created."""
    if left := LeftNames.objects.filter(slug=study.slug).first():
        NameKey.objects.create(study=study, secret=left.secret)
        rows = [WithdrawnName(study=study, digest=digest) for digest in left.digests]
        WithdrawnName.objects.bulk_create(rows, batch_size=500)
        left.delete()


class Recogniser:
    """A study's withdrawn names, as they stand now. False if there are none."""

    def __init__(self, study: Study) -> None:
        self._known = set(WithdrawnName.objects.filter(study=study).values_list("digest", flat=True))
        self._secret = NameKey.objects.get(study=study).secret if self._known else ""

    def __bool__(self) -> bool:
        return bool(self._known)

    def _has(self, field: str, name: str) -> bool:
        return _digest(self._secret, field, name) in self._known

    def is_patient(self, name: str) -> bool:
        return self._has(PATIENT, name)

    def is_image(self, name: str) -> bool:
        """Whether this is an erased image's name, or the end of its path."""
        path = folded_path(name)
        return self._has(IMAGE, name) or self._has(IMAGE, path) or self._has(ENDING, path)

    def may_be_image(self, name: str) -> bool:
        """Also a longer path that ends in its name: whatever would have matched the image."""
        path = folded_path(name)
        if (original := uploaded_as(path)) and self.is_image(original):
            return True
        shorter = {*endings(path), *endings(name.replace("\\", "/"))}  # earlier digests kept their accents
        return self.is_image(name) or any(self._has(IMAGE, ending) for ending in shorter)


def _withdrawn(study: Study, test: Callable[[Recogniser, str], bool], column: str, names: Iterable[str]) -> set[str]:
    recogniser = Recogniser(study)
    found = {name for name in names if test(recogniser, name)} if recogniser else set()
    images = Case.objects.present().filter(study=study)
    for batch in batches(list(found), 2000):  # the study may hold another that differs only in case
        found.difference_update(images.filter(**{f"{column}__in": batch}).values_list(column, flat=True))
    return found


def withdrawn_names(study: Study, names: Iterable[str]) -> set[str]:
    """Those of these image keys that name an erased image, whatever their path, case and accents."""
    return _withdrawn(study, Recogniser.may_be_image, "name", names)


def withdrawn_patients(study: Study, patients: Collection[str]) -> set[str]:
    """Those whose last image in the study was erased."""
    return _withdrawn(study, Recogniser.is_patient, "patient", patients)


def without_withdrawn_names(study: Study, text: str) -> str:
    """For a sentence that is to be stored and may quote an old table or file, as a job's title or error does."""
    return withdrawn_mentions(study, [text]).blanked(text)


def withdrawn_mentions(study: Study, texts: Iterable[str]) -> Mentions:
    """What blanks the withdrawn names that these texts quote."""
    if not WithdrawnName.objects.filter(study=study).exists():
        return Mentions(())
    phrases = {phrase for text in set(texts) for phrase in _phrases(text)}
    images = _withdrawn(study, Recogniser.is_image, "name", phrases)
    return Mentions(images | withdrawn_patients(study, phrases))


def _phrases(text: str) -> set[str]:
    words = list(re.finditer(r"[^\W_]+", text))
    return {
        text[first.start() : last.end() + closing]
        for at, first in enumerate(words)
        for last in words[at : at + MOST_WORDS]
        for closing in (0, 1)  # as in "Smith (2)"
    }
