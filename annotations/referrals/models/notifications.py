from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.referrals.models.referrals import Referral


class News(models.TextChoices):
    """These words and the case's number are all that a notification or a mail says."""

    REFERRED = "referred", _("A new referral is waiting")
    URGENT = "urgent", _("An urgent referral is waiting")
    ESCALATED = "escalated", _("A case has become urgent")
    LAPSED = "lapsed", _("Your claim lapsed, and the case is back on the worklist")
    INFORMATION_ASKED = "information_asked", _("The reviewer needs more from you")
    INFORMED = "informed", _("The referrer has added information")
    CONSULTED = "consulted", _("A colleague asks for your opinion")
    DECLINED = "declined", _("A colleague cannot give a second opinion")
    SECOND_OPINION = "second_opinion", _("A second opinion has been signed")
    DISAGREEMENT = "disagreement", _("The opinions differ, and the reply waits for you")
    DIFFERED = "differed", _("The opinions differ, and the reply is held back")
    RECONSIDER = "reconsider", _("Information came after you signed, and the reply waits for you")
    HELD_BACK = "held_back", _("A reply is held back, and needs a reviewer")
    ANSWERED = "answered", _("The reply is ready")
    ANSWERED_URGENT = "answered_urgent", _("An urgent reply is ready")
    ADDENDUM = "addendum", _("An opinion has an addendum")
    BIOPSY = "biopsy", _("A biopsy result has been recorded")
    CLOSED = "closed", _("A case was closed without a reply")


class Notification(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    referral = models.ForeignKey(Referral, models.CASCADE, related_name="notifications")
    news = models.CharField(max_length=20, choices=News)
    created_at = models.DateTimeField(default=timezone.now)
    read_at = models.DateTimeField(null=True)
    mailed_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["user", "news"], condition=Q(read_at=None), name="unread_notifications")]

    def __str__(self) -> str:
        return self.news
