"""Import tables of labels, reference results and metadata."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from annotations.jobs.models import Job
from annotations.jobs.selectors import jobs_for
from annotations.studies import imports
from annotations.studies.imports import direct
from annotations.studies.selectors import Access
from annotations.studies.services import uploads
from frontend.forms import posted, refusals_on
from frontend.pages import study_page


class TableForm(forms.Form):
    file = forms.FileField(label=_("CSV or Excel file"), widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"}))


class LabelsForm(TableForm):
    question = forms.ChoiceField(label=_("With a column per rater, the question is"), required=False)
    with_repeats = forms.BooleanField(
        label=_("A second row for the same image and rater is a repeat reading"), required=False
    )


@study_page("manages")
def tables(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    kinds = {"labels": LabelsForm, "reference": TableForm, "metadata": TableForm}
    shown = {
        name: form(data := posted(request, name), request.FILES if data else None, prefix=name)
        for name, form in kinds.items()
    }
    questions = [(question.key, question.title) for question in study.protocol.questions]
    shown["labels"].fields["question"].choices = [("", _("Not such a table")), *questions]  # type: ignore[attr-defined]
    for name, form in shown.items():
        if form.is_valid():
            with refusals_on(form, "file"):
                said = _import_labels(access, form) if name == "labels" else _import_details(access, name, form)
                messages.success(request, said)
                return redirect("import", study.slug)
    jobs = jobs_for(access.user).filter(subject=study.subject, kind=direct.job_kind_of("labels")).order_by("-pk")[:3]
    return TemplateResponse(request, "managing/import.html", {**shown, "jobs": jobs})


def _import_labels(access: Access, form: forms.Form) -> str:
    sent = form.cleaned_data
    options = imports.Options(sent["question"] or None, sent["with_repeats"])
    report = direct.upload_table(
        study=access.study, purpose="labels", file=sent["file"], actor=access.user, options=options
    )
    if isinstance(report, Job):
        return str(_("The table is large, so it is being imported in the background."))
    said = _("Readings added: %(added)d. Corrected: %(corrected)d. Already there: %(unchanged)d.") % report
    return " ".join([said, *_passed_over(report["withdrawn"]), report["description"]])


def _import_details(access: Access, name: str, form: forms.Form) -> str:
    importer = imports.import_reference if name == "reference" else imports.import_metadata
    report = importer(study=access.study, data=uploads.read_upload(form.cleaned_data["file"]), actor=access.user)
    said = [_("Rows matched to an image: %d.") % report.matched, *_passed_over(report.withdrawn), report.description]
    if report.waiting:
        said.insert(1, _("Rows that name no image yet, and apply when it arrives: %d.") % report.waiting)
    return " ".join(said)


def _passed_over(rows: int) -> list[str]:
    return [_("Rows passed over, because consent was withdrawn: %d.") % rows] if rows else []
