"""What raters see, and a study's rounds."""

from dataclasses import dataclass

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from annotations.rounds.opening import open_round
from annotations.studies import fields
from annotations.studies.models import AdviceKind, PictureKind, Round, Study, Timing
from annotations.studies.progress import RoundProgress, round_progress
from annotations.studies.rounds import has_rounds, rounds_of, truth_round
from annotations.studies.selectors import Access
from annotations.studies.services import rounds
from annotations.studies.services.revisions import locked
from concordance.report.language import joined
from frontend.forms import refusals_on
from frontend.pages import outcome, study_page
from frontend.rounds.forms import NewRoundForm, ShownForm
from frontend.writes.seen import Facts, Seen


@dataclass(frozen=True)
class Listed:
    round: Round
    shows: str
    when: str
    progress: RoundProgress
    can_go: bool


def _shows(own: Round) -> str:
    parts = [str(PictureKind(kind).label) for kind in own.pictures] or [_("Every picture")]
    parts += map(fields.title_of, own.fields)
    if own.advice == AdviceKind.MODEL:
        parts.append(_("The predictions of %s") % own.basis["model"])
    elif own.advice:
        parts.append(_("The panel's anonymous votes"))
    return " · ".join(parts)


def _when(own: Round) -> str:
    if own.timing != Timing.WASHOUT:
        return own.get_timing_display() or _("First")
    said = _("After a washout of %g days") % own.washout_days
    return joined([said, _("counterbalanced")]) if own.counterbalanced else said


def _facts(study: Study) -> Facts:
    facts = {
        f"{own.pk} {own.name} {own.pictures} {own.fields}": _("“%(round)s” now shows: %(shows)s.")
        % {"round": own, "shows": _shows(own)}
        for own in rounds_of(study)
    }
    return {**facts, f"truth {truth_round(study).pk}": _("“%s” now gives the ground truth.") % truth_round(study)}


@study_page("manages")
def shown(request: HttpRequest, access: Access, number: int = 1) -> HttpResponse:
    study = access.study
    if not 1 <= number <= len(rounds_of(study)):
        raise Http404
    own = rounds_of(study)[number - 1]
    form, seen = ShownForm(request.POST or None, access, own, name=own.name), Seen(request.POST, _facts(study))
    if form.is_valid():
        with refusals_on(form), locked(study.pk) as fresh:
            seen.check(_facts(fresh))
            rounds.change_round(study=fresh, number=number, actor=access.user, **form.shown)
            messages.success(request, _("Saved."))
            return redirect("rounds" if has_rounds(fresh) else "shown", study.slug)
    return TemplateResponse(request, "rounds/shown.html", {"form": form, "seen": seen, "round": own})


@study_page("manages")
def round_list(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    if request.method == "POST":
        chosen = {str(own.number): own.number for own in rounds_of(study)}
        with outcome(request, _("Saved.")), locked(study.pk) as fresh:
            Seen(request.POST, _facts(fresh)).check(_facts(fresh))
            if number := chosen.get(request.POST.get("truth", "")):
                rounds.set_truth_round(study=fresh, number=number, actor=access.user)
            elif number := chosen.get(request.POST.get("remove", "")):
                rounds.remove_round(study=fresh, number=number, actor=access.user)
        return redirect("rounds", study.slug)
    listed = [
        Listed(own, _shows(own), _when(own), round_progress(study, own), not rounds.why_round_stays(study, own))
        for own in rounds_of(study)
    ]
    context = {"listed": listed, "truth": truth_round(study), "seen": Seen(None, _facts(study))}
    return TemplateResponse(request, "rounds/rounds.html", context)


@study_page("manages")
def new_round(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    form, seen = NewRoundForm(request.POST or None, access, rounds_of(study)[-1]), Seen(request.POST, _facts(study))
    if form.is_valid():
        with refusals_on(form), locked(study.pk) as fresh:
            seen.check(_facts(fresh))
            added = open_round(study=fresh, actor=access.user, **form.arguments)
            cases = round_progress(fresh, added).cases
            messages.success(
                request, _("“%(round)s” is open. Cases in it: %(cases)d.") % {"round": added, "cases": cases}
            )
            return redirect("rounds", study.slug)
    return TemplateResponse(
        request, "rounds/new_round.html", {"form": form, "seen": seen, "number": len(rounds_of(study)) + 1}
    )
