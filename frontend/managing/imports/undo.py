"""Undo an import, after saying what goes with it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from annotations.studies import selectors
from annotations.studies.imports import undoing
from annotations.studies.imports.purposes import purposes
from annotations.studies.selectors import Access
from annotations.studies.services.revisions import locked
from frontend.managing.imports import sentences
from frontend.pages import outcome, study_page
from frontend.writes.seen import Facts, Seen


def _facts(plan: undoing.Undoing) -> Facts:
    return {f"undo {plan.digest}": _("The page now shows what undoing it would do.")}


@study_page("manages")
def undo(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    study = access.study
    record = get_object_or_404(selectors.imports_for(access), pk=pk)
    plan = undoing.plan_undo(record)
    if record.undone_at:
        messages.info(request, _("That import has already been undone."))
        return redirect("import", study.slug)
    seen = Seen(request.POST, _facts(plan))
    if request.method == "POST":
        with outcome(request):
            with locked(study.pk):  # a large undo takes many transactions, and checks the digest again itself
                seen.check(_facts(plan))
            undoing.undo_import(record=record, actor=access.user, expected=plan.digest)
            messages.success(request, _("The import was undone."))
            return redirect("import", study.slug)
        return redirect("undo-import", study.slug, pk)
    context = {
        "record": record,
        "kind": purposes[record.purpose].title,
        "conflicts": plan.conflicts,
        "going": sentences.what_goes(plan),
        "staying": sentences.what_stays(plan),
        "seen": seen,
    }
    return TemplateResponse(request, "managing/imports/undo.html", context)
