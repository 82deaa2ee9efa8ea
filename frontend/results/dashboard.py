"""The summary of a study's results, and the pages one click deeper."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse

from annotations.consensus.selectors import statistics_for
from annotations.studies.progress import progress_of
from annotations.studies.selectors import Access
from frontend.pages import study_page
from frontend.results import distances, sentences
from frontend.results.cells import Json
from frontend.results.links import Links
from frontend.results.live import live_page
from frontend.results.study_tables import QUESTIONS_ACROSS, diagnosis_key, rater_pairs

PAIRS_AT_ONCE = 15  # every pair of six raters
RATERS_AT_ONCE = 30
PANELS_IN_SUMMARY = 9


@study_page("sees_results", unblinds=True)
def summary(request: HttpRequest, access: Access) -> HttpResponse:
    statistics, fresh = statistics_for(access)
    links, questions = Links.of(access.study), statistics["questions"]
    listed = rater_pairs(statistics)
    few = len(listed) <= PAIRS_AT_ONCE
    busiest = sorted(statistics["hamming"], key=lambda pair: -pair["n"])[:PANELS_IN_SUMMARY]
    return live_page(
        request,
        access,
        "results/summary.html",
        fresh,
        statistics=statistics,
        progress=progress_of(access.study),
        idle=[name for name, readings in statistics["readings_per_rater"].items() if not readings],
        active_raters=sum(map(bool, statistics["readings_per_rater"].values())),
        agreement=sentences.agreement(statistics),
        explanations=[
            (found["text"], links.question(found["question"])) for found in sentences.explanations(statistics)
        ],
        findings_shown=max(4, len(questions) // 3),
        pair_kappas=sentences.pair_kappas(statistics),
        distances=sentences.distances(statistics),
        ground_truth=sentences.ground_truth(statistics),
        other_methods=sentences.other_methods(statistics),
        diagnosis=_diagnosis(statistics, links),
        verified=[(key, question) for key, question in questions.items() if question["reference"]],
        whole_table=few and len(questions) <= 2 * QUESTIONS_ACROSS,
        shown_pairs=None if few else {(pair["a"], pair["b"]) for pair in busiest},
        panels=None if few else PANELS_IN_SUMMARY,
    )


def _diagnosis(statistics: Json, links: Links) -> dict[str, Any] | None:
    if (key := diagnosis_key(statistics)) is None:
        return None
    question, method = statistics["questions"][key], statistics["method"]
    binary = question["kind"] == "binary"
    accuracy = question["consensus_accuracy"].get(method)
    score = accuracy and accuracy["ppv" if binary else "accuracy"]
    if not score or score["value"] is None or (not binary and question["reference"]["partial_verification"]):
        score = None  # accuracy is biased, so it is no headline
    ties = accuracy["ties"] if score and not binary else 0
    narrowed = {"answer": "1"} if binary else {"with_ties": 1 if ties else None}
    scored = links.images(question=key, a=f"consensus:{method}", b="reference", **narrowed)
    return {
        "question": question,
        "shared_url": links.images(question=key, show="shared", compared=distances.compared(statistics)),
        "binary": binary,
        "score": score,
        "named": bool(statistics["diagnosis"]),
        "confirmed": score and sum(row[at] for at, row in enumerate(accuracy["confusion"]) if at or not binary),
        "ties": ties,
        "score_url": "#reference" if statistics["settings"]["anchor"] else scored,
    }


@study_page("sees_results", unblinds=True)
def questions(request: HttpRequest, access: Access) -> HttpResponse:
    statistics, fresh = statistics_for(access)
    agreement = sentences.agreement(statistics)
    return live_page(request, access, "results/questions.html", fresh, statistics=statistics, agreement=agreement)


@study_page("sees_results", unblinds=True)
def question(request: HttpRequest, access: Access, position: int) -> HttpResponse:
    protocol, links = access.study.protocol, Links.of(access.study)
    if not 1 <= position <= len(protocol.keys):
        raise Http404
    statistics, fresh = statistics_for(access)
    asked = protocol.questions[position - 1]
    neighbours = {
        name: (protocol.questions[at].title, links.question(protocol.keys[at]))
        for name, at in (("before", position - 2), ("after", position))
        if 0 <= at < len(protocol.keys)
    }
    return live_page(
        request,
        access,
        "results/question.html",
        fresh,
        statistics=statistics,
        asked=asked,
        key=asked.key,
        found=statistics["questions"][asked.key],
        findings=[
            sentences.without_label(finding, asked.title)
            for finding in statistics["findings"]
            if finding["question"] == asked.key and finding["kind"] != "partial_verification"
        ],
        page=Paginator(statistics["raters"], RATERS_AT_ONCE).get_page(request.GET.get("page")),
        disputed_url=links.images(question=asked.key, show="disagreement"),
        **neighbours,
    )


@study_page("sees_results", unblinds=True)
def pairs(request: HttpRequest, access: Access) -> HttpResponse:
    statistics, fresh = statistics_for(access)
    rater = request.GET.get("rater", "")
    listed = [pair for pair in rater_pairs(statistics) if not rater or rater in pair]
    page = Paginator(listed, PAIRS_AT_ONCE).get_page(request.GET.get("page"))
    context = {"statistics": statistics, "rater": rater, "page": page, "distances": sentences.distances(statistics)}
    return live_page(request, access, "results/pairs.html", fresh, **context)


@study_page("sees_results", unblinds=True)
def raters(request: HttpRequest, access: Access) -> HttpResponse:
    statistics, fresh = statistics_for(access)
    links, rater = Links.of(access.study), request.GET.get("rater", "")
    rater = rater if rater in statistics["raters"] else ""
    return live_page(
        request,
        access,
        "results/raters.html",
        fresh,
        statistics=statistics,
        rater=rater,
        leaning=sentences.leaning(statistics),
        leans=rater in sentences.leaning_raters(statistics),
        judged=rater in sentences.judged_raters(statistics),
        readings=statistics["readings_per_rater"].get(rater),
        everyone=[(name, links.rater(name)) for name in statistics["raters"]],
        findings=[found for found in statistics["findings"] if rater and found["rater"] == rater],
    )
