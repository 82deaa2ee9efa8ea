"""The admin's pages about people."""

from copy import copy

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from annotations.accounts import identities, links, lockout, second_factor, selectors, services
from annotations.accounts.models import User
from frontend.accounts.forms import NewPersonForm, PersonForm, RuleForm
from frontend.forms import posted, refusals_on
from frontend.pages import admin_page, outcome, user_of
from frontend.writes.seen import Facts, Seen

PAGE_SIZE = 100


@admin_page
def people(request: HttpRequest) -> HttpResponse:
    form, link = NewPersonForm(request.POST or None), None
    if form.is_valid():
        with refusals_on(form):
            link = links.password_link(services.create_user(actor=user_of(request), **form.cleaned_data), request)
            form = NewPersonForm()
    text = request.GET.get("q", "")[:150]
    page = Paginator(selectors.people_matching(text), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "accounts/people.html", {"form": form, "link": link, "page": page, "text": text})


@admin_page
def person(request: HttpRequest, pk: int) -> HttpResponse:
    shown, admin, link = get_object_or_404(User, pk=pk), user_of(request), None
    form = PersonForm(posted(request, "save"), instance=copy(shown))
    seen = Seen(None if form.is_bound else request.POST, _signing_in_facts(shown))
    for action, service, done in (
        ("unlock", lockout.unlock, _("They may try again now.")),
        ("second-factor", second_factor.turn_off, _("Their app and recovery codes no longer work.")),
        ("disconnect", identities.disconnect, _("Single sign-on no longer leads to this account.")),
    ):
        if posted(request, action):
            with outcome(request, done), services.locked_user(pk) as fresh:
                seen.check(_signing_in_facts(fresh))
                service(user=fresh, actor=admin)
            return redirect("person", pk)
    if posted(request, "link"):
        with outcome(request), services.locked_user(pk) as fresh:
            seen.check(_signing_in_facts(fresh))
            link = links.issue_password_link(user=fresh, actor=admin, request=request)
    if form.is_valid():
        with refusals_on(form), services.locked_user(pk) as fresh:
            services.update_user(user=fresh, actor=admin, **form.changes(fresh))
            messages.success(request, _("Saved."))
            return redirect("people")
    context = {
        "person": shown,
        "seen": seen,
        "form": form,
        "link": link,
        "locked": lockout.is_locked(shown),
        "connected": shown.identities.exists(),
        "tokens": selectors.listed_tokens().filter(user=shown).order_by("-pk"),
    }
    return render(request, "accounts/person.html", context)


def _signing_in_facts(user: User) -> Facts:
    """An old tab must not reset the app that they have set up since."""
    since, identities = user.second_factor_since, sorted(user.identities.values_list("pk", flat=True))
    return {
        f"app {since}": _("They have set up two-factor sign-in anew.") if since else _("Their two-factor is now off."),
        f"identities {identities}": _("Their single sign-on was connected or disconnected."),
    }


@admin_page
def rules(request: HttpRequest) -> HttpResponse:
    form = RuleForm(request.POST or None, initial={"second_factor": second_factor.rule()})
    if form.is_valid():
        with refusals_on(form), second_factor.locked_policy() as policy:
            if changes := form.changes(policy):
                second_factor.set_rule(actor=user_of(request), **changes)
            messages.success(request, _("Saved."))
            return redirect("sign-in-rules")
    tokens = selectors.listed_tokens().select_related("user").order_by("-pk")
    context = {
        "form": form,
        "without": selectors.people_without_second_factor().count(),
        "page": Paginator(tokens, PAGE_SIZE).get_page(request.GET.get("page")),
        "idle_minutes": settings.SESSION_COOKIE_AGE // 60,
        "failures": settings.AXES_FAILURE_LIMIT,
        "locked_minutes": settings.AXES_COOLOFF_TIME.seconds // 60,
        "mail": settings.MAIL_CONFIGURED,
        "issuer": settings.OIDC_ISSUER,
    }
    return render(request, "accounts/rules.html", context)
