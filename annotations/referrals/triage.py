"""The enabled model's part in the clinic. It works in a job, so a referral never waits for it or fails with it."""

from django.utils.translation import gettext as _

from annotations.classifiers.models import Suggestion
from annotations.classifiers.selectors import enabled_model
from annotations.classifiers.suggestions import score_images
from annotations.jobs import services as jobs
from annotations.jobs.run import Run
from annotations.referrals.models import Photo, PhotoKind, Priority, Referral
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import worklist
from annotations.studies.models import Member

TRIAGE_JOB = "referrals.triage"


def request_suggestion(referral: Referral) -> None:
    """Call in the transaction that adds photos, or corrects their kind."""
    if enabled_model():
        title = _("Score case %d") % referral.pk
        jobs.start(TRIAGE_JOB, params={"referral_id": referral.pk}, title=title, subject=referral.subject)


def scored_photos(referral: Referral) -> list[Photo]:
    """A model knows only dermoscopy. Photos of no stated kind are tried where none is marked dermoscopic."""
    photos = referral.photos.filter(set_aside_at=None).select_related("file").order_by("pk")
    return list(photos.filter(kind=PhotoKind.DERMOSCOPIC) or photos.filter(kind=PhotoKind.UNSPECIFIED))


def score_referral(run: Run, referral: Referral) -> None:
    """A likely BCC moves up, though never among the urgent. A low score does nothing: it may be a melanoma."""
    if model := enabled_model():
        suggestions = score_images(run, model, [photo.file for photo in scored_photos(referral)])
        if any(suggestion.bcc["present"] for suggestion in suggestions) and enabled_model() == model:
            worklist.move_up(referral=referral, priority=Priority.SOON)


def suggestions_for(case: ReferralCase) -> list[tuple[Photo, Suggestion]]:
    """Each photo's latest, the likeliest BCC first, and only for a reviewer who has signed their own opinion."""
    if not case.own_opinion:
        return []
    photos = scored_photos(case.referral)
    if _rates_blind(case, photos):
        return []
    stored = Suggestion.objects.filter(file__in=[photo.file_id for photo in photos], model__withdrawn_at=None)
    latest = {found.file_id: found for found in stored.select_related("model__experiment__study").order_by("pk")}
    pairs = [(photo, latest[photo.file_id]) for photo in photos if photo.file_id in latest]
    return sorted(pairs, key=lambda pair: -pair[1].bcc["probability"])


def _rates_blind(case: ReferralCase, photos: list[Photo]) -> bool:
    """Whether one of the pictures is in a study that is still open and blind, and in which this user rates."""
    return Member.objects.filter(
        user=case.user,
        is_rater=True,
        study__closed_at=None,
        study__unblinded_at=None,
        study__pictures__file__in=[photo.file_id for photo in photos],
    ).exists()
