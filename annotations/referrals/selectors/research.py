"""Which cases a study may draw, and which studies hold one."""

from collections.abc import Iterable
from datetime import date

from django.db.models import Exists, OuterRef, QuerySet

from annotations.images.models import ImageFile
from annotations.referrals.models import (
    Biopsy,
    Photo,
    PhotoKind,
    Referral,
    Sample,
    SampledPhoto,
    State,
)
from annotations.referrals.selectors.lists import referred_between
from annotations.studies.models import Case, ErasedPicture, Picture, Study, WithdrawnPicture
from annotations.studies.models.cases import CaseQuerySet


def photos_for(study: Study) -> QuerySet[Photo]:
    """Dermoscopic photos that the study lacks, that were withdrawn nowhere, and that do not show who the patient is."""
    return Photo.objects.filter(
        ~Exists(Picture.objects.filter(study=study, file=OuterRef("file"))),
        ~Exists(SampledPhoto.objects.filter(sample__study=study, photo=OuterRef("pk"))),
        ~Exists(WithdrawnPicture.objects.filter(sha256=OuterRef("file__sha256"))),
        kind=PhotoKind.DERMOSCOPIC,
        set_aside_at=None,
        file__is_recognisable=False,
    )


def eligible_for(
    study: Study, first_day: date | None = None, last_day: date | None = None, *, biopsied_only: bool = False
) -> QuerySet[Referral]:
    """A case closed without a reply is left out: it may have been sent by mistake."""
    found = referred_between(first_day, last_day).exclude(state=State.CLOSED, answered_at=None)
    if biopsied_only:
        found = found.filter(Exists(Biopsy.objects.filter(referral=OuterRef("pk"))))
    return found.filter(Exists(photos_for(study).filter(referral=OuterRef("pk"))), consent=True)


def samples_drawn_for(slugs: Iterable[str]) -> QuerySet[Sample]:
    return Sample.objects.filter(study__slug__in=slugs).select_related("study", "drawn_by").order_by("-pk")


def study_images_of(referral: Referral, photo: Photo | None = None) -> CaseQuerySet:
    """Those drawn from the case, or from this `photo` of it."""
    drawn = photo.uses.all() if photo else SampledPhoto.objects.filter(photo__referral=referral)
    return Case.objects.filter(pk__in=drawn.values("image"))


def study_images_showing(referral: Referral) -> CaseQuerySet:
    """Also those that came by another case or an upload: consent is about the picture, however it got there."""
    files = ImageFile.objects.filter(pk__in=Photo.objects.filter(referral=referral).values("file"))
    erased = ErasedPicture.objects.filter(sha256__in=files.values("sha256"))
    showing = Picture.objects.filter(file__in=files)
    return Case.objects.filter(pk__in=[*showing.values_list("case", flat=True), *erased.values_list("case", flat=True)])
