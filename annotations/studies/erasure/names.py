"""Recognise an erased image's name, or its patient's, without keeping it."""

import hmac
import re
from collections.abc import Callable, Collection, Iterable

from annotations.database import batches
from annotations.studies.erasure.mentions import Mentions
from annotations.studies.models import NameKey, Study, StudyImage, WithdrawnName

IMAGE, PATIENT = "image", "patient"
MOST_WORDS = 8  # of a name that is looked for in a sentence


def _digest(secret: str, field: str, name: str) -> str:
    return hmac.new(secret.encode(), f"{field}:{name.casefold()}".encode(errors="replace"), "sha256").hexdigest()


def remember(study: Study, *, images: Iterable[str], patients: Iterable[str]) -> None:
    secret = NameKey.objects.get_or_create(study=study)[0].secret
    digests = [_digest(secret, IMAGE, name) for name in images] + [_digest(secret, PATIENT, name) for name in patients]
    rows = [WithdrawnName(study=study, digest=digest) for digest in digests]
    WithdrawnName.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)


def _recogniser(study: Study, field: str) -> Callable[[str], bool]:
    known = set(WithdrawnName.objects.filter(study=study).values_list("digest", flat=True))
    secret = NameKey.objects.get(study=study).secret if known else ""
    return lambda name: bool(known) and _digest(secret, field, name) in known


def _withdrawn(study: Study, field: str, column: str, names: Iterable[str]) -> set[str]:
    found = set(filter(_recogniser(study, field), names))
    images = StudyImage.objects.present().filter(study=study)
    for batch in batches(list(found), 2000):  # the study may hold another that differs only in case
        found.difference_update(images.filter(**{f"{column}__in": batch}).values_list(column, flat=True))
    return found


def withdrawn_names(study: Study, names: Iterable[str]) -> set[str]:
    """Those of these image keys that name an erased image."""
    return _withdrawn(study, IMAGE, "name", names)


def withdrawn_patients(study: Study, patients: Collection[str]) -> set[str]:
    """Those whose last image in the study was erased."""
    return _withdrawn(study, PATIENT, "patient", patients)


def without_withdrawn_names(study: Study, text: str) -> str:
    """For a sentence that is to be stored and may quote an old table or file, as a job's title or error does."""
    words = list(re.finditer(r"[^\W_]+", text))
    phrases = {
        text[first.start() : last.end() + closing]
        for at, first in enumerate(words)
        for last in words[at : at + MOST_WORDS]
        for closing in (0, 1)  # as in "Smith (2)"
    }
    return Mentions(withdrawn_names(study, phrases) | withdrawn_patients(study, phrases)).blanked(text)
