"""A study and the people in it."""

import json
import secrets
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.studies.models.sources import source_field
from concordance.protocol import Protocol


class Mode(models.TextChoices):
    EVERYONE = "everyone", _("Everyone reads every image")
    FIXED = "fixed", _("A fixed number of readings per image")
    ADAPTIVE = "adaptive", _("More readings only while the consensus is uncertain")


class Role(models.TextChoices):
    RATER = "rater", _("Rater")
    ADJUDICATOR = "adjudicator", _("Adjudicator")
    MANAGER = "manager", _("Manager")


class Method(models.TextChoices):
    AUTO = "auto", _("Auto")
    MAJORITY = "majority", _("Majority")
    DAWID_SKENE = "dawid-skene", _("Dawid-Skene")
    IMAGE_AIDED = "image-aided", _("Image-aided")


def new_seed() -> int:
    return secrets.randbelow(2**31)


def round_field(**options: Any) -> Any:
    """A round goes only with its study. A constraint would have every rater lock its row, and slow a large import."""
    return models.ForeignKey(
        "studies.Round", models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+", **options
    )


def _between(low: float, high: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


@lru_cache(maxsize=256)
def _parse_protocol(text: str) -> Protocol:
    return Protocol.from_dict(json.loads(text))


class Study(models.Model):
    slug = models.SlugField(_("short name"), max_length=60, unique=True)
    title = models.CharField(_("title"), max_length=200)
    instructions = models.TextField(_("instructions for raters"), max_length=5000, blank=True)
    protocol_json = models.TextField()
    seed = models.PositiveIntegerField(default=new_seed, help_text="Decides each rater's order and every random share.")
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    unblinded_at = models.DateTimeField(null=True)
    first_round = round_field()
    truth_round = round_field(null=True, help_text="Whose readings give the results. By default, the first.")
    rounds_version = models.PositiveIntegerField(default=0, help_text="0 while it has one round that shows no field.")
    deadline = models.DateField(_("deadline for reading"), null=True, blank=True)
    revision = models.PositiveBigIntegerField(default=0, help_text="Raised by every change to an input of the results.")

    method = models.CharField(_("ground truth"), max_length=20, choices=Method, default=Method.AUTO)
    anchor = models.BooleanField(_("anchor the fit on reference results"), default=False)

    reported = models.JSONField(
        default=dict, blank=True, help_text="How the report measures accuracy, and by which fields."
    )
    mode = models.CharField(_("who reads what"), max_length=10, choices=Mode, default=Mode.EVERYONE)
    readings_per_image = models.PositiveSmallIntegerField(
        _("readings per image"), default=2, validators=_between(1, 999)
    )
    balanced = models.BooleanField(_("share the work equally"), default=True)
    reservation_minutes = models.PositiveIntegerField(
        _("minutes that an unread image stays reserved"), default=30, validators=_between(1, 43200)
    )
    certainty_percent = models.FloatField(_("certain enough at (%)"), default=95, validators=_between(50, 99.99))
    steering_question = models.CharField(_("question that must be certain"), max_length=255, blank=True)
    everyone_percent = models.FloatField(_("images read by everyone (%)"), default=15, validators=_between(1, 100))
    repeat_percent = models.FloatField(_("images read twice (%)"), default=0, validators=_between(0, 100))
    repeat_gap_days = models.FloatField(_("days before a repeat"), default=14, validators=_between(0, 3650))
    viewer_tools = models.BooleanField(_("allow zoom, rotation, brightness and contrast"), default=True)

    # Counters, so that no request counts rows. `services.counts` keeps them.
    last_number = models.PositiveIntegerField(default=0)
    readable_count = models.PositiveIntegerField(default=0)
    training_count = models.PositiveIntegerField(default=0)

    import_claim = models.UUIDField(null=True, blank=True, help_text="Of one being compared. Any change clears it.")
    import_moved_at = models.DateTimeField(null=True, blank=True, help_text="While one is stored, its latest step.")

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    @property
    def protocol(self) -> Protocol:
        return _parse_protocol(self.protocol_json)

    @property
    def subject(self) -> str:
        """Its name in the audit trail and on jobs."""
        return f"study:{self.slug}"


class Panel(models.Model):
    """Its raters read only the cases of its sets. A rater who is in no panel reads them all."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="panels", db_index=False)
    name = models.CharField(_("name"), max_length=60)
    sets = models.JSONField(default=list, help_text="Names, as in `Case.set_name`.")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="panel_per_name")]

    def __str__(self) -> str:
        return self.name


class SizePlan(models.Model):
    """How many images and raters were planned, and why. A change adds a row."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="size_plans")
    content = models.JSONField(help_text="What `plan --json` prints.")
    created_at = models.DateTimeField(default=timezone.now)
    before_readings = models.BooleanField()

    def __str__(self) -> str:
        return f"plan {self.pk}"


class Member(models.Model):
    """A person in a study. A rater who came from a label table may have no login yet."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="memberships")
    name = models.CharField(max_length=150, help_text="Their name in tables and statistics.")
    is_manager = models.BooleanField(_("Manager"), default=False)
    is_rater = models.BooleanField(_("Rater"), default=False)
    is_adjudicator = models.BooleanField(_("Adjudicator"), default=False)
    years = models.PositiveSmallIntegerField(_("years of experience"), null=True, blank=True)
    joined_at = models.DateTimeField(default=timezone.now)
    source = source_field()
    excluded_reason = models.CharField(
        max_length=500, blank=True, help_text="Blank unless their readings are left out."
    )
    fields = models.JSONField(default=dict, help_text="Other facts about them, as text by name.")
    panel = models.ForeignKey(Panel, models.SET_NULL, null=True, related_name="members")
    starts_later = models.BooleanField(null=True, help_text="In a counterbalanced study, they begin with round 2.")
    reminded_at = models.DateTimeField(null=True)
    first_look_at = models.DateTimeField(null=True, help_text="When, as a manager who rates, they first saw results.")
    last_look_at = models.DateTimeField(null=True)
    put_away_until = models.DateTimeField(
        null=True, help_text="What they read until then is out of their sight, since it may come back as a repeat."
    )

    first_count = models.PositiveIntegerField(default=0, help_text="Readable images that they have read.")
    other_count = models.PositiveIntegerField(
        default=0, help_text="Training, repeats, later rounds, images with no file."
    )
    flagged_count = models.PositiveIntegerField(default=0, help_text="Those of `first_count` that they flagged.")
    repeat_count = models.PositiveIntegerField(default=0, help_text="Those of `other_count` that are repeats.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="member_per_user"),
            models.UniqueConstraint(fields=["study", "name"], name="member_per_name"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def roles(self) -> list[Role]:
        return [role for role in Role if getattr(self, f"is_{role}")]

    @property
    def done(self) -> int:
        return self.first_count + self.other_count

    @property
    def reads(self) -> bool:
        """Whether they are given images, if they can sign in."""
        return self.is_rater and self.user_id is not None and not self.excluded_reason


class Invitation(models.Model):
    """A link that one person can use, once. With `member`, they take over that login-less rater's readings."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=12, choices=Role)
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    issued_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="Without one, the link is void.",
    )
    note = models.CharField(max_length=150, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.role} of {self.study_id}"
