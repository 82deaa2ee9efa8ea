"""A referral, its photos and its timeline."""

from datetime import timedelta

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from annotations.images.models import ImageFile
from annotations.referrals.models.lesions import Lesion
from annotations.referrals.models.opinions import MAX_TEXT, Opinion, Outcome

MAX_AGE = 120
MAX_TARGET_HOURS = 365 * 24


class Priority(models.TextChoices):
    ROUTINE = "routine", _("Routine")
    SOON = "soon", _("Soon")
    URGENT = "urgent", _("Urgent")


RANKS: dict[str, int] = {Priority.URGENT: 0, Priority.SOON: 1, Priority.ROUTINE: 2}
DEFAULT_HOURS: dict[str, int] = {Priority.URGENT: 24, Priority.SOON: 72, Priority.ROUTINE: 14 * 24}


class State(models.TextChoices):
    SUBMITTED = "submitted", _("Submitted")
    IN_REVIEW = "in_review", _("In review")
    NEEDS_INFORMATION = "needs_information", _("Needs information")
    ANSWERED = "answered", _("Answered")
    CLOSED = "closed", _("Closed")


MOVES: dict[str, set[str]] = {
    State.SUBMITTED: {State.IN_REVIEW, State.CLOSED},
    State.IN_REVIEW: {State.SUBMITTED, State.NEEDS_INFORMATION, State.ANSWERED, State.CLOSED},
    State.NEEDS_INFORMATION: {State.SUBMITTED, State.IN_REVIEW, State.CLOSED},
    State.ANSWERED: {State.CLOSED},
    State.CLOSED: set(),
}

# Written without parameters, so that SQLite sees that the worklist's partial index applies.
OPEN = Q(answered_at=None, closed_at=None)


class Sex(models.TextChoices):
    FEMALE = "female", _("Female")
    MALE = "male", _("Male")
    OTHER = "other", _("Other")


class Referral(Lesion):
    """One lesion of one patient. A pseudonym names the same patient only within one referrer's cases."""

    referrer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", db_index=False)
    submission = models.UUIDField(null=True, blank=True, help_text="The sender's id, so that a repeat stores nothing.")
    patient = models.CharField(_("patient pseudonym"), max_length=100)
    patient_key = models.TextField(help_text="The pseudonym, without differences of case or spacing.")
    age = models.PositiveSmallIntegerField(_("age"), null=True, blank=True, validators=[MaxValueValidator(MAX_AGE)])
    sex = models.CharField(_("sex"), max_length=10, choices=Sex, blank=True)
    history = models.TextField(_("history"), max_length=MAX_TEXT, blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    priority = models.CharField(_("priority"), max_length=10, choices=Priority, default=Priority.ROUTINE)
    escalated_from = models.CharField(
        max_length=10,
        choices=Priority,
        blank=True,
        help_text="The priority that set its due time, if an opinion raised it.",
    )
    rank = models.PositiveSmallIntegerField(help_text="Its priority's place in the worklist, or a higher one.")
    due_at = models.DateTimeField()
    waiting_since = models.DateTimeField(null=True, help_text="The clock stops while information is awaited.")
    waited = models.DurationField(default=timedelta)

    state = models.CharField(max_length=20, choices=State, default=State.SUBMITTED)
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    claimed_until = models.DateTimeField(null=True)
    reply = models.OneToOneField(Opinion, models.PROTECT, null=True, related_name="+")
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True, help_text="The reply's, after addenda.")
    answered_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)

    consent = models.BooleanField(_("consent to research"), default=False)
    consent_withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["referrer", "submission"], name="referral_per_submission"),
            models.CheckConstraint(
                condition=Q(state=State.IN_REVIEW, reviewer__isnull=False, claimed_until__isnull=False)
                | (~Q(state=State.IN_REVIEW) & Q(claimed_until=None)),
                name="claimed_only_in_review",
            ),
            models.CheckConstraint(
                condition=Q(consent=False) | Q(consent_withdrawn_at=None), name="withdrawal_is_final"
            ),
        ]
        indexes = [
            # It holds every column that the worklist filters on, so that counting and paging read no rows.
            models.Index(
                fields=["rank", "due_at", "id", "state", "priority", "waiting_since", "answered_at", "closed_at"],
                condition=OPEN,
                name="worklist",
            ),
            models.Index(fields=["referrer", "patient_key"], name="referral_by_patient"),
            models.Index(fields=["claimed_until"], condition=Q(claimed_until__isnull=False), name="claims"),
        ]

    def __str__(self) -> str:
        return self.subject

    @property
    def subject(self) -> str:
        """Its name in the audit trail."""
        return f"referral:{self.pk}"

    @property
    def is_open(self) -> bool:
        return self.answered_at is None and self.closed_at is None

    @property
    def is_overdue(self) -> bool:
        return self.is_open and self.due_at < (self.waiting_since or timezone.now())

    @property
    def moved_up(self) -> bool:
        return self.is_open and self.rank < RANKS[self.priority]

    @property
    def concerns(self) -> set[str]:
        return set(self.follow_ups.values_list("concern", flat=True))

    @property
    def holder_id(self) -> int | None:
        """The reviewer whose claim is still good."""
        return self.reviewer_id if self.claimed_until and self.claimed_until > timezone.now() else None


class PhotoKind(models.TextChoices):
    DERMOSCOPIC = "dermoscopic", _("Dermoscopic")
    CLOSE_UP = "close-up", _("Close-up")
    OVERVIEW = "overview", pgettext_lazy("kind of photo", "Overview")
    UNSPECIFIED = "unspecified", _("Kind not stated")


class Photo(models.Model):
    """The file's own name is not kept, since it may name the patient.

    One that the referrer retracts, or a reviewer rejects, is set aside: in the record, but in no letter or study.
    """

    referral = models.ForeignKey(Referral, models.PROTECT, related_name="photos", db_index=False)
    file = models.ForeignKey(ImageFile, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=12, choices=PhotoKind)
    created_at = models.DateTimeField(default=timezone.now)
    set_aside_at = models.DateTimeField(null=True)
    set_aside_reason = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["referral", "file"], name="photo_per_picture")]

    def __str__(self) -> str:
        return f"photo {self.pk}"


class Step(models.TextChoices):
    SUBMITTED = "submitted", _("Referred")
    CLAIMED = "claimed", _("Taken for review")
    RELEASED = "released", _("Returned to the worklist")
    LAPSED = "lapsed", _("Returned to the worklist, as the claim lapsed")
    HELD_BACK = "held_back", _("Returned to the worklist, as its reply needs a reviewer's decision")
    PRIORITY = "priority", _("Priority changed")
    MOVED_UP = "moved_up", _("Moved up the worklist by the triage model")
    ESCALATED = "escalated", _("Made urgent by an opinion")
    INFORMATION_ASKED = "information_asked", _("More information requested")
    PHOTOS_ASKED = "photos_asked", _("Better photos requested")
    INFORMED = "informed", _("Information added")
    PHOTO_KIND = "photo_kind", _("Kind of a photo corrected")
    PHOTO_RETRACTED = "photo_retracted", _("Photo retracted")
    PHOTO_REJECTED = "photo_rejected", _("Photo rejected")
    DETAILS = "details", _("Details corrected")
    CONSULTED = "consulted", _("Second opinion requested")
    DECLINED = "declined", _("Second opinion declined")
    SIGNED = "signed", _("Opinion signed")
    ADDENDUM = "addendum", _("Correction signed")
    ANSWERED = "answered", _("Reply sent")
    REPLACED = "replaced", _("Corrected reply sent")
    UPHELD = "upheld", _("Reply upheld, though opinions differ")
    TOLD = "told", _("Referrer told directly")
    BIOPSY = "biopsy", _("Biopsy result recorded")
    NO_BIOPSY = "no_biopsy", _("No biopsy result will come")
    CLOSED = "closed", _("Closed")
    CONSENTED = "consented", _("Consent to research recorded")
    CONSENT_WITHDRAWN = "consent_withdrawn", _("Consent to research withdrawn")


# What a reviewer must have seen before their letter goes. So must they a priority that the referrer raised.
INFORMING_STEPS = (Step.INFORMED, Step.DETAILS, Step.PHOTO_RETRACTED, Step.PHOTO_REJECTED)
DOUBTING_STEPS = (Step.DETAILS, Step.PHOTO_RETRACTED)  # a letter signed before these may be about another patient


class Event(models.Model):
    """A line of the timeline. It never holds what an opinion or a biopsy said. No actor means the service itself."""

    referral = models.ForeignKey(Referral, models.PROTECT, related_name="events")
    step = models.CharField(max_length=20, choices=Step)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    detail = models.TextField(blank=True, help_text="What changed, or who was asked.")
    text = models.TextField(blank=True, help_text="What the actor wrote.")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.step

    @property
    def informs(self) -> bool:
        raised = self.step == Step.PRIORITY and self.actor_id == self.referral.referrer_id
        return raised or self.step in INFORMING_STEPS


class Target(models.Model):
    """The time allowed for an answer, where an admin has changed it from the default."""

    priority = models.CharField(max_length=10, choices=Priority, primary_key=True)
    hours = models.PositiveIntegerField(validators=[MinValueValidator(1), MaxValueValidator(MAX_TARGET_HOURS)])

    def __str__(self) -> str:
        return self.priority
