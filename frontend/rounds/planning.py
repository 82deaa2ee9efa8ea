"""The page on which a study's size is planned."""

from dataclasses import asdict, fields
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from annotations.studies.models import Study
from annotations.studies.selectors import Access
from annotations.studies.services import uploads
from annotations.studies.services.revisions import locked
from annotations.studies.services.size_plans import latest_plan, save_plan
from concordance.errors import InputError
from concordance.from_json import from_json
from concordance.planning.pilots import pilot_variances
from concordance.planning.plans import AIMS, AucDifference, KappaInterval, KappaTest, Plan, plan
from concordance.readers.obuchowski_rockette import Variances
from concordance.report import planning
from concordance.tables.ratings import Wanted, propose_ratings
from frontend.forms import posted, refusals_on
from frontend.number_fields import DecimalNumber
from frontend.pages import study_page
from frontend.writes.seen import Facts, Seen

VARIANCES = [each.name for each in fields(Variances)]
PERCENTAGES = ("prevalence", "power")


def _number(label: Any, initial: float | None = None, help_text: Any = "") -> DecimalNumber:
    return DecimalNumber(label=label, initial=initial, required=False, help_text=help_text)


class PlanForm(forms.Form):
    name = forms.ChoiceField(
        label=_("What the study must show"),
        choices=[
            (KappaInterval.name, _("Kappa, with an interval that is narrow enough")),
            (KappaTest.name, _("That kappa is above a given value")),
            (AucDifference.name, _("A difference in AUC between two rounds")),
        ],
        initial=KappaInterval.name,
        widget=forms.RadioSelect,
    )
    kappa = _number(_("Expected kappa"), 0.6)
    lower = _number(_("Lowest limit"), 0.5)
    upper = _number(_("Highest limit"), 0.7)
    null = _number(_("Kappa to rule out"), 0.4)
    prevalence = _number(
        _("Prevalence (%)"), 30, _("How often raters say yes. Plan for your rarest important feature.")
    )
    effect = _number(_("Difference in AUC that matters"), 0.05)
    power = _number(_("Power (%)"), 80)
    alpha = _number(_("Significance level"), 0.05)
    raters = forms.IntegerField(label=_("Raters"), initial=4)
    images = forms.IntegerField(label=_("Images that you have (optional)"), required=False)
    pilot = forms.FileField(
        label=_("A pilot's table"),
        required=False,
        help_text=_(
            "With the columns image, rater, round, rating and truth. It fills in the figures below, and is not kept."
        ),
    )
    cases = forms.IntegerField(label=_("Cases in the pilot"), required=False)
    interaction = _number(_("Round × reader"))
    error = _number(_("Error variance"))
    cov1 = _number("Cov1", help_text=_("Same reader, other round."))
    cov2 = _number("Cov2", help_text=_("Other reader, same round."))
    cov3 = _number("Cov3", help_text=_("Other reader and round."))

    def variance_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in VARIANCES]

    def plan(self) -> Plan:
        """Raises `InputError`."""
        data, kind = dict(self.cleaned_data), cast(Any, AIMS[self.cleaned_data["name"]])
        if kind is AucDifference and data["pilot"]:
            table = propose_ratings(uploads.read_upload(data["pilot"]), wanted=Wanted()).require()
            data |= asdict(pilot_variances(table))
            self.data = {**cast(Any, self.data).dict(), **{name: data[name] for name in VARIANCES}}
        needed = [each.name for each in fields(kind) if each.name != "pilot"] + VARIANCES * (kind is AucDifference)
        if blank := [str(self[name].label) for name in needed if data[name] is None]:
            raise InputError(_("Still to fill in: %s.") % ", ".join(blank))
        data |= {name: data[name] / 100 for name in PERCENTAGES if name in needed}
        data["pilot"] = Variances(*map(data.__getitem__, VARIANCES))
        return plan(kind(**{each.name: data[each.name] for each in fields(kind)}), data["raters"], data["images"])


def _as_typed(stored: dict[str, Any]) -> dict[str, Any]:
    aim = {**stored["aim"], **stored["aim"].get("pilot", {}), "pilot": None}
    aim |= {name: f"{100 * aim[name]:g}" for name in PERCENTAGES if name in aim}
    return {
        **aim,
        "raters": stored["raters"],
        "images": None if stored["images"] == stored["needed"] else stored["images"],
    }


def _facts(study: Study) -> Facts:
    saved = latest_plan(study)
    return {f"plan {saved.pk}": planning.sentences(from_json(Plan, saved.content))[0]} if saved else {}


@study_page("manages")
def size_plan(request: HttpRequest, access: Access) -> HttpResponse:
    """A link may bring a pilot's variances, from the results of an earlier study."""
    study, saved = access.study, latest_plan(access.study)
    linked = {name: request.GET[name] for name in ("name", *VARIANCES) if name in request.GET}
    form = PlanForm(
        request.POST or None, request.FILES or None, initial={**(_as_typed(saved.content) if saved else {}), **linked}
    )
    found, seen = (
        from_json(Plan, saved.content) if saved and not linked and not form.is_bound else None,
        Seen(request.POST, _facts(study)),
    )
    if form.is_valid():
        with refusals_on(form):
            found = form.plan()
            if posted(request, "save"):
                with locked(study.pk) as fresh:
                    seen.check(_facts(fresh))
                    save_plan(study=fresh, plan=found, actor=access.user)
                messages.success(request, _("The plan is saved, and the report cites it."))
                return redirect("size-plan", study.slug)
    context: dict[str, Any] = {"form": form, "seen": seen, "saved": saved}
    if found:
        context |= {
            "sentences": planning.sentences(found),
            "plot": planning.plot(found),
            "table": planning.alternatives(found),
        }
    return TemplateResponse(request, "rounds/plan.html", context)
