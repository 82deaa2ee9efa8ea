"""The list of studies, and each study's front page."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.humanize.templatetags.humanize import intcomma
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.response import TemplateResponse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext
from django.views.decorators.http import require_POST

from annotations.studies import selectors
from annotations.studies.models import Study
from annotations.studies.pace import paces_of
from annotations.studies.progress import Progress, awaited_raters, progress_of, shortage_of
from annotations.studies.selectors import Access
from annotations.studies.services import members, panels, reminders
from annotations.studies.services import studies as services
from annotations.studies.services.revisions import locked
from annotations.studies.tally import Tally, flagged_images, tally_of
from concordance.protocol import Protocol, Question
from concordance.protocol.shipped import DEFAULT, SHIPPED
from concordance.text import listed
from frontend.forms import refusals_on
from frontend.pages import outcome, study_page, user_of
from frontend.writes.seen import Facts, Seen

STARTER_PROTOCOL = Protocol((Question("C1", criterion=True, label="First criterion"),))


class NewStudyForm(forms.Form):
    title = forms.CharField(label=gettext_lazy("Title"), max_length=200, widget=forms.TextInput({"autofocus": True}))
    slug = forms.SlugField(
        label=gettext_lazy("Short name"),
        max_length=60,
        required=False,
        help_text=gettext_lazy("For addresses and file names. Leave it blank to have one made from the title."),
    )
    protocol = forms.ChoiceField(
        label=gettext_lazy("Questions"),
        choices=[
            *((name, gettext_lazy(shipped.summary)) for name, shipped in SHIPPED.items()),
            ("own", gettext_lazy("My own, which I define next")),
        ],
        initial=DEFAULT.name,
        widget=forms.RadioSelect,
    )


def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    only_clinic = user.clinic_role and not user.may_create_studies and not selectors.memberships(user).exists()
    return redirect("clinic" if only_clinic else "studies")


def studies(request: HttpRequest) -> HttpResponse:
    return render(request, "managing/studies.html", {"accesses": selectors.accesses_of(user_of(request))})


def new_study(request: HttpRequest) -> HttpResponse:
    if not user_of(request).may_create_studies:
        raise PermissionDenied(_("Ask an admin for the right to create studies."))
    form = NewStudyForm(request.POST or None)
    if form.is_valid():
        title, own = form.cleaned_data["title"], form.cleaned_data["protocol"] == "own"
        with refusals_on(form, "slug"):
            protocol = STARTER_PROTOCOL if own else SHIPPED[form.cleaned_data["protocol"]].protocol
            study = services.create_study(
                slug=form.cleaned_data["slug"], title=title, protocol=protocol, actor=user_of(request)
            )
            return redirect("protocol" if own else "study", study.slug)
    return render(request, "managing/new_study.html", {"form": form})


@study_page("member")
def overview(request: HttpRequest, access: Access) -> HttpResponse:
    rows = progress_of(access.study, blind=access.member if access.blinded else None)
    context = _for_manager(access, rows) if access.manages else {}
    if access.member and access.rates:
        context["own"] = next((row for row in rows if row.member == access.member), None)
        context["own_late"] = selectors.late_count(access.study, access.member)
    return TemplateResponse(request, "managing/overview.html", context)


def _for_manager(access: Access, rows: list[Progress]) -> dict[str, Any]:
    study = access.study
    tally, late = tally_of(study), selectors.late_readings(study)
    return {
        "seen": Seen(None, _state_of(study)),
        "progress": rows,
        "paces": paces_of(study, rows),
        "unread_sets": [each for each in panels.sets_of(study) if each.is_short] if study.panels.exists() else [],
        "included_raters": sum(not row.member.excluded_reason for row in rows),
        "tally": tally,
        "set_apart": _set_apart(tally),
        # A manager who rates could tell from these counts whether their last image was a repeat.
        "hides_repeats": access.blinded and study.repeat_percent > 0,
        "flagged_images": flagged_images(study),
        "late": late.count(),
        "late_by_closing": late.filter(after_unblinding=False).count(),
        "shortage": shortage_of(study),
        "awaited": awaited_raters(study),
    }


def _state_of(study: Study) -> Facts:
    closed = _("The study has been closed.") if study.closed_at else _("The study has been reopened.")
    facts = {f"closed {study.closed_at}": closed}
    if study.unblinded_at:
        facts["unblinded"] = _("The study has been unblinded.")
    return facts


def _set_apart(tally: Tally) -> list[str]:
    parts = [
        (tally.repeats, ngettext("%s repeat", "%s repeats", tally.repeats)),
        (tally.other_rounds, _("%s in other rounds")),
        (tally.training, _("%s in training")),
        (tally.flagged, _("%s flagged")),
        (tally.too_late, _("%s too late")),
        (tally.by_excluded_raters, _("%s by excluded raters")),
    ]
    return [words % intcomma(count) for count, words in parts if count]


@require_POST
@study_page("manages")
def move(request: HttpRequest, access: Access) -> HttpResponse:
    if (chosen := request.POST.get("move", "")) in services.MOVES:
        said = {
            "close": _("The study is closed."),
            "reopen": _("The study is open."),
            "unblind": _("The study is unblinded."),
        }
        with outcome(request, said[chosen]), locked(access.study.pk) as fresh:
            Seen(request.POST, _state_of(fresh)).check(_state_of(fresh))
            services.MOVES[chosen](study=access.study, actor=access.user)
    return redirect("study", access.study.slug)


@require_POST
@study_page("manages")
def remind(request: HttpRequest, access: Access) -> HttpResponse:
    with outcome(request):
        reminded = reminders.remind_raters(study=access.study, actor=access.user)
        unmailed = [each.name for each in reminded if not (settings.MAIL_CONFIGURED and each.user and each.user.email)]
        if reminded:
            messages.success(request, _("Reminded: %s.") % listed(each.name for each in reminded))
        else:
            messages.info(
                request, _("Nobody was reminded. They have nothing to read now, or were reminded in the last 12 hours.")
            )
        if unmailed:
            messages.warning(request, _("No mail can reach %s, who will see it on signing in.") % listed(unmailed))
    return redirect("study", access.study.slug)


@require_POST
@study_page("manages")
def look(request: HttpRequest, access: Access) -> HttpResponse:
    """A manager who also rates has read the warning, and goes on."""
    if access.member and access.blinded:
        members.record_look(access.member)
    target = request.POST.get("next", "")
    safe = target.startswith("/") and url_has_allowed_host_and_scheme(target, allowed_hosts=None)
    return redirect(target) if safe else redirect("study", access.study.slug)
