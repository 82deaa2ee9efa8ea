"""Readers' accuracy, the rounds compared, and results by subgroup."""

from dataclasses import asdict, replace
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from annotations.jobs.models import Job
from annotations.rounds.choices import Choices, Field, ratings_in, report_with, reported_choices
from annotations.rounds.findings import Findings, findings_or_job
from annotations.studies import fields
from annotations.studies.models import Study
from annotations.studies.selectors import Access
from annotations.studies.services.revisions import locked
from concordance.errors import InputError
from concordance.planning.plans import AucDifference
from concordance.report.readers import accuracy as readers
from frontend.number_fields import DecimalNumber, number_box
from frontend.pages import outcome, study_page
from frontend.writes.seen import Facts, Seen

OF_CASES, OF_RATERS = "case:", "rater:"


class AccuracyForm(forms.Form):
    question = forms.ChoiceField(label=_("Against the reference for"))
    positive = forms.MultipleChoiceField(
        label=_("Positive answers"), required=False, widget=forms.CheckboxSelectMultiple
    )
    rating = forms.ChoiceField(label=_("Curves from"), required=False)
    threshold = DecimalNumber(
        label=_("Positive from a rating of"), required=False, help_text=_("A grade is its place on the scale, from 1.")
    )

    def __init__(self, study: Study, choices: Choices) -> None:
        super().__init__(initial=asdict(choices))
        protocol, offered = study.protocol, self.fields
        kind = protocol.question(choices.question).answers
        offered["question"].choices = [(each.key, each.title) for each in protocol.categorical]  # type: ignore[attr-defined]
        offered["positive"].choices = [(kind.text(code), kind.label(code)) for code in kind.choices]  # type: ignore[attr-defined]
        own = _("The answer and its confidence") if kind.question.confidence else _("The answer alone")
        offered["rating"].choices = [("", own), *((each.key, each.title) for each in ratings_in(protocol))]  # type: ignore[attr-defined]


def _number(text: str | None) -> float | None:
    try:
        return DecimalNumber(required=False).clean(text)
    except forms.ValidationError:
        raise InputError(_("“%s” is not a number.") % str(text)[:30]) from None


def _chosen(request: HttpRequest, study: Study) -> Choices:
    """What the address says, or else what the report uses. Another question's positive answers are dropped."""
    asked = request.GET
    if "question" not in asked:
        return replace(reported_choices(study), by=[])
    positive = asked.getlist("positive") if asked.get("was", asked["question"]) == asked["question"] else []
    return Choices(str(asked["question"]), positive, asked.get("rating", ""), _number(asked.get("threshold")))


def _facts(study: Study) -> Facts:
    return {f"reported {study.reported}": str(_("Someone has changed what the report shows."))}


def _found(request: HttpRequest, study: Study, choices: Choices) -> dict[str, Any]:
    found = findings_or_job(study, choices, any_revision="afresh" not in request.GET)
    if isinstance(found, Job):
        return {"job": found}
    return {"findings": found, "is_behind": found.revision < study.revision, "seen": Seen(None, _facts(study))}


def _page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Once a job is under way, the page waits for that one, however the study changes meanwhile."""
    if "afresh" in request.GET:
        query = request.GET.copy()
        del query["afresh"]
        return redirect(f"{request.path}?{query.urlencode()}")
    return TemplateResponse(request, template, context)


@study_page("manages", unblinds=True)
def accuracy(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    if request.method == "POST":
        with outcome(request, str(_("The report now measures accuracy in this way."))), locked(study.pk) as fresh:
            Seen(request.POST, _facts(fresh)).check(_facts(fresh))
            report_with(
                study=fresh, choices=replace(_chosen(request, fresh), by=reported_choices(fresh).by), actor=access.user
            )
        return redirect("results-accuracy", study.slug)
    try:
        context = _found(request, study, _chosen(request, study))
    except InputError as error:
        context = {**_found(request, study, replace(reported_choices(study), by=[])), "error": str(error)}
    found: Findings | None = context.get("findings")
    if found and found.choices.question:
        context["form"] = AccuracyForm(study, found.choices)
        kind = study.protocol.question(found.choices.question)
        context |= {"question": kind, "positive": list(map(kind.answers.word_for, found.choices.positive))}
    if found and found.accuracy:
        context |= {
            "sections": readers.readers_document(found.accuracy),
            "roc": readers.roc(found.accuracy),
            "rocs": list(readers.readers_rocs(found.accuracy)),
        }
        if found.accuracy.auc.variances and found.accuracy.is_graded:
            context["pilot"] = urlencode(
                {
                    "name": AucDifference.name,
                    **{name: f"{value:.6g}" for name, value in asdict(found.accuracy.auc.variances).items()},
                }
            )
    return _page(request, "rounds/accuracy.html", context)


@study_page("manages", unblinds=True)
def across_rounds(request: HttpRequest, access: Access) -> HttpResponse:
    context = _found(request, access.study, replace(reported_choices(access.study), by=[]))
    found: Findings | None = context.get("findings")
    if found:
        of_accuracy = (
            readers.readers_document(found.accuracy)[1:] if found.accuracy and len(found.accuracy.rounds) > 1 else []
        )
        context["sections"] = [*of_accuracy, *found.agreement_sections(access.study)]
    return _page(request, "rounds/across_rounds.html", context)


class SubgroupForm(forms.Form):
    by = forms.ChoiceField(label=_("Divide by"))
    cut = DecimalNumber(
        label=_("Cut numbers at"), required=False, widget=number_box("decimal", placeholder=_("Median"))
    )

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data)
        of_cases = [name for name, values in fields.examples_of(study, 1).items() if values]
        of_cases += [fields.SET] * study.images.exclude(set_name="").exists()
        groups = ((_("Cases"), OF_CASES, of_cases), (_("Raters"), OF_RATERS, fields.rater_fields(study)))
        self.offered = [
            (title, [(prefix + name, fields.title_of(name)) for name in names])
            for title, prefix, names in groups
            if names
        ]
        self.fields["by"].choices = self.offered  # type: ignore[attr-defined]

    @property
    def field(self) -> Field:
        prefix, _colon, name = self.cleaned_data["by"].partition(":")
        return Field(name, of_raters=f"{prefix}:" == OF_RATERS, cut=self.cleaned_data["cut"])


@study_page("manages", unblinds=True)
def subgroups(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    form, reported = SubgroupForm(request.GET if "by" in request.GET else None, study), reported_choices(study)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        if request.method == "POST":
            with outcome(request, str(_("Saved."))), locked(study.pk) as fresh:
                Seen(request.POST, _facts(fresh)).check(_facts(fresh))
                others = [
                    each
                    for each in reported_choices(fresh).by
                    if replace(each, cut=None) != replace(form.field, cut=None)
                ]
                by = [*others, form.field] if request.POST.get("action") == "report" else others
                report_with(study=fresh, choices=replace(reported_choices(fresh), by=by), actor=access.user)
            return redirect(request.get_full_path())
        context |= {
            **_found(request, study, replace(reported, by=[form.field])),
            "is_reported": form.field in reported.by,
        }
        if "findings" in context:
            context["sections"] = context["findings"].subgroup_sections(study)
    context["reported"] = [
        (
            fields.title_of(each.name),
            urlencode(
                {
                    "by": (OF_RATERS if each.of_raters else OF_CASES) + each.name,
                    "cut": "" if each.cut is None else each.cut,
                }
            ),
        )
        for each in reported.by
    ]
    return _page(request, "rounds/subgroups.html", context)
