"""A dozen synthetic referrals, in every state. No patient is real, and the pictures are drawings."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from django.db.models import F, QuerySet

from annotations.accounts.models import User
from annotations.referrals.models import Addendum, Confidence, Histology, Outcome, PhotoKind, Referral
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import (
    biopsies,
    notifications,
    opinions,
    photos,
    referring,
    replies,
    viewing,
    worklist,
)
from concordance.protocol.shipped.bcc import BCC_PROTOCOL
from consensus_app.demo.drawing import draw_lesion

FIRST_SEED = 90_000  # apart from the demo study's drawings


@dataclass(frozen=True)
class Story:
    """`stage` is how far the case has got. `criteria` are those drawn."""

    stage: str
    days_ago: float
    patient: int
    age: int
    sex: str
    site: str
    priority: str
    criteria: str
    history: str
    consent: bool = True

    @property
    def bcc(self) -> bool:
        return self.criteria not in ("", "PN")


STORIES = (
    Story("closed", 64, 1, 74, "male", "Left temple", "soon", "BO AT", "Pearly papule for a year. Outdoor work."),
    Story("biopsied", 41, 2, 68, "female", "Nose", "urgent", "UL AT", "Bleeds on washing, and has not healed."),
    Story("closed", 33, 3, 35, "female", "Upper back", "routine", "PN", "Unchanged mole, noticed by partner.", False),
    Story("biopsied", 25, 4, 81, "male", "Right shoulder", "routine", "ML SW", "Slowly widening pink patch."),
    Story("waiting", 18, 5, 59, "male", "Left forearm", "routine", "", "Rough patch.", False),
    Story("submitted", 16, 6, 63, "female", "Chest", "routine", "ML MG", "Scaly patch; no response to a steroid."),
    Story("addendum", 12, 7, 47, "male", "Left calf", "soon", "PN", "Brown macule, perhaps darker since summer."),
    Story("asked", 6, 8, 77, "female", "Right cheek", "routine", "MG SW AT", "Speckled papule for eight months."),
    Story("submitted", 4, 9, 70, "male", "Scalp", "soon", "UL BO", "Crusts again and again. Kidney transplant."),
    Story("submitted", 2, 10, 29, "female", "Abdomen", "routine", "PN", "Mole that catches on clothing.", False),
    Story("submitted", 1, 1, 74, "male", "Right ear", "soon", "AT", "New shiny papule. Earlier BCC of the temple."),
    Story("submitted", 0.2, 11, 85, "female", "Lower eyelid", "urgent", "UL BO AT", "Growing ulcer near the eye."),
)


def load_referrals(referrer: User, reviewers: Sequence[User]) -> None:
    """With two reviewers or more, some cases get second opinions, and one waits for the first reviewer's."""
    for position, story in enumerate(STORIES):
        draw = partial(draw_lesion, story.criteria.split(), bcc=story.bcc, seed=FIRST_SEED + position)
        referral = referring.refer(
            actor=referrer,
            patient=f"SYNTHETIC-{story.patient:02}",
            age=story.age,
            sex=story.sex,
            site_words=story.site,
            history=f"Synthetic case, not a real patient. {story.history}",
            priority=story.priority,
            consent=story.consent,
            photos=[photos.NewPhoto("drawing.jpg", draw, PhotoKind.DERMOSCOPIC)],
        ).referral
        age = timedelta(days=story.days_ago)
        wait = timedelta(0) if story.stage == "submitted" else min(age, (referral.due_at - referral.created_at) / 3)
        _age(referral, wait)
        _review(referral, story, reviewers)
        if story.stage in ("biopsied", "closed") and story.bcc:
            _age(referral, age / 2)
            wait += age / 2
            biopsies.record_biopsy(referral=referral, actor=referrer, result=Histology.BCC, note="Synthetic result.")
        if story.stage == "closed":
            replies.close(referral=referral, actor=referrer)
        _age(referral, age - wait)
        if story.stage in ("biopsied", "closed"):
            viewing.record_view(ReferralCase(referrer, referral))
            for user in reviewers:
                notifications.mark_read(user, referral)


def _review(referral: Referral, story: Story, reviewers: Sequence[User]) -> None:
    first, others = reviewers[0], list(reviewers[1:3])
    if story.stage == "waiting":
        text = "The photo shows no structure. Please take another with contact fluid."
        worklist.ask_for_information(referral=referral, actor=first, text=text, photos=True)
    elif story.stage == "asked" and others:
        _sign(referral, story, others[0], colleagues=[first])
    elif story.stage == "biopsied":
        _sign(referral, story, first, colleagues=others)
        for place, colleague in enumerate(others):
            _sign(referral, story, colleague, overlooked=story.criteria.split()[-1] if place == 0 else "")
    elif story.stage in ("closed", "addendum"):
        _sign(referral, story, first)
    if story.stage == "addendum":
        text = "As it may have darkened, please send a new photo in three months."
        opinions.add_addendum(referral=referral, actor=first, text=text, outcome=Outcome.MONITOR)


def _sign(
    referral: Referral, story: Story, reviewer: User, *, colleagues: Sequence[User] = (), overlooked: str = ""
) -> None:
    seen = set(story.criteria.split()) - {overlooked}
    opinions.sign_opinion(
        referral=referral,
        actor=reviewer,
        answers={question.key: int(question.key in seen) for question in BCC_PROTOCOL.criteria},
        diagnosis="Basal cell carcinoma" if story.bcc else "Melanocytic nevus",
        confidence=Confidence.MODERATE if overlooked else Confidence.HIGH,
        outcome=Outcome.BIOPSY if story.bcc else Outcome.REASSURE,
        advice="Synthetic opinion. " + ("We will book an excision." if story.bcc else "No treatment is needed."),
        colleagues=colleagues,
    )


def _age(referral: Referral, time: timedelta) -> None:
    """Move all that has happened so far into the past."""
    moments: list[tuple[QuerySet, tuple[str, ...]]] = [
        (
            Referral.objects.filter(pk=referral.pk),
            ("created_at", "due_at", "waiting_since", "claimed_until", "answered_at", "closed_at"),
        ),
        (referral.events.all(), ("at",)),
        (referral.photos.all(), ("created_at",)),
        (referral.opinions.all(), ("signed_at",)),
        (Addendum.objects.filter(opinion__referral=referral), ("signed_at",)),
        (referral.letters.all(), ("signed_at", "sent_at")),
        (referral.follow_ups.all(), ("since", "remind_at")),
        (referral.consultations.all(), ("asked_at", "ended_at")),
        (referral.biopsies.all(), ("recorded_at",)),
        (referral.notifications.all(), ("created_at",)),
    ]
    for rows, fields in moments:
        rows.update(**{field: F(field) - time for field in fields})
