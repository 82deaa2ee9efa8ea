"""Show how a dropped table would be read and what it would change, take corrections, and import it."""

import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from annotations.consensus.models import PredictionSet
from annotations.consensus.predictions import Predictions
from annotations.jobs.models import Job
from annotations.studies.imports import Preview, drafts
from annotations.studies.imports.purposes import purposes
from annotations.studies.models import Draft, Import
from annotations.studies.selectors import Access
from concordance.errors import InputError
from frontend.managing.imports import sentences
from frontend.managing.imports.controls import changed_settings
from frontend.managing.imports.sections import Sections
from frontend.pages import outcome, study_page
from frontend.writes.seen import Facts, Seen


def _facts(draft: Draft) -> Facts:
    return {f"draft {draft.pk} {draft.version}": _("This is the preview as it now stands.")}


@study_page("manages", unblinds=True)
def preview(request: HttpRequest, access: Access, pk: uuid.UUID) -> HttpResponse:
    draft = drafts.drafts_for(access).filter(pk=pk).first()
    if draft is None:
        if record := drafts.import_of(access.study, pk):
            return _imported(request, record)
        is_anothers = access.study.drafts.filter(pk=pk).exclude(author=access.user).exists()
        anothers = _("Only the manager who uploaded that table can see its preview. It has not been imported.")
        messages.warning(request, anothers if is_anothers else str(drafts.IS_GONE))
        return redirect("import", access.study.slug)
    if request.method == "POST":
        with outcome(request):
            if elsewhere := _act(request, access, draft):
                return elsewhere
        return redirect("import-draft", access.study.slug, pk)
    try:
        shown = drafts.preview_of(draft)
    except InputError as error:
        if record := drafts.import_of(access.study, pk):  # its job ended just now
            return _imported(request, record)
        messages.error(request, str(error))
        return redirect("import", access.study.slug)
    context = {"job": shown} if isinstance(shown, Job) else _described(draft, shown)
    context |= {"draft": draft, "seen": Seen(None, _facts(draft))}
    return TemplateResponse(request, "managing/imports/preview.html", context)


def _act(request: HttpRequest, access: Access, draft: Draft) -> HttpResponse | None:
    """None leads back to the preview. A form with any correction imports nothing, since nobody has seen its plan."""
    action = request.POST.get("action")
    with drafts.locked(draft):
        Seen(request.POST, {}).check(_facts(draft))
        if action == "afresh":
            drafts.change_draft(draft, mapping={})
            return None
        if action != "discard" and _correct(request, draft):
            if action == "import":
                messages.info(request, _("You changed something, so nothing is imported yet. Check this preview."))
            return None
    if action == "discard":
        drafts.discard_draft(draft)
        messages.success(request, _("The table was discarded."))
        return redirect("import", access.study.slug)
    if action == "import":
        digest = request.POST.get("digest", "")
        done = drafts.confirm_draft(study=access.study, draft_id=draft.pk, actor=access.user, digest=digest)
        return None if isinstance(done, Job) else _imported(request, done)
    drafts.change_draft(draft)  # the study may have changed since a large table was read
    return None


def _correct(request: HttpRequest, draft: Draft) -> bool:
    """Whether anything was changed. The settings of one purpose say nothing about another."""
    purpose, name = request.POST.get("purpose") or draft.purpose, request.POST.get("name", draft.name).strip()
    if purpose != draft.purpose:
        drafts.change_draft(draft, purpose=purpose)
        return True
    is_renamed, settings = name != draft.name, changed_settings(request.POST)
    if is_renamed:
        drafts.change_draft(draft, name=name)
    if settings:
        drafts.settle(draft, settings)
    return is_renamed or bool(settings)


def _imported(request: HttpRequest, record: Import) -> HttpResponse:
    slug = record.study.slug
    if record.undone_at:
        messages.info(request, _("That table was imported, and the import has been undone."))
    elif record.purpose == Predictions.key:
        added = _("“%s” was added.") % record.report["name"]
        messages.success(request, f"{added} {record.description}")
        return redirect(reverse("compare", args=[slug], fragment="top"))
    else:
        messages.success(request, f"{_('The table was imported.')} {sentences.of_import(record)}")
    return redirect("import", slug)


def _described(draft: Draft, shown: Preview) -> dict[str, Any]:
    context = {
        "proposal": shown.proposal,
        "sections": Sections(draft.study, draft.purpose, shown),
        "purposes": [(key, purpose.title) for key, purpose in purposes.items()],
        "name_length": PredictionSet.MAX_NAME_LENGTH if draft.purpose == Predictions.key else None,
        "remembered": draft.remembered,
        "also_holds": shown.also_holds,
        "has_choices": bool(shown.chosen.to_json()),
    }
    if plan := shown.plan:
        parts = (plan.readings, plan.references, plan.details)
        context |= {
            "plan": plan,
            "description": shown.report["description"],
            "stored": sentences.what_is_stored(plan),
            "left": sentences.what_is_left_out(shown.proposal) + sentences.what_is_left(plan),
            "changes": [change for part in parts if part for change in part.examples],
        }
    return context
