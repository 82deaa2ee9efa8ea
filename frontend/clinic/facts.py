"""What an action on a case rests on. Each is told only as far as this person may see it."""

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from annotations.referrals.lesion_text import detail_in_words
from annotations.referrals.letter_text import summary
from annotations.referrals.selectors import ReferralCase
from frontend.writes.editing import LONGEST_QUOTE
from frontend.writes.seen import Facts


def information(case: ReferralCase) -> Facts:
    facts = {}
    for event in case.timeline:
        if event.informs:
            what = (
                f"{event.get_step_display()} ({detail_in_words(event)})" if event.detail else event.get_step_display()
            )
            quote = Truncator(event.text).chars(LONGEST_QUOTE)
            facts[f"information {event.pk}"] = f"{what}: “{quote}”" if quote else f"{what}."
    return facts


def opinions(case: ReferralCase) -> Facts:
    facts = {}
    for opinion in case.opinions:
        said = (
            _("%(name)s corrected their opinion: %(says)s.")
            if opinion.letter.revision > 1
            else _("%(name)s signed an opinion: %(says)s.")
        )
        advice = Truncator(opinion.statement.advice).chars(LONGEST_QUOTE)
        words = said % {"name": opinion.signature, "says": summary(opinion.statement)}
        facts[f"letter {opinion.letter.pk}"] = f"{words} “{advice}”" if advice else words
    return facts


def biopsy(case: ReferralCase) -> Facts:
    said = _("%(name)s recorded the biopsy result: %(result)s.")
    return {
        f"biopsy {current.pk}": said % {"name": current.author.display_name, "result": current.title}
        for current in case.biopsies[:1]
    }


def whole_case(case: ReferralCase) -> Facts:
    alarm = {"cancer": _("A reviewer suspects a cancer.")} if case.cancer_suspected and not case.opinions else {}
    return {**information(case), **opinions(case), **biopsy(case), **alarm}


def priority(case: ReferralCase) -> Facts:
    now = _("The priority is now “%s”.") % case.referral.get_priority_display()
    return {f"priority {case.referral.priority}": now, **information(case)}


def photo_kinds(case: ReferralCase) -> Facts:
    said = _("Photo %(place)d is now marked “%(kind)s”.")
    return {
        f"photo {photo.pk} {photo.kind}": said % {"place": place, "kind": photo.get_kind_display()}
        for place, photo in enumerate(case.photos, 1)
    }
