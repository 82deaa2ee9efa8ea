"""Why a signed opinion may go to the referrer only when a person sends it."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.referrals.agreement import disputed
from annotations.referrals.models import Letter, Opinion, Referral


class HoldReason(models.TextChoices):
    DISAGREEMENT = "disagreement", _("The opinions differ on the diagnosis or the plan.")
    INFORMATION = "information", _("The case has new information since you signed.")


def reasons_to_hold(referral: Referral, opinion: Opinion) -> list[HoldReason]:
    applies = {
        HoldReason.DISAGREEMENT: disputed(opinions_on(referral)),
        HoldReason.INFORMATION: has_unseen_information(opinion.letter),
    }
    return [hold for hold, held in applies.items() if held]


def opinions_on(referral: Referral) -> list[Opinion]:
    return list(referral.opinions.select_related("author").prefetch_related("letters").order_by("pk"))


def has_unseen_information(letter: Letter) -> bool:
    """Its author's own acts count too: after they reject a photo, the letter no longer has the case as it is."""
    return any(event.informs for event in letter.referral.events.filter(pk__gt=letter.last_seen))
