from functools import cached_property

from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotations.referrals.statements import Content, Statement
from concordance.from_json import from_json


class Letter(models.Model):
    """An opinion exactly as its author saw and signed it, whether or not it was sent.

    A correction adds a row, and so does signing again after new information. Only sending changes one.
    """

    referral = models.ForeignKey("Referral", models.PROTECT, related_name="letters", db_index=False)
    opinion = models.ForeignKey("Opinion", models.PROTECT, related_name="letters", db_index=False)
    revision = models.PositiveSmallIntegerField(help_text="Its place among its opinion's letters, from 1.")
    signed_at = models.DateTimeField(default=timezone.now)
    last_seen = models.BigIntegerField(help_text="The id of the latest event of information that its author had seen.")
    stored = models.JSONField(help_text="Its `Content`.")
    family = models.CharField(max_length=60, blank=True, help_text="Its diagnosis's, for the service's figures.")
    diagnosis_class = models.CharField(max_length=15, blank=True, help_text="Likewise.")

    number = models.PositiveSmallIntegerField(null=True, help_text="Its place among those sent. The last is the reply.")
    sent_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["opinion", "revision"], name="letter_per_revision"),
            models.UniqueConstraint(fields=["referral", "number"], name="letter_per_number"),
            models.CheckConstraint(
                condition=Q(number=None, sent_at=None) | Q(number__isnull=False, sent_at__isnull=False),
                name="numbered_once_sent",
            ),
        ]

    def __str__(self) -> str:
        return f"letter {self.pk}"

    @cached_property
    def content(self) -> Content:
        return from_json(Content, self.stored)

    @property
    def statement(self) -> Statement:
        return self.content.statement
