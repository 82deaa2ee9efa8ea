"""A referral's photos: storing them, correcting their kind, and setting one aside."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.core.files import File
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Conflict, Unavailable
from annotations.images.models import ImageFile
from annotations.images.services import store_image
from annotations.referrals import selectors, triage
from annotations.referrals.models import News, Photo, PhotoKind, Referral, Step
from annotations.referrals.services import cases, informing, research
from annotations.referrals.services.notifications import notify
from annotations.referrals.typed import check_fields, written
from concordance.errors import InputError
from concordance.pictures.limits import check_file_size

MAX_PHOTOS = 40

Stored = list[tuple[ImageFile, str]]  # each picture, with its kind


class NewPhoto(NamedTuple):
    name: str
    read: Callable[[], bytes]
    kind: str = PhotoKind.UNSPECIFIED

    @classmethod
    def of(cls, file: File, kind: str) -> "NewPhoto":
        def read() -> bytes:
            check_file_size(file.size)
            return file.read()

        return cls(file.name or "", read, kind)


def store(photos: Sequence[NewPhoto], room: int) -> tuple[Stored, list[dict[str, str]]]:
    if len(photos) > max(room, 0):
        raise InputError(_("A case holds at most %d photos.") % MAX_PHOTOS)
    for photo in photos:
        check_fields(Photo(kind=photo.kind), "kind")
    stored, rejected = [], []
    for photo in photos:
        try:
            stored.append((store_image(photo.read()), photo.kind))
        except Unavailable:
            raise
        except InputError as error:
            rejected.append({"name": photo.name, "reason": str(error)})
    return stored, rejected


def attach(referral: Referral, stored: Stored) -> int:
    """Returns how many were new to the case. One that was set aside is used again, as its sender now says."""
    if stored:
        triage.request_suggestion(referral)
    added = 0
    for file, kind in stored:
        restored = referral.photos.filter(file=file).exclude(set_aside_at=None)
        added += restored.update(set_aside_at=None, set_aside_reason="", kind=kind)
        added += referral.photos.get_or_create(file=file, defaults={"kind": kind})[1]
    return added


def set_photo_kind(*, photo: Photo, actor: User, kind: str) -> None:
    """The kind decides whether a photo may enter a study, so a wrong one must be correctable."""
    check_fields(Photo(kind=kind), "kind")
    with cases.changing(photo.referral):
        photo.refresh_from_db(fields=["kind"])
        if kind == photo.kind:
            return
        if photo.uses.filter(image__withdrawn_at=None).exists():
            raise Conflict(_("This photo is in a study. Ask the study's manager to erase it there first."))
        change = cases.in_record(PhotoKind(photo.kind), PhotoKind(kind))
        photo.kind = kind
        photo.save()
        triage.request_suggestion(photo.referral)
        cases.record(photo.referral, Step.PHOTO_KIND, actor, detail=change)


def describe_rejections(rejected: list[dict[str, str]]) -> str:
    return " ".join(_("%(name)s was not accepted. %(reason)s") % rejection for rejection in rejected)


def set_photo_aside(*, photo: Photo, actor: User, reason: str) -> None:
    """The referrer retracts it, or a reviewer rejects it. It is erased from the studies that drew it."""
    referral = photo.referral
    retracts = actor.pk == referral.referrer_id
    if not retracts:
        selectors.require_reviewer(actor)
    reason = written(reason, if_blank=_("Say what is wrong with the photo."))
    with cases.changing(referral):
        photo.refresh_from_db(fields=["kind", "set_aside_at"])
        if photo.set_aside_at:
            return
        photo.set_aside_at, photo.set_aside_reason = timezone.now(), reason
        photo.save()
        step = Step.PHOTO_RETRACTED if retracts else Step.PHOTO_REJECTED
        cases.record(referral, step, actor, detail=cases.in_record(PhotoKind(photo.kind)), text=reason)
        research.leave_studies(referral, photo)
        if not retracts:
            notify([referral.referrer, referral.reviewer], referral, News.PHOTO_REJECTED, actor=actor)
        informing.pass_on(referral, actor)
