"""Every look at a case goes through here, and is audited."""

from collections.abc import Iterable

from django.db import transaction
from django.http import FileResponse
from django.shortcuts import get_object_or_404

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.images.selectors import image_response
from annotations.referrals import selectors
from annotations.referrals.models import Concern, Referral
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import follow_ups
from annotations.referrals.services.notifications import mark_read


@transaction.atomic
def record_view(case: ReferralCase) -> None:
    """`findings` also tells, later, whether a second opinion was blind."""
    audit(case.user, selectors.VIEWED, case.referral.subject, findings=case.sees_findings)
    mark_read(case.user, case.referral)
    if case.is_referrer:
        follow_ups.end(case.referral, Concern.UNOPENED)
    elif selectors.is_reviewer(case.user) and (case.sees_findings or case.referral.is_open):
        follow_ups.end(case.referral, Concern.UNREAD)


def record_listing(user: User, referrals: Iterable[Referral]) -> None:
    if numbers := [referral.pk for referral in referrals]:
        audit(user, "referrals.listed", "clinic", cases=numbers)


def record_summaries(user: User, shown: list[ReferralCase]) -> None:
    """A summary that gives a case's reply unblinds as much as the case itself."""
    record_listing(user, [case.referral for case in shown])
    for case in shown:
        if case.reply:
            audit(user, selectors.VIEWED, case.referral.subject, findings=True)


def view_photo(case: ReferralCase, photo_id: int, *, thumbnail: bool = False) -> FileResponse:
    photo = get_object_or_404(case.referral.photos.select_related("file"), pk=photo_id)
    audit(case.user, "referral.photo_viewed", case.referral.subject, photo=photo.pk, thumbnail=thumbnail)
    response = image_response(photo.file, thumbnail=thumbnail)
    response["Cache-Control"] = "private, no-store"  # phones and consulting rooms' computers are shared
    return response
