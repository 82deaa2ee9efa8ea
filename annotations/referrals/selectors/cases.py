"""How much of one case a user may see."""

from dataclasses import dataclass
from functools import cached_property

from django.shortcuts import get_object_or_404

from annotations.accounts.models import AuditEvent, User
from annotations.referrals.histology import is_unsuspected
from annotations.referrals.models import (
    Biopsy,
    Concern,
    Consultation,
    Event,
    Letter,
    Opinion,
    Photo,
    PhotoKind,
    Referral,
    Step,
)
from annotations.referrals.reply_holds import HoldReason, opinions_on, reasons_to_hold
from annotations.referrals.selectors.lists import referrals_for
from annotations.referrals.selectors.people import oversees_clinic
from annotations.referrals.selectors.research import study_images_of, study_images_showing
from annotations.releases.models import Release
from annotations.releases.selectors import releases_holding

VIEWED = "referral.viewed"
MAX_EARLIER_CASES = 20


@dataclass(frozen=True)
class ReferralCase:
    """A referral as one user may see it."""

    user: User
    referral: Referral

    @property
    def is_referrer(self) -> bool:
        return self.referral.referrer_id == self.user.pk

    @cached_property
    def own_opinion(self) -> Opinion | None:
        return self.referral.opinions.filter(author=self.user).first()

    @cached_property
    def awaited(self) -> list[Consultation]:
        return list(self.referral.consultations.filter(ended_at=None).select_related("colleague", "asked_by"))

    @property
    def consultation(self) -> Consultation | None:
        """The request that this user has yet to answer."""
        return next((request for request in self.awaited if request.colleague_id == self.user.pk), None)

    @property
    def sees_findings(self) -> bool:
        """Opinions and the biopsy: once one has signed, or once the reply is sent unless one's opinion is awaited."""
        return bool(self.own_opinion or (self.referral.answered_at and not self.consultation))

    @cached_property
    def opinions(self) -> list[Opinion]:
        """The reply first."""
        if not self.sees_findings:
            return []
        return sorted(opinions_on(self.referral), key=lambda opinion: opinion.pk != self.referral.reply_id)

    @cached_property
    def holds(self) -> list[HoldReason]:
        """Why this user's own opinion will not go by itself."""
        return reasons_to_hold(self.referral, self.own_opinion) if self.own_opinion and self.referral.is_open else []

    @property
    def reply(self) -> Opinion | None:
        return self.opinions[0] if self.opinions and self.referral.reply_id else None

    @cached_property
    def letters(self) -> list[Letter]:
        """Those that were sent: the current one first, then those that it superseded."""
        sent = (letter for opinion in self.opinions for letter in opinion.letters.all() if letter.number)
        return sorted(sent, key=lambda letter: -(letter.number or 0))

    @cached_property
    def concerns(self) -> set[str]:
        """That a biopsy is awaited tells the plan, so it is kept from a blind colleague."""
        return self.referral.concerns - (set() if self.sees_findings else {Concern.BIOPSY_AWAITED})

    @property
    def is_contested(self) -> bool:
        """An opinion differs from the reply that was sent, and nobody has decided between them."""
        return self.referral.answered_at is not None and Concern.DISPUTED in self.concerns

    @cached_property
    def alarms(self) -> list[Opinion]:
        """Opinions that are urgent or suspect an urgent cancer. The referrer learns of them even before the reply."""
        if not (self.sees_findings or self.is_referrer):
            return []
        return [opinion for opinion in self.opinions or opinions_on(self.referral) if opinion.statement.is_alarming]

    @property
    def cancer_suspected(self) -> bool:
        return any(opinion.statement.suspects_urgent_cancer for opinion in self.alarms)

    @cached_property
    def biopsies(self) -> list[Biopsy]:
        """The present result first, then those that it corrected."""
        return list(self.referral.biopsies.select_related("author").order_by("-pk")) if self.sees_findings else []

    @property
    def reply_misses_cancer(self) -> bool:
        """The current one, which may not be the one that the figures count."""
        return bool(self.biopsies) and is_unsuspected(self.biopsies[0], self.letters[0].statement)

    @property
    def missed_cancer(self) -> bool:
        return bool(self.biopsies) and (self.biopsies[0].missed or self.reply_misses_cancer)

    @property
    def news_since_reply(self) -> list[Event]:
        return self.information_since(self.letters[0]) if self.letters else []

    @property
    def graver_opinions(self) -> list[Opinion]:
        """Those that name a cancer, or a more urgent one, where the reply does not."""
        reply = self.reply
        return [each for each in self.opinions if reply and each.statement.is_graver_than(reply.statement)]

    @property
    def takes_information(self) -> bool:
        """Until it is closed, and again once a correction has come after that."""
        closed = self.referral.closed_at
        return closed is None or self.referral.letters.filter(sent_at__gt=closed).exists()

    def information_since(self, letter: Letter) -> list[Event]:
        return [event for event in self.timeline if event.informs and event.pk > letter.last_seen]

    @cached_property
    def _all_photos(self) -> list[Photo]:
        return sorted(self.referral.photos.order_by("pk"), key=lambda photo: PhotoKind.values.index(photo.kind))

    @property
    def photos(self) -> list[Photo]:
        return [photo for photo in self._all_photos if not photo.set_aside_at]

    @property
    def photos_set_aside(self) -> list[Photo]:
        return [photo for photo in self._all_photos if photo.set_aside_at]

    @property
    def reply_language(self) -> str:
        return self.referral.referrer.written_to_in

    @property
    def has_dermoscopy(self) -> bool:
        """A script may have sent a dermoscopic photo without its kind."""
        return any(photo.kind in (PhotoKind.DERMOSCOPIC, PhotoKind.UNSPECIFIED) for photo in self.photos)

    @cached_property
    def timeline(self) -> list[Event]:
        events = list(self.referral.events.select_related("actor").order_by("pk"))
        if self.referral.answered_at and not self.sees_findings:
            # What was written or done after the reply may give it away.
            events = [e for e in events if e.at <= self.referral.answered_at or e.step == Step.CONSULTED]
        if not self.own_opinion:
            events = [event for event in events if event.step != Step.MOVED_UP]  # it tells what the model thinks
        if not oversees_clinic(self.user):
            for event in events:
                if event.step == Step.CONSULTED:
                    event.text = ""
        return events

    @cached_property
    def releases(self) -> list[Release]:
        """Those that hold it, and were made before its consent was withdrawn, or it or a photo left its studies."""
        referral = self.referral
        if referral.consent_withdrawn_at:
            return list(releases_holding(study_images_showing(referral)))
        if self.photos_set_aside or (referral.closed_at and not referral.answered_at):
            return list(releases_holding(study_images_of(referral).filter(picture_count=0)))
        return []

    @cached_property
    def earlier(self) -> list[Referral]:
        same_patient = referrals_for(self.user).filter(
            referrer=self.referral.referrer_id, patient_key=self.referral.patient_key, pk__lt=self.referral.pk
        )
        return list(same_patient.select_related("referrer", "reviewer").order_by("-pk")[:MAX_EARLIER_CASES])


def case_for(user: User, number: int) -> ReferralCase:
    """To anyone else the case does not exist."""
    return ReferralCase(user, get_object_or_404(referrals_for(user), pk=number))


def has_seen_findings(user: User, referral: Referral) -> bool:
    return AuditEvent.objects.filter(
        subject=referral.subject, action=VIEWED, actor=user, detail__findings=True
    ).exists()
