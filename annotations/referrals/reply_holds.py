"""Why a signed opinion may go to the referrer only when a person sends it."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.referrals.agreement import disputed
from annotations.referrals.models import Opinion, Referral, Step


class HoldReason(models.TextChoices):
    DISAGREEMENT = "disagreement", _("The opinions differ on the diagnosis or the outcome.")
    INFORMATION = "information", _("The referrer has added information since you signed.")


def reasons_to_hold(referral: Referral, opinion: Opinion) -> list[HoldReason]:
    signing = referral.events.filter(step=Step.SIGNED, actor=opinion.author_id).values("pk")[:1]
    applies = {
        HoldReason.DISAGREEMENT: disputed(list(referral.opinions.prefetch_related("addenda"))),
        HoldReason.INFORMATION: referral.events.filter(step=Step.INFORMED, pk__gt=signing).exists(),
    }
    return [hold for hold, held in applies.items() if held]
