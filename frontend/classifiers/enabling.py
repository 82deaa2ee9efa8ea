"""The admin's choice of the one model that scores referrals."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from annotations.classifiers import selectors, services
from annotations.classifiers.models import TrainedModel
from annotations.jobs.models import State
from annotations.jobs.selectors import jobs_for
from annotations.referrals.triage import TRIAGE_JOB
from concordance.learning.backbone import extra_is_installed
from concordance.report.learning import evaluation_cells
from concordance.report.table import Cell
from frontend.pages import admin_page, outcome, user_of
from frontend.writes.seen import Facts, Seen


@admin_page
def triage_model(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    candidates = selectors.triage_candidates(user)
    enabled = selectors.enabled_model()
    seen = Seen(request.POST or None, _facts(enabled))

    def check(now_on: TrainedModel | None) -> None:
        seen.check(_facts(now_on))

    if request.method == "POST":
        chosen = {str(model.pk): model for model in candidates}.get(request.POST.get("model", ""))
        if chosen:
            with outcome(request, _("The model is on. It scores referrals that arrive from now on.")):
                services.enable_model(model=chosen, actor=user, check=check)
        elif request.POST.get("model") == "none":
            with outcome(request, _("No model scores referrals now.")):
                services.disable_model(actor=user, check=check)
        else:
            raise Http404
        return redirect("triage-model")
    latest = jobs_for(user).filter(kind=TRIAGE_JOB, state__in=(State.DONE, State.FAILED)).order_by("-pk").first()
    context = {
        "installed": extra_is_installed(),
        "enabled": enabled,
        "seen": seen,
        "candidates": [_candidate(model) for model in candidates],
        "job": latest if latest and latest.state == State.FAILED else None,
    }
    return TemplateResponse(request, "classifiers/triage_model.html", context)


def _candidate(model: TrainedModel) -> tuple[TrainedModel, int, list[Cell], bool]:
    """With its test on BCC: the images, the figures, and whether it may be guessing."""
    key = model.bcc_key or ""
    tested = model.measures.test[key]
    return model, tested.auc.n, evaluation_cells(tested), model.may_be_guessing(key)


def _facts(enabled: TrainedModel | None) -> Facts:
    if enabled is None:
        return {"no model": _("No model is on now.")}
    return {f"model {enabled.pk}": _("Model %s is on now.") % enabled}
