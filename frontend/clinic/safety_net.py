"""The cases that must not be forgotten."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from annotations.referrals import selectors
from annotations.referrals.models import Concern
from annotations.referrals.services import viewing
from frontend.pages import user_of

SHOWN = 25
LISTS = {
    Concern.UNOPENED: (
        _("Urgent news that the referrer has not opened"),
        _("Reach the referrer in another way, and record that on the case."),
    ),
    Concern.BIOPSY_AWAITED: (
        _("Biopsies advised that have no result"),
        _("Record the result on the case, or why none will come. An inconclusive one does not count."),
    ),
    Concern.DISPUTED: (_("Opinions that differ"), _("A reviewer who has signed decides which is the reply.")),
    Concern.UNREAD: (_("New information that no reviewer has opened"), _("Opening the case takes it off this list.")),
}


@never_cache
def safety_net(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    selectors.require_oversight(user)
    lists, referrals = [], set()
    for concern, (title, advice) in LISTS.items():
        found = selectors.follow_ups_for(user, concern).select_related("referral__referrer", "referral__reviewer")
        page = Paginator(found, SHOWN).page(1)
        lists.append({"concern": concern, "title": title, "advice": advice, "page": page})
        referrals |= {follow_up.referral for follow_up in page}
    viewing.record_listing(user, referrals)
    return render(request, "clinic/safety_net.html", {"lists": lists})
