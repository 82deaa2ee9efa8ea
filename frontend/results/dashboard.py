"""The summary of a study's results, and the pages one click deeper."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from annotations.consensus.selectors import statistics_for
from annotations.studies.progress import progress_of
from annotations.studies.selectors import Access
from concordance.report.analysis import scope, sentences
from concordance.report.analysis.headline import headline
from concordance.report.analysis.pairs import QUESTIONS_ACROSS
from concordance.report.names import pair_name
from frontend.pages import study_page
from frontend.results import by_answer
from frontend.results.links import links_of
from frontend.results.live import live_page
from frontend.results.paging import RATERS_AT_ONCE, part_of, some_raters

PAIRS_AT_ONCE = 15  # every pair of six raters
PAIR_ROWS = 300  # on a question's page, which has a table of them for each weighting
PAIR_ROWS_AT_ONCE = 50
TENDENCY_ROWS = 500
MOST_RATER_LINKS = 60
PANELS_IN_SUMMARY = 9


@study_page("sees_results", unblinds=True)
def summary(request: HttpRequest, access: Access) -> HttpResponse:
    statistics, fresh = statistics_for(access)
    links, questions = links_of(access.study), statistics.categorical
    few = statistics.pairs.listed <= PAIRS_AT_ONCE
    busiest = sorted(statistics.hamming, key=lambda pair: -pair.n)[:PANELS_IN_SUMMARY]
    explanations = [(finding.text, links.question(finding.question)) for finding in sentences.explanations(statistics)]
    findings_shown = max(4, len(questions) // 3)
    return live_page(
        request,
        access,
        "results/summary.html",
        fresh,
        statistics=statistics,
        raters=some_raters(request, statistics.raters),
        progress=part_of(
            request,
            "progress",
            _("Raters"),
            progress_of(access.study),
            RATERS_AT_ONCE,
            name=lambda row: row.member.name,
        ),
        idle=sentences.idle(statistics, most=RATERS_AT_ONCE),
        has_pairs=questions and statistics.anonymous_votes < statistics.readings,
        agreement=sentences.agreement(statistics),
        explanations=explanations[:findings_shown],
        more_explanations=explanations[findings_shown:],
        pair_kappas=sentences.pair_kappas(statistics),
        distances=sentences.distances(statistics),
        ground_truth=sentences.ground_truth(statistics),
        other_methods=sentences.other_methods(statistics),
        diagnosis=headline(statistics, links),
        other_questions=[
            (found, links.question(key), found.tables(key, links, ())[:1])
            for key, found in statistics.other_questions.items()
        ],
        verified=[(key, question) for key, question in questions.items() if question.reference],
        others_verified=[
            (found.title, links.question(key))
            for key, found in statistics.other_questions.items()
            if found.has_reference
        ],
        whole_table=few and len(questions) <= 2 * QUESTIONS_ACROSS,
        shown_pairs=None if few else {(pair.a, pair.b) for pair in busiest},
        panels=None if few else PANELS_IN_SUMMARY,
    )


@study_page("sees_results", unblinds=True)
def questions(request: HttpRequest, access: Access) -> HttpResponse:
    statistics, fresh = statistics_for(access)
    agreement = sentences.agreement(statistics)
    return live_page(request, access, "results/questions.html", fresh, statistics=statistics, agreement=agreement)


@study_page("sees_results", unblinds=True)
def question(request: HttpRequest, access: Access, position: int) -> HttpResponse:
    protocol, links = access.study.protocol, links_of(access.study)
    if not 1 <= position <= len(protocol.keys):
        raise Http404
    statistics, fresh = statistics_for(access)
    asked = protocol.questions[position - 1]
    context: dict[str, Any] = {
        name: (protocol.questions[at].title, links.question(protocol.keys[at]))
        for name, at in (("before", position - 2), ("after", position))
        if 0 <= at < len(protocol.keys)
    }
    shown = some_raters(request, statistics.raters)
    context |= {"statistics": statistics, "asked": asked, "key": asked.key, "raters": shown}
    if other := statistics.other_questions.get(asked.key):
        tables = other.tables(asked.key, links, shown.items)
        return live_page(request, access, "results/other_question.html", fresh, found=other, tables=tables, **context)
    found = statistics.categorical[asked.key]
    if not by_answer.fits_whole(found, len(shown.items)):
        context["by_answer"] = by_answer.on_request(request, statistics, links, asked.key)
    return live_page(
        request,
        access,
        "results/question.html",
        fresh,
        found=found,
        findings=[finding.under_its_heading for finding in found.findings if finding.kind != "partial_verification"],
        pairs=part_of(
            request,
            "pairs",
            _("Pairs"),
            scope.rater_pairs(statistics),
            PAIR_ROWS_AT_ONCE,
            whole_up_to=PAIR_ROWS // (1 + len(found.weighted)),
            name=lambda pair: pair_name(*pair),
        ),
        disputed_url=links.images(question=asked.key, show="disagreement"),
        **context,
    )


@study_page("sees_results", unblinds=True)
def pairs(request: HttpRequest, access: Access) -> HttpResponse:
    statistics, fresh = statistics_for(access)
    rater = request.GET.get("rater", "")
    listed = [pair for pair in scope.rater_pairs(statistics) if not rater or rater in pair]
    page = Paginator(listed, PAIRS_AT_ONCE).get_page(request.GET.get("page"))
    context = {"statistics": statistics, "rater": rater, "page": page, "distances": sentences.distances(statistics)}
    return live_page(request, access, "results/pairs.html", fresh, **context)


@study_page("sees_results", unblinds=True)
def raters(request: HttpRequest, access: Access) -> HttpResponse:
    statistics, fresh = statistics_for(access)
    links, rater = links_of(access.study), request.GET.get("rater", "")
    rater = rater if rater in statistics.raters else ""
    measured, leaning = some_raters(request, statistics.raters), statistics.tendencies.leaning
    at_once = max(1, min(RATERS_AT_ONCE, TENDENCY_ROWS // max(leaning.values(), default=1)))
    return live_page(
        request,
        access,
        "results/raters.html",
        fresh,
        statistics=statistics,
        rater=rater,
        lead=sentences.one_rater(statistics, rater) if rater else sentences.leaning(statistics),
        readings=statistics.readings_per_rater.get(rater),
        leaning=part_of(request, "leaning", _("Raters"), list(leaning), at_once, name=str),
        measured=measured if statistics.other_questions and not rater else None,
        other_tables=[
            table
            for key, found in statistics.other_questions.items()
            for table in found.by_rater(key, links, [rater] if rater else measured.items)
        ],
        everyone=[
            (name, links.rater(name)) for name in statistics.raters if len(statistics.raters) <= MOST_RATER_LINKS
        ],
        findings=[finding for finding in statistics.findings if finding.rater == rater] if rater else [],
    )
