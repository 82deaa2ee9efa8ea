from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.languages import ENGLISH


class State(models.TextChoices):
    QUEUED = "queued", _("Waiting")
    RUNNING = "running", _("Running")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


OPEN_STATES = (State.QUEUED, State.RUNNING)


def due_in(wait: timedelta = timedelta()) -> dict[str, datetime]:
    """`woken_at` also says when `due_at` was set, which lets the sweep notice a clock that has been set back."""
    now = timezone.now()
    return {"due_at": now + wait, "woken_at": now}


class Job(models.Model):
    """Work that is owed. This row is the truth; a broker message only says "look at it"."""

    kind = models.CharField(max_length=60)
    key = models.CharField(max_length=100, blank=True, help_text="Requests with the same kind and key share one row.")
    subject = models.CharField(max_length=200, blank=True, db_index=True, help_text="As in the audit trail.")
    title = models.CharField(max_length=300, blank=True)
    params = models.JSONField(default=dict)
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    language = models.CharField(max_length=10, default=ENGLISH, help_text="That of the request which started it.")
    created_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    run_again = models.BooleanField(default=False, help_text="It was requested again while running.")
    attempts = models.PositiveIntegerField(default=0)
    lease = models.UUIDField(null=True)
    due_at = models.DateTimeField(
        default=timezone.now, help_text="When it may be taken: a retry's time, or a lease's end."
    )
    woken_at = models.DateTimeField(default=timezone.now)

    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    message = models.CharField(max_length=300, blank=True)
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)
    committed_at = models.DateTimeField(null=True, help_text="From then on it is too late to cancel.")
    finished_at = models.DateTimeField(null=True)
    failing_since = models.DateTimeField(null=True, help_text="Of a job with a key. Only a success clears it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "key"], condition=~models.Q(key=""), name="job_per_key")]
        indexes = [
            models.Index(fields=["kind", "key"], name="job_by_kind"),
            models.Index(fields=["state", "due_at"], name="job_by_state"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_STATES


class Presence(models.Model):
    role = models.CharField(max_length=10)
    host = models.CharField(max_length=255)
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["role", "host"], name="presence_per_role_and_host")]

    def __str__(self) -> str:
        return f"{self.role} on {self.host}"
