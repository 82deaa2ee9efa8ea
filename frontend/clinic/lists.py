"""The reviewers' worklist, a referrer's own cases, and notifications."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotations.accounts.models import User
from annotations.accounts.services import locked_user
from annotations.referrals import selectors
from annotations.referrals.models import Concern, Priority, Referral
from annotations.referrals.selectors import Show
from annotations.referrals.services import viewing, worklist
from annotations.referrals.services.notifications import mark_read
from frontend.pages import outcome, user_of
from frontend.writes.seen import Facts, Seen

PAGE_SIZE = 50
REFERRERS_VIEWS = (Show.ALL, Show.OPEN, Show.WAITING, Show.BIOPSY_AWAITED, Show.ANSWERED, Show.CLOSED)


class FilterForm(forms.Form):
    search = forms.CharField(
        label=_("Search"),
        max_length=200,
        required=False,
        widget=forms.SearchInput({"placeholder": _("Pseudonym, site, history or number"), "autocomplete": "off"}),
    )
    show = forms.ChoiceField(label=_("Show"), choices=Show.choices, required=False)
    priority = forms.ChoiceField(label=_("Priority"), choices=[("", _("Any")), *Priority.choices], required=False)


class ReferrersFilterForm(FilterForm):
    show = forms.ChoiceField(label=_("Show"), choices=[(s.value, s.label) for s in REFERRERS_VIEWS], required=False)


@never_cache
def start(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    selectors.require_clinic(user)
    oversees = selectors.oversees_clinic(user)
    form = (FilterForm if oversees else ReferrersFilterForm)(request.GET)
    form.is_valid()
    usual = {"show": Show.OPEN if oversees else Show.ALL}
    filters = usual | {name: value for name, value in form.cleaned_data.items() if value}
    found = selectors.worklist(user, **filters)
    if not oversees:
        found = found.order_by("-pk")
    page = selectors.page_of(found, request.GET.get("page"), PAGE_SIZE, searched="search" in filters)
    context = {"form": form, "page": page, "filtered": filters != usual}
    if oversees:
        return render(request, "clinic/worklist.html", context | _for_reviewers(user, list(page)))
    return render(request, "clinic/referrals.html", context | _for_referrers(user, list(page)))


def _for_reviewers(user: User, listed: list[Referral]) -> dict[str, Any]:
    """What waits for this very person, or for a decision, comes first, whatever its place in the list."""
    yours, attention = _first(selectors.worklist(user, show=Show.ASKED)), _first(selectors.needing_attention())
    shown = {*listed, *yours, *attention}
    viewing.record_listing(user, shown)
    return {
        "yours": yours,
        "attention": attention,
        "concerns": selectors.concerns_of(shown),
        "counts": {show: selectors.worklist(user, show=show).count() for show in ("unclaimed", "overdue", "mine")},
    }


def _for_referrers(user: User, listed: list[Referral]) -> dict[str, Any]:
    waiting = {
        name: _first(selectors.worklist(user, show=show))
        for name, show in (("yours", Show.WAITING), ("unopened", Show.UNOPENED))
    }
    viewing.record_listing(user, {*listed, *waiting["yours"], *waiting["unopened"]})
    return {
        **waiting,
        "replies": selectors.replies_of(listed),
        "concerns": selectors.concerns_of(listed),
        "biopsies": selectors.biopsies_of(listed),
        "awaited": selectors.follow_ups_for(user, Concern.BIOPSY_AWAITED).count(),
        "unread": set(selectors.notifications_for(user).filter(read_at=None).values_list("referral", flat=True)),
    }


def _first(found: QuerySet[Referral]) -> list[Referral]:
    return list(found.select_related("referrer", "reviewer")[:PAGE_SIZE])


@require_POST
def take_next(request: HttpRequest) -> HttpResponse:
    if referral := worklist.claim_next(actor=user_of(request)):
        return redirect("case", referral.pk)
    messages.info(request, _("No case is waiting for a reviewer."))
    return redirect("clinic")


@never_cache
def notifications(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    selectors.require_clinic(user)
    if request.method == "POST":
        with outcome(request), locked_user(user.pk):
            Seen(request.POST, {}).check(_newest(user))
            mark_read(user)
        return redirect("notifications")
    seen = Seen(None, _newest(user))
    page = Paginator(selectors.notifications_for(user), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "clinic/notifications.html", {"page": page, "seen": seen})


def _newest(user: User) -> Facts:
    said = _("There is news of case %(number)d: %(news)s.")
    return {
        f"notification {newest.pk}": said % {"number": newest.referral_id, "news": newest.get_news_display()}
        for newest in selectors.notifications_for(user)[:1]
    }
