"""Send a referral, add to it, and correct it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Conflict
from annotations.referrals import lesion_text, selectors
from annotations.referrals.models import News, Priority, Referral, Step
from annotations.referrals.models.lesions import FACTS
from annotations.referrals.services import cases, informing, research, worklist
from annotations.referrals.services.notifications import notify
from annotations.referrals.services.photos import MAX_PHOTOS, NewPhoto, Stored, attach, describe_rejections, store
from annotations.referrals.typed import check_fields, written
from concordance.errors import InputError
from concordance.report.language import in_english

DETAILS = ("patient", "age", "sex", "body_site", "side", "site_words", *FACTS)


@dataclass(frozen=True)
class Receipt:
    referral: Referral
    rejected: list[dict[str, str]] = field(default_factory=list)


def refer(
    *,
    actor: User,
    photos: Sequence[NewPhoto],
    history: str = "",
    priority: str = Priority.ROUTINE,
    consent: bool = False,
    submission: UUID | None = None,
    **details: Any,
) -> Receipt:
    """`details` are among `DETAILS`. A bad photo is rejected by name, and the referral goes with the rest."""
    selectors.require_referrer(actor)
    referral = Referral(
        referrer=actor, submission=submission, history=written(history), priority=priority, consent=consent
    )
    _set_details(referral, details)
    check_fields(referral, "priority")
    if not photos:
        raise InputError(_("Add at least one photo."))
    stored, rejected = store(photos, MAX_PHOTOS)
    if not stored:
        raise InputError(describe_rejections(rejected))
    worklist.schedule(referral)
    try:
        with transaction.atomic():
            referral.save()
            attach(referral, stored)
            cases.record(referral, Step.SUBMITTED, actor, detail=cases.in_record(Priority(referral.priority)))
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
    typed = (*DETAILS, "history", "priority", "consent")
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
                "Open that case to correct it or add to it. For another patient, start a new referral."
            )
            % {"number": first.pk, "changed": ", ".join(changed)}
        )
    return first


def add_information(*, referral: Referral, actor: User, text: str = "", photos: Sequence[NewPhoto] = ()) -> Receipt:
    """A case that was waiting for this returns to the worklist. A message sent twice is stored once."""
    cases.require_own(referral, actor)
    text = written(text, if_blank="" if photos else _("Write a message, or add a photo."))
    _require_not_closed(referral)
    stored, rejected = store(photos, MAX_PHOTOS - referral.photos.count())
    if photos and not stored:
        raise InputError(describe_rejections(rejected))
    with cases.changing(referral):
        _require_not_closed(referral)
        added, last = attach(referral, stored), referral.events.latest("pk")
        if not added and not text:
            raise InputError(_("The case already has these photos."))
        if added or (last.step, last.text) != (Step.INFORMED, text):
            detail = lesion_text.NEW_PHOTOS % {"n": added} if added else ""
            cases.record(referral, Step.INFORMED, actor, detail=detail, text=text)
            informing.pass_on(referral, actor, ends_wait=True)
    return Receipt(referral, rejected)


def correct_details(*, referral: Referral, actor: User, **details: Any) -> None:
    """At any time. The timeline keeps what they were, a letter what its signer saw, and studies get the new ones."""
    cases.require_own(referral, actor)
    with cases.changing(referral):
        before = lesion_text.details_in_words(referral)
        _set_details(referral, details)
        changes = [
            f"{capfirst(name)}: {before[name]} → {now}"
            for name, now in lesion_text.details_in_words(referral).items()
            if now != before[name]
        ]
        if changes:
            cases.record(referral, Step.DETAILS, actor, text="\n".join(changes))
            research.update_studies(referral)
            informing.pass_on(referral, actor)


def _set_details(referral: Referral, details: dict[str, Any]) -> None:
    if unknown := details.keys() - set(DETAILS):
        raise TypeError(f"Not details of a referral: {sorted(unknown)}")
    for name, value in details.items():
        setattr(referral, name, value.strip() if isinstance(value, str) else value)
    check_fields(referral, *DETAILS)
    if not referral.site_words and referral.body_site in ("", "other"):
        raise InputError(_("Site: choose one from the list, or describe it."))
    referral.patient_key = selectors.patient_key(referral.patient)
    with in_english():
        referral.site = lesion_text.site_in_words(referral)


def _require_not_closed(referral: Referral) -> None:
    if not selectors.ReferralCase(referral.referrer, referral).takes_information:
        raise Conflict(_("This case is closed. Send a new referral."))
