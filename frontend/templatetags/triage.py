"""The triage model's suggestion on a case's page."""

from typing import Any

from django import template

from annotations.referrals.api.triage import describe
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.triage import suggestions_for
from concordance.report import numbers

register = template.Library()


@register.inclusion_tag("classifiers/suggestion.html")
def triage_suggestion(case: ReferralCase) -> dict[str, Any]:
    photos = [describe(*pair) for pair in suggestions_for(case)]
    for photo in photos:
        for finding in (photo["bcc"], *photo["criteria"]):
            finding["percent"] = numbers.probability(finding["probability"])
        judged = [finding for finding in photo["criteria"] if not finding["may_be_guessing"]]
        photo["unjudged"] = [finding["label"] for finding in photo["criteria"] if finding["may_be_guessing"]]
        photo["present"] = [finding for finding in judged if finding["present"]]
        photo["absent"] = [finding for finding in judged if not finding["present"]]
    return {"photos": photos}
