"""Every answer on one image, as tables."""

import numpy as np
from django.http import HttpRequest
from django.utils.translation import gettext as _

from annotations.consensus.final_consensus import Truth
from annotations.consensus.result_chunks import Chunk
from annotations.consensus.sources import Sources
from concordance.labels import UNANSWERED, codeword
from concordance.protocol import Question
from concordance.report import numbers
from concordance.report.names import method_name, source_name, status_names
from concordance.report.table import Cell, Row, Table
from concordance.truth.inference import METHODS, STATUSES, TIE
from frontend.results.links import links_of
from frontend.results.paging import RATERS_AT_ONCE, part_of
from frontend.results.tiles import answer_text

MOST_READINGS = 60  # side by side


def answer_tables(request: HttpRequest, sources: Sources, chunk: Chunk, row: int) -> dict[str, object]:
    protocol, links, final = sources.study.protocol, links_of(sources.study), sources.final_truth(chunk)

    def name_of(at: int) -> str:
        return source_name(f"{'repeat' if chunk.occasion[at] else 'rater'}:{sources.result.raters[chunk.rater[at]]}")

    every = np.flatnonzero(chunk.image == row).tolist()
    part = part_of(request, "readings", _("Readings"), every, RATERS_AT_ONCE, whole_up_to=MOST_READINGS, name=name_of)
    own = part.items
    has_reference = bool((chunk.reference[row] != UNANSWERED).any())
    shown = list(chunk.truths) if protocol.categorical else METHODS[:1]  # they differ only on categories
    readings, truths = [], []
    for at, question in enumerate(protocol.questions):
        agreed, url = int(final.answers[row, at]), links.question(question.key)
        given = [_given(question, code, agreed) for code in chunk.answers[own, at].tolist()]
        status = status_names(question.answers.merged_by)[STATUSES[final.status[row, at]]]
        settled = Cell(answer_text(question, agreed), status, words=True)
        readings.append(Row(question.title, [*given, settled], url))
        inferred = [_inferred(question, chunk.truths[method], row, at) for method in shown]
        reference = [Cell(answer_text(question, int(chunk.reference[row, at])), words=True)] if has_reference else []
        truths.append(Row(question.title, inferred + reference, url))
    names = [name_of(at) for at in own]
    legend = _("≠ marks an answer that differs from the final consensus.") if protocol.categorical else ""
    if legend and protocol.categorical != protocol.questions:
        legend = _("≠ marks a choice of answer that differs from the final consensus.")
    if chunk.occasion[own].any():
        legend += " " + _("A second reading by the same rater gives no vote.")
    chances = _("Go by Auto's probability. The majority's is its share of the votes, and Dawid-Skene's runs too high.")
    last = [_("Reference")] if has_reference else []
    if protocol.categorical:
        caption, methods = (
            _("Each method's answer and its probability, before adjudication."),
            [*map(method_name, shown)],
        )
    else:
        caption, methods, chances = _("The consensus before adjudication."), [_("Consensus")], ""
    return {
        "readings": [Table(_("Each rater's answers."), [_("Question"), *names, _("Consensus")], readings, legend)],
        "truths": [Table(caption, [_("Question"), *methods, *last], truths, chances)],
        "read": bool(own),
        "part": part,
        "codeword": codeword(protocol, final.answers[row]),
    }


def _given(question: Question, code: int, agreed: int) -> Cell:
    differs = question.answers.are_categories and code >= 0 and agreed >= 0 and code != agreed
    return Cell(("≠\u00a0" if differs else "") + answer_text(question, code), words=True, look="low" if differs else "")


def _inferred(question: Question, truth: Truth, row: int, at: int) -> Cell:
    code = int(truth.answers[row, at])
    if code < 0:
        return Cell(_("tie") if truth.status[row, at] == TIE else "–", words=True)
    if question.answers.merged_by:
        return Cell(answer_text(question, code), _(question.answers.merged_by), words=True)
    return Cell(answer_text(question, code), numbers.decimal(truth.probability[row, at], 3), words=True)
