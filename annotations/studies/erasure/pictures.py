"""Recognise a withdrawn picture, in any form. Consent is about the picture, so this spans all studies."""

from collections.abc import Collection, Iterable

from django.db.models import QuerySet

from annotations.database import batches, take_lock
from annotations.images.models import ImageFile
from annotations.images.services import fill_fingerprints
from annotations.studies.models import HeldPicture, Hold, WithdrawnPicture
from annotations.studies.models.cases import CaseQuerySet

CONSENT_LOCK = 10


def lock_consent(*, shared: bool = False) -> None:
    """A withdrawal takes it alone. What adds a picture to a study shares it, and so is either seen or refused.

    Take it after a referral's row and before any study's lock.
    """
    take_lock(CONSENT_LOCK, 0, shared=shared)


def held_files(holds: QuerySet[Hold]) -> QuerySet[ImageFile]:
    return ImageFile.objects.filter(pk__in=HeldPicture.objects.filter(hold__in=holds).values("file"))


def files_of(cases: CaseQuerySet) -> list[ImageFile]:
    """Of every picture that they have, held or not."""
    return list({*cases.files(), *held_files(Hold.objects.filter(image__in=cases))})


class WithdrawnPictures:
    """As they stand now."""

    def __init__(self) -> None:
        known = dict(WithdrawnPicture.objects.values_list("sha256", "fingerprint"))
        self._digests = set(known)
        self._fingerprints = [bytes(fingerprint) for fingerprint in known.values() if fingerprint]

    def include(self, sha256: str, fingerprint: bytes | memoryview | None) -> bool:
        return sha256 in self._digests or self._look_like(fingerprint)

    def resemble(self, sha256: str, fingerprint: bytes | memoryview | None) -> bool:
        """Whether it is a copy that has not been noticed before."""
        return sha256 not in self._digests and self._look_like(fingerprint)

    def _look_like(self, fingerprint: bytes | memoryview | None) -> bool:
        from concordance.pictures.fingerprints import copies_of  # the decoders are slow to import

        return bool(fingerprint and self._fingerprints and len(copies_of(bytes(fingerprint), self._fingerprints)))


def remember(pictures: Collection[ImageFile]) -> list[ImageFile]:
    """Returns them with every stored copy."""
    from concordance.pictures.fingerprints import copies_of

    fill_fingerprints(pictures)
    for file in pictures:
        WithdrawnPicture.objects.update_or_create(sha256=file.sha256, defaults={"fingerprint": file.fingerprint})
    found = {file.pk for file in pictures}
    if sought := [bytes(file.fingerprint) for file in pictures if file.fingerprint]:
        stored = ImageFile.objects.exclude(fingerprint=None).exclude(fingerprint=b"").values_list("pk", "fingerprint")
        for batch in batches(stored.iterator(chunk_size=5000), 5000):
            others = [bytes(fingerprint or b"") for _, fingerprint in batch]
            found.update(batch[at][0] for one in sought for at in copies_of(one, others))
    copies = list(ImageFile.objects.filter(pk__in=found))
    remember_copies(file.sha256 for file in copies)
    return copies


def remember_copies(digests: Iterable[str]) -> None:
    """By SHA-256 alone, which is what a query for the clinic's eligible photos can see."""
    rows = [WithdrawnPicture(sha256=digest) for digest in digests]
    WithdrawnPicture.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)
