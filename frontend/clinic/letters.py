"""A reply as a letter: what was signed, and apart from that, what has happened since."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from annotations.referrals import selectors
from annotations.referrals.models import Letter
from annotations.referrals.models.referrals import DOUBTING_STEPS
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import viewing
from frontend.pages import user_of


@never_cache
def reply_page(request: HttpRequest, number: int) -> HttpResponse:
    case = selectors.case_for(user_of(request), number)
    if not case.letters:
        return redirect("case", number)
    version = request.GET.get("version", str(case.letters[0].number))
    letter = next((each for each in case.letters if str(each.number) == version), None)
    if letter is None:
        raise Http404
    viewing.record_view(case)
    since = case.information_since(letter)
    context = {
        "superseded_by": case.letters[0] if letter != case.letters[0] else None,
        "doubts": [event for event in since if event.step in DOUBTING_STEPS],
        "later": [event for event in since if event.step not in DOUBTING_STEPS],
        "others": [opinion for opinion in case.opinions if opinion.pk != letter.opinion_id],
    }
    return render(request, "clinic/reply.html", letter_context(case, letter) | context)


def letter_context(case: ReferralCase, letter: Letter) -> dict[str, Any]:
    particulars = letter.content.particulars
    is_reply = bool(letter.number) or (letter.opinion_id and letter.opinion_id == case.referral.reply_id)
    earlier = [each for each in case.letters if not letter.number or (each.number or 0) < letter.number]
    return {
        "case": case,
        "referral": case.referral,
        "letter": letter,
        "statement": letter.statement,
        "particulars": particulars,
        "photo": next((photo for photo in case.photos if photo.pk == particulars.photo), None),
        "signature": letter.opinion.signature if letter.opinion_id else case.user.display_name,
        "replaced": earlier if is_reply else [],
    }
