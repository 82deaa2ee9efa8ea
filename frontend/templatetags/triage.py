"""The triage model's suggestion on a case's page."""

from typing import Any

from django import template

from annotations.referrals.api.triage import describe
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.triage import suggestions_for

register = template.Library()


@register.inclusion_tag("classifiers/suggestion.html")
def triage_suggestion(case: ReferralCase) -> dict[str, Any]:
    photos = [describe(*pair) for pair in suggestions_for(case)]
    for photo in photos:
        for finding in (photo["bcc"], *photo["criteria"]):
            finding["percent"] = _percent(finding["probability"])
        judged = [finding for finding in photo["criteria"] if not finding["may_be_guessing"]]
        photo["unjudged"] = [finding["label"] for finding in photo["criteria"] if finding["may_be_guessing"]]
        photo["present"] = [finding for finding in judged if finding["present"]]
        photo["absent"] = [finding for finding in judged if not finding["present"]]
    return {"photos": photos}


def _percent(probability: float) -> str:
    """A model is never certain, so rounding must not say that it is."""
    return "< 1%" if probability < 0.01 else "> 99%" if probability > 0.99 else f"{probability:.0%}"
