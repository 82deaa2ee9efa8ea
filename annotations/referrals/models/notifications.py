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
    STILL_UNREAD = "still_unread", _("No reviewer has read the referrer's new information")
    PHOTO_REJECTED = "photo_rejected", _("A reviewer has rejected a photo")
    CANCER_SUSPECTED = "cancer_suspected", _("A cancer is suspected, and the case is urgent")
    CONSULTED = "consulted", _("A colleague asks for your opinion")
    DECLINED = "declined", _("A colleague cannot give a second opinion")
    SECOND_OPINION = "second_opinion", _("A second opinion has been signed")
    DISAGREEMENT = "disagreement", _("The opinions differ, and the reply waits for you")
    DIFFERED = "differed", _("The opinions differ, and the reply is held back")
    RECONSIDER = "reconsider", _("Information came after you signed, and the reply waits for you")
    HELD_BACK = "held_back", _("A reply is held back, and needs a reviewer")
    CONTESTED = "contested", _("An opinion differs from the reply that was sent")
    STILL_DISPUTED = "still_disputed", _("The opinions on a case still differ, and it needs a decision")
    OVERRULED = "overruled", _("The reply went with an opinion that differs from yours")
    TAKEN_OVER = "taken_over", _("A colleague has taken over a case of yours")
    ANSWERED = "answered", _("The reply is ready")
    ANSWERED_URGENT = "answered_urgent", _("An urgent reply is ready")
    STILL_UNOPENED = "still_unopened", _("The referrer has not opened urgent news")
    OPEN_URGENTLY = "open_urgently", _("Urgent news of a case is waiting for you")
    CORRECTED = "corrected", _("An opinion has been corrected")
    ADDENDUM = "addendum", _("A corrected reply replaces the earlier one")
    REPLACED_URGENT = "replaced_urgent", _("An urgent correction replaces the earlier reply")
    BIOPSY = "biopsy", _("A biopsy result has been recorded")
    BIOPSY_AWAITED = "biopsy_awaited", _("A biopsy was advised, and no result has been recorded")
    NO_BIOPSY = "no_biopsy", _("No result will come for a biopsy that was advised")
    MISSED_CANCER = "missed_cancer", _("A biopsy has found a cancer that the reply did not suspect")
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
