from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.languages import ENGLISH

MAX_YEARS = 80


class ClinicRole(models.TextChoices):
    REFERRER = "referrer", _("Referrer")
    REVIEWER = "reviewer", _("Reviewer")


class User(AbstractUser):
    years = models.PositiveSmallIntegerField(_("years of experience"), null=True, blank=True)
    clinic_role = models.CharField(_("clinic role"), max_length=10, choices=ClinicRole, blank=True)
    creates_studies = models.BooleanField(_("may create studies"), default=False)
    language = models.CharField(_("language"), max_length=10, blank=True, help_text="If blank, the browser's.")
    browser_language = models.CharField(max_length=10, default=ENGLISH, editable=False, help_text="The last seen.")
    second_factor_since = models.DateTimeField(null=True, blank=True, editable=False)
    password_link_key = models.CharField(max_length=32, blank=True, editable=False, help_text="Of the newest link.")

    @property
    def is_admin(self) -> bool:
        return self.is_superuser

    @property
    def may_create_studies(self) -> bool:
        return self.is_admin or self.creates_studies

    @property
    def written_to_in(self) -> str:
        """The language of mail and letters for them."""
        return self.language or self.browser_language

    @property
    def display_name(self) -> str:
        return self.get_full_name() or self.username

    @property
    def subject(self) -> str:
        """As the audit trail names this user."""
        return f"user:{self.username}"


class Identity(models.Model):
    """A user as a single sign-on provider knows them. Only this pair identifies: names and addresses can be edited."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=255)
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="identity_per_subject")]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"


class SecondFactorRule(models.TextChoices):
    OPTIONAL = "optional", _("Each person chooses")
    ADMINS = "admins", _("Required of admins")
    EVERYONE = "everyone", _("Required of everyone")


class Policy(models.Model):
    """What admins have decided for the whole site. There is one row at most."""

    second_factor = models.CharField(max_length=10, choices=SecondFactorRule, default=SecondFactorRule.OPTIONAL)

    def __str__(self) -> str:
        return f"second factor: {self.second_factor}"


class Token(models.Model):
    """An API token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class Receipt(models.Model):
    """A form that was sent. `receipts.Sending` keeps these."""

    digest = models.CharField(max_length=64, primary_key=True)
    answer = models.TextField(blank=True, help_text="Encrypted. Blank while the request runs.")
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.digest


class AuditEvent(models.Model):
    """Who did what to which thing. `subject` reads like `study:bcc-2026`; `detail` holds no patient details."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    action = models.CharField(max_length=60)
    subject = models.CharField(max_length=200)
    detail = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=["at", "id"], name="audit_by_time"),
            models.Index(fields=["actor", "at", "id"], name="audit_by_actor"),
            models.Index(fields=["action", "at", "id"], name="audit_by_action"),
            models.Index(fields=["subject", "at", "id"], name="audit_by_subject"),
            models.Index(fields=["subject", "action"], name="audit_by_subject_and_action"),
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"

    @property
    def facts(self) -> list[tuple[str, object]]:
        """For templates, where `detail.items` would find a key of that name."""
        return sorted(self.detail.items())
