"""The adjudication queue, and the list of decisions."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotations.consensus import adjudication, final_consensus, selectors, services
from annotations.studies.fields import shown_to_raters
from annotations.studies.selectors import Access, images_for
from annotations.studies.services.revisions import locked
from concordance.labels import CANNOT_ASSESS
from concordance.protocol import Question
from concordance.report.names import status_names
from concordance.report.stored_sentences import retold
from concordance.truth.adaptive import WITHOUT_MAJORITY
from concordance.truth.inference import STATUSES
from frontend.answers import DIGITS
from frontend.forms import posted, refusals_on
from frontend.pages import study_page
from frontend.results.tiles import answer_text
from frontend.writes.seen import Facts, Seen

USUAL_REASONS = {
    "Q": _("Clear on review"),
    "W": _("Follows from the definition"),
    "E": _("Borderline; my best judgement"),
}


class PlaceForm(forms.Form):
    """Either a named answer, or a place in the queue: `skip` counts those passed over."""

    image = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    question = forms.CharField(required=False)
    skip = forms.IntegerField(required=False, min_value=0)


class TakeBackForm(forms.Form):
    reason = forms.CharField(max_length=500, required=False)


class DecisionForm(forms.Form):
    """`typed` is for an answer that is on no list."""

    answer = forms.CharField(required=False)
    typed = forms.CharField(required=False, max_length=200)
    reason = forms.CharField(max_length=500, error_messages={"required": _("Give a reason.")})

    def clean(self) -> None:
        data = self.cleaned_data
        data["answer"] = data.get("typed") or data.get("answer")
        if not data["answer"] and "typed" not in self.errors:
            self.add_error("answer", _("Choose an answer."))


def _decided(question: Question, level: str) -> str:
    return question.answers.label(question.answers.stored_code(level)) if level else str(_("Taken back"))


@study_page("adjudicates", unblinds=True)
def adjudicate(request: HttpRequest, access: Access) -> HttpResponse:
    place = PlaceForm(request.GET)
    if not place.is_valid():
        raise Http404
    result = selectors.result_for(access)
    queue, skip = adjudication.queue_for(access, result), place.cleaned_data["skip"] or 0
    context: dict[str, Any] = {"queue": queue, "skip": skip, "fresh": selectors.freshness(access.study, result)}
    if place.cleaned_data["image"] and place.cleaned_data["question"] in access.study.protocol.keys:
        image = get_object_or_404(images_for(access).analysed(), number=place.cleaned_data["image"])
        key = place.cleaned_data["question"]
    elif place.cleaned_data["image"] or request.method == "POST":
        raise Http404  # a decision names its image, since the queue may have moved
    elif skip < len(queue.waiting):
        image, key = images_for(access).get(pk=queue.waiting[skip][0]), queue.waiting[skip][1]
    else:
        return TemplateResponse(request, "adjudication/queue.html", context)

    def dispute_now() -> adjudication.Dispute:
        return adjudication.dispute_for(access, result, image, key)

    taking_back = posted(request, "take-back")
    form = TakeBackForm(taking_back) if taking_back else DecisionForm(posted(request, "decide"))
    dispute = dispute_now()
    seen = Seen(form.data, _facts(dispute))
    if form.is_valid():
        with refusals_on(form), locked(access.study.pk):
            dispute = dispute_now()
            seen.check(_facts(dispute))
            answer, reason = form.cleaned_data.get("answer"), form.cleaned_data["reason"] or str(_("Taken back"))
            services.decide(image=image, question=key, answer=answer, reason=reason, actor=access.user)
            if taking_back:
                messages.success(request, _("The decision is taken back."))
                return redirect("decisions", access.study.slug)
            if "doubted" in request.GET:
                return redirect("doubted", access.study.slug)
            return redirect(reverse("adjudicate", args=[access.study.slug], query={"skip": skip} if skip else None))
    context |= {"form": form, "seen": seen, "reasons": USUAL_REASONS, **_shown(dispute)}
    context["skip_url"] = _skip_url(request, access, skip)
    context["details"] = shown_to_raters(access.study, image.pk)
    context["last"] = (
        selectors.decisions_for(access).filter(author=access.user).select_related("image").order_by("pk").last()
    )
    return TemplateResponse(request, "adjudication/queue.html", context)


def _skip_url(request: HttpRequest, access: Access, skip: int) -> str:
    if "doubted" in request.GET:
        return reverse("doubted", args=[access.study.slug])
    return reverse(
        "adjudicate", args=[access.study.slug], query={"skip": skip if request.GET.get("image") else skip + 1}
    )


def _facts(dispute: adjudication.Dispute) -> Facts:
    """What a decision rests on: the votes, and the decision that it replaces."""
    votes = sorted(dispute.votes.items(), reverse=True)
    tally = ", ".join(f"{dispute.question.answers.label(code)} {count}" for code, count in votes)
    facts = {f"votes {votes}": _("The votes are now: %s.") % (tally or _("none"))}
    for last in dispute.decisions[:1]:
        said = _("%(who)s has decided “%(answer)s”.") if last.answer else _("%(who)s has taken the decision back.")
        facts[f"decision {last.pk}"] = said % {
            "who": last.author.display_name,
            "answer": _decided(dispute.question, last.answer),
        }
    return facts


def _shown(dispute: adjudication.Dispute) -> dict[str, Any]:
    question = dispute.question
    codes = question.answers.choices or sorted(code for code in {*dispute.votes, dispute.inferred} if code >= 0)
    has_probability = dispute.inferred >= 0 and question.answers.are_categories
    return {
        "dispute": dispute,
        "choices": [
            {
                "value": question.answers.text(code),
                "label": question.answers.label(code),
                "votes": dispute.votes[code],
                "key": "" if question.answers.entry else DIGITS[i : i + 1],  # digits are typed
            }
            for i, code in enumerate(codes)
        ],
        "mark": status_names()[dispute.status] if STATUSES.index(dispute.status) in WITHOUT_MAJORITY else None,
        "cannot_assess": dispute.votes[CANNOT_ASSESS],
        "inferred": question.answers.label(dispute.inferred) if dispute.inferred >= 0 else None,
        "merged_by": _(question.answers.merged_by) if question.answers.merged_by else None,
        "percent": min(99, round(100 * dispute.certainty)) if has_probability else None,
        "history": [(decision, _decided(question, decision.answer)) for decision in dispute.decisions],
    }


@study_page("adjudicates", unblinds=True)
def decisions(request: HttpRequest, access: Access) -> HttpResponse:
    queue = adjudication.queue_for(access, selectors.result_for(access))
    standing = final_consensus.standing_decisions(access.study).select_related("image", "author").order_by("-pk")
    if "flagged" in request.GET:
        standing = standing.filter(pk__in=queue.contradicted)
    page = Paginator(standing, 50).get_page(request.GET.get("page"))
    questions = {question.key: question for question in access.study.protocol.questions}
    rows = [(row, questions[row.question], _decided(questions[row.question], row.answer)) for row in page]
    return TemplateResponse(request, "adjudication/decisions.html", {"queue": queue, "page": page, "rows": rows})


@study_page("adjudicates", unblinds=True)
def doubted(request: HttpRequest, access: Access) -> HttpResponse:
    result = selectors.result_for(access)
    page = Paginator(adjudication.doubts_for(access, result), 50).get_page(request.GET.get("page"))
    rows = [
        (
            each,
            *(answer_text(each.question, code) for code in (each.given, each.rival, each.final)),
            min(99, round(100 * each.chance)),
        )
        for each in page
    ]
    context = {"page": page, "rows": rows, "fresh": selectors.freshness(access.study, result)}
    context["unaided"] = [retold(reason) for reason in sorted(selectors.why_unaided(result))] if result else []
    return TemplateResponse(request, "adjudication/doubted.html", context)
