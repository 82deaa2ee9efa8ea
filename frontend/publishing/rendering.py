"""The report as files. A large study's are made by a job, and kept while nothing happens in the study."""

import base64
import hashlib
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TypedDict
from urllib.parse import urlencode

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import mark_safe
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from annotations.jobs.models import Job
from annotations.languages import ENGLISH
from annotations.releases import selectors
from annotations.studies.deferring import Task, outcome_of_job, outcome_or_job
from annotations.studies.models import KeptOutcome, Study
from annotations.studies.services.revisions import FIT_JOB, RECOMPUTE_JOB
from annotations.studies.size import is_large
from concordance.report.language import in_english
from frontend.publishing import REPORT_JOB
from frontend.publishing.contents import report_of

EXPORTED = "report.exported"
KEPT_FOR = timedelta(days=1)
STYLESHEETS = ("site.css", "results/tables.css", "publishing/report.css")


class Rendered(TypedDict):
    page: str
    file: str
    policy: str
    figures: dict[str, str]


def render_report(study: Study, *, real_names: bool, reasons: str = "", made: int | None = None) -> Rendered:
    """`made` is the job that makes it. The page's downloads are then of this very report, in English."""
    styles = "".join(Path(str(finders.find(name))).read_text(encoding="utf-8") for name in STYLESHEETS)
    digest = base64.b64encode(hashlib.sha256(styles.encode()).digest()).decode()
    # The file carries its policy too, for when it is opened from a disk.
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'; form-action 'none'"
    report = report_of(study, real_names=real_names, reasons=reasons)
    context = {
        "report": report,
        "styles": mark_safe(styles),
        "policy": policy,
        "query": query_for(real_names, reasons, made),
        "other_names": query_for(not real_names, reasons, None),
    }
    page = render_to_string("publishing/report.html", {**context, "online": True})
    if get_language() != ENGLISH:
        report = context["report"] = replace(report)  # the same facts, without the wording that it has kept
    with in_english():
        file = render_to_string("publishing/report.html", context)
        figures = {figure.file: str(figure.svg) for figure in [*report.figures.values(), *report.ability_figures]}
    return Rendered(page=page, file=file, policy=policy, figures=figures)


def query_for(real_names: bool, reasons: str, made: int | None) -> str:
    asked = {"names": int(real_names), "reasons": reasons, "made": made}
    query = urlencode({name: value for name, value in asked.items() if value})
    return f"?{query}" if query else ""


def report_or_job(study: Study, *, real_names: bool, reasons: str, made: int | None) -> Rendered | Job:
    """That of the job `made` if it is still kept: while raters read, no report would stay current for long enough."""
    name = "report with names" if real_names else "report"
    if reasons:
        name += ", quoting reasons"
    if get_language() != ENGLISH:
        name += f", {get_language()}"
    task = Task(REPORT_JOB, name, _("Write the report"), {"real_names": real_names, "reasons": reasons})
    if made and (found := outcome_of_job(study, task, made)):
        return found
    return outcome_or_job(study, task, large=is_large(study), is_current=partial(_is_current, study))


def _is_current(study: Study, report: KeptOutcome) -> bool:
    """A fit, an experiment, a release or a new example changes the report, but not the study's revision."""
    since = report.job.created_at
    if report.revision != study.revision or timezone.now() - since >= KEPT_FOR:
        return False
    return not selectors.anything_happened(study, since, apart_from=(EXPORTED, REPORT_JOB, RECOMPUTE_JOB, FIT_JOB))
