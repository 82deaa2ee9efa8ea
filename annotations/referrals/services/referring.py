"""Send a referral, and add to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from django.core.files import File
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Conflict, Unavailable
from annotations.images.models import ImageFile
from annotations.images.services import store_image
from annotations.referrals import selectors, triage
from annotations.referrals.models import News, Photo, PhotoKind, Priority, Referral, State, Step
from annotations.referrals.services import cases, replies, worklist
from annotations.referrals.services.notifications import notify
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


@dataclass(frozen=True)
class Receipt:
    referral: Referral
    rejected: list[dict[str, str]] = field(default_factory=list)


def refer(
    *,
    actor: User,
    patient: str,
    site: str,
    photos: Sequence[NewPhoto],
    history: str = "",
    priority: str = Priority.ROUTINE,
    age: int | None = None,
    sex: str = "",
    consent: bool = False,
    submission: UUID | None = None,
) -> Receipt:
    """A bad photo is rejected by name, and the referral goes with the rest. It needs one good photo."""
    selectors.require_referrer(actor)
    referral = Referral(
        referrer=actor,
        submission=submission,
        patient=patient.strip(),
        patient_key=selectors.patient_key(patient),
        age=age,
        sex=sex,
        site=site.strip(),
        history=cases.written(history),
        priority=priority,
        consent=consent,
    )
    cases.check_fields(referral, "patient", "age", "sex", "site", "priority")
    if not photos:
        raise InputError(_("Add at least one photo."))
    stored, rejected = _store(photos, MAX_PHOTOS)
    if not stored:
        raise InputError(describe_rejections(rejected))
    worklist.schedule(referral)
    try:
        with transaction.atomic():
            referral.save()
            _attach(referral, stored)
            cases.record(referral, Step.SUBMITTED, actor, detail=referral.get_priority_display())
            if consent:
                cases.record(referral, Step.CONSENTED, actor)
            notify(selectors.reviewers(), referral, News.URGENT if priority == Priority.URGENT else News.REFERRED)
    except IntegrityError:
        if submission is None:
            raise
        return Receipt(_sent_before(referral, stored), rejected)
    return Receipt(referral, rejected)


def _sent_before(repeat: Referral, stored: Stored) -> Referral:
    """A form that the Back button brought back may hold a change, or another patient. Neither is a repeat."""
    first = Referral.objects.get(referrer=repeat.referrer, submission=repeat.submission)
    typed = ("patient", "age", "sex", "site", "history", "priority", "consent")
    changed = [
        str(field.verbose_name)
        for field in Referral._meta.concrete_fields
        if field.name in typed and getattr(first, field.name) != getattr(repeat, field.name)
    ]
    kinds = {file.pk: kind for file, kind in reversed(stored)}  # of a picture sent twice, the first counts
    if not kinds.items() <= set(first.photos.values_list("file", "kind")):
        changed.append(_("photos or their kinds"))
    if changed:
        raise Conflict(
            _(
                "This form was already sent as case %(number)d, so these changes were not saved: %(changed)s. "
                "Open that case to change consent or a photo's kind, or to add photos or a message, such as a request "
                "for another priority. For another patient, start a new referral."
            )
            % {"number": first.pk, "changed": ", ".join(changed)}
        )
    return first


def add_information(*, referral: Referral, actor: User, text: str = "", photos: Sequence[NewPhoto] = ()) -> Receipt:
    """A case that was waiting for this returns to the worklist."""
    cases.require_own(referral, actor)
    text = cases.written(text, if_blank="" if photos else _("Write a message, or add a photo."))
    _require_not_closed(referral)
    stored, rejected = _store(photos, MAX_PHOTOS - referral.photos.count())
    if photos and not stored:
        raise InputError(describe_rejections(rejected))
    with cases.changing(referral):
        _require_not_closed(referral)
        added = _attach(referral, stored)
        if not added and not text:
            raise InputError(_("The case already has these photos."))
        cases.record(referral, Step.INFORMED, actor, detail=_("New photos: %d") % added if added else "", text=text)
        if worklist.held_opinion(referral):
            replies.settle(referral, actor)  # holds the reply back, and tells its reviewer
        elif referral.state == State.SUBMITTED:
            notify([opinion.author for opinion in referral.opinions.all()], referral, News.INFORMED)
        else:
            notify([referral.reviewer], referral, News.INFORMED)
        if referral.state == State.NEEDS_INFORMATION:
            worklist.restart_clock(referral)
            cases.move(referral, State.SUBMITTED)
            if referral.priority == Priority.URGENT:
                notify(selectors.reviewers(), referral, News.URGENT, actor=referral.reviewer)
            referral.reviewer = None
    return Receipt(referral, rejected)


def set_photo_kind(*, photo: Photo, actor: User, kind: str) -> None:
    """The kind decides whether a photo may enter a study, so a wrong one must be correctable."""
    cases.check_fields(Photo(kind=kind), "kind")
    with cases.changing(photo.referral):
        photo.refresh_from_db(fields=["kind"])
        if kind == photo.kind:
            return
        if photo.uses.filter(image__withdrawn_at=None).exists():
            raise Conflict(_("This photo is in a study. Ask the study's manager to erase it there first."))
        change = f"{photo.get_kind_display()} → {PhotoKind(kind).label}"
        photo.kind = kind
        photo.save()
        triage.request_suggestion(photo.referral)
        cases.record(photo.referral, Step.PHOTO_KIND, actor, detail=change)


def describe_rejections(rejected: list[dict[str, str]]) -> str:
    return " ".join(_("%(name)s was not accepted. %(reason)s") % rejection for rejection in rejected)


def _require_not_closed(referral: Referral) -> None:
    if referral.closed_at:
        raise Conflict(_("This case is closed. Send a new referral."))


def _store(photos: Sequence[NewPhoto], room: int) -> tuple[Stored, list[dict[str, str]]]:
    if len(photos) > max(room, 0):
        raise InputError(_("A case holds at most %d photos.") % MAX_PHOTOS)
    for photo in photos:
        cases.check_fields(Photo(kind=photo.kind), "kind")
    stored, rejected = [], []
    for photo in photos:
        try:
            stored.append((store_image(photo.read()), photo.kind))
        except Unavailable:
            raise
        except InputError as error:
            rejected.append({"name": photo.name, "reason": str(error)})
    return stored, rejected


def _attach(referral: Referral, stored: Stored) -> int:
    """Returns how many were new to the case."""
    if stored:
        triage.request_suggestion(referral)
    return sum(referral.photos.get_or_create(file=file, defaults={"kind": kind})[1] for file, kind in stored)
