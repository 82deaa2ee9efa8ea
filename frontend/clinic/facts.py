"""What an action on a case rests on. Each is told only as far as this person may see it."""

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from annotations.referrals.models import Outcome, Step
from annotations.referrals.opinion_text import current_diagnosis, current_outcome
from annotations.referrals.selectors import ReferralCase
from frontend.writes.editing import LONGEST_QUOTE
from frontend.writes.seen import Facts


def information(case: ReferralCase) -> Facts:
    facts = {}
    for event in case.timeline:
        if event.step == Step.INFORMED:
            wrote = event.text and _("The referrer added: “%s”") % Truncator(event.text).chars(LONGEST_QUOTE)
            photos = event.detail and f"{event.detail}."
            facts[f"information {event.pk}"] = f"{wrote} {photos}".strip()
    return facts


def opinions(case: ReferralCase) -> Facts:
    facts = {}
    for opinion in case.opinions:
        words = {
            "name": opinion.signature,
            "diagnosis": current_diagnosis(opinion),
            "outcome": Outcome(current_outcome(opinion)).label,
        }
        facts[f"opinion {opinion.pk}"] = _("%(name)s signed an opinion: %(diagnosis)s; %(outcome)s.") % words
        for addendum in opinion.addenda.all():
            words["text"] = Truncator(addendum.text).chars(LONGEST_QUOTE)
            facts[f"addendum {addendum.pk}"] = _("%(name)s signed an addendum: “%(text)s”") % words
    return facts


def biopsy(case: ReferralCase) -> Facts:
    said = _("%(name)s recorded the biopsy result: %(result)s.")
    return {
        f"biopsy {current.pk}": said % {"name": current.author.display_name, "result": current.get_result_display()}
        for current in case.biopsies[:1]
    }


def whole_case(case: ReferralCase) -> Facts:
    return {**information(case), **opinions(case), **biopsy(case)}


def priority(case: ReferralCase) -> Facts:
    now = _("The priority is now “%s”.") % case.referral.get_priority_display()
    return {f"priority {case.referral.priority}": now, **information(case)}


def photo_kinds(case: ReferralCase) -> Facts:
    said = _("Photo %(place)d is now marked “%(kind)s”.")
    return {
        f"photo {photo.pk} {photo.kind}": said % {"place": place, "kind": photo.get_kind_display()}
        for place, photo in enumerate(case.photos, 1)
    }
