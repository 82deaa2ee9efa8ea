"""Tables of agreement among all raters."""

from dataclasses import replace
from typing import NamedTuple

from concordance.agreement.bands import is_conclusive
from concordance.agreement.cohen import NOTHING_SHARED
from concordance.intervals import Estimate
from concordance.report import cells, numbers
from concordance.report.analysis.pairs import pair_weights, weightings
from concordance.report.analysis.scope import among_compared, diagnosis_key
from concordance.report.language import clinical_term, ngettext
from concordance.report.language import gettext as _
from concordance.report.links import Links
from concordance.report.names import band_names
from concordance.report.table import Cell, Row, Table
from concordance.results import NOT_BINARY, QuestionAnalysis, Statistics


class _Coefficient(NamedTuple):
    name: str
    found: Estimate
    is_kappa: bool = False


def _coefficients(question: QuestionAnalysis) -> list[_Coefficient]:
    """Each is a column of `agreement` and a row of `coefficients`, wherever those are shown."""
    return [
        _Coefficient(_("Fleiss' kappa"), question.fleiss_kappa, is_kappa=True),
        _Coefficient(_("Gwet's AC1"), question.gwet_ac1),
        _Coefficient(_("Krippendorff's alpha"), question.krippendorff_alpha),
        _Coefficient(_("Raw agreement"), question.percent_agreement),
    ]


def _weighted_coefficients(question: QuestionAnalysis) -> list[_Coefficient]:
    listed = []
    for weights, found in weightings(question):
        listed += [
            _Coefficient(_("Fleiss' kappa, %s") % weights, found.fleiss_kappa, is_kappa=True),
            _Coefficient(_("Gwet's AC2, %s") % weights, found.gwet_ac2),
        ]
    if listed:
        listed.append(_Coefficient(_("Krippendorff's alpha, ordinal"), question.krippendorff_alpha_ordinal))
    return listed


def agreement(statistics: Statistics, links: Links) -> list[Table]:
    """Returns a row for each categorical question, and then the first table of each other question."""
    others = [table for key, found in statistics.other_questions.items() for table in found.tables(key, links, ())[:1]]
    questions, links = statistics.categorical, among_compared(statistics, links)
    if not questions:
        return others
    rows = [_agreement_row(question, key, links) for key, question in questions.items()]
    head = [_("Question"), *(each.name for each in _coefficients(next(iter(questions.values()))))]
    head += [_("Positive agreement"), _("Negative agreement"), _("Prevalence"), _("Kappa is")]
    return [Table(_("Agreement among all raters, with 95% intervals."), head, rows, cells.low_legend()), *others]


def _agreement_row(question: QuestionAnalysis, key: str, links: Links) -> Row:
    shared = links.images(question=key, show="shared")
    row = [
        cells.kappa(each.found, shared) if each.is_kappa else cells.estimate(each.found, shared)
        for each in _coefficients(question)
    ]
    row += [
        cells.estimate(question.positive_agreement, links.images(question=key, show="shared", given="1")),
        cells.estimate(question.negative_agreement, links.images(question=key, show="shared", given="0")),
        cells.estimate(
            question.prevalence["1"] if question.is_yes_or_no else NOT_BINARY,
            links.images(question=key, show="answered"),
        ),
        Cell(_strength(question), words=True),
    ]
    return Row(question.title, row, links.question(key))


def _strength(question: QuestionAnalysis) -> str:
    if question.band is None:
        return "–"
    if not is_conclusive(question.fleiss_kappa):
        return _("uncertain")
    return band_names().get(question.band, _("no better than chance"))


def coefficients(statistics: Statistics, links: Links, key: str) -> list[Table]:
    """Returns every measure of agreement on one question, with its standard error."""
    question, links = statistics.categorical[key], among_compared(statistics, links)
    shared, answered = (links.images(question=key, show=show) for show in ("shared", "answered"))
    rows = [
        Row(each.name, cells.spelled_out(each.found, shared, is_kappa=each.is_kappa))
        for each in _coefficients(question) + _weighted_coefficients(question)
    ]
    if question.is_yes_or_no:
        specific, prevalences = {"1": _("Positive agreement"), "0": _("Negative agreement")}, {"1": _("Prevalence")}
    else:
        specific = {level: _("Agreement on %s") % clinical_term(level) for level in question.levels}
        prevalences = {level: _("Prevalence of %s") % clinical_term(level) for level in question.levels}
    for level, label in specific.items():
        url = links.images(question=key, show="shared", given=level)
        rows.append(Row(label, cells.spelled_out(question.specific_agreement[level], url)))
    rows += [
        Row(label, cells.spelled_out(question.prevalence[level], answered)) for level, label in prevalences.items()
    ]
    caption = _("%s: agreement among all raters.") % question.title
    return [Table(caption, [_("Measure"), *cells.spelled_out_head(_("Value"))], rows)]


def diagnosis(statistics: Statistics, links: Links) -> list[Table]:
    """Returns the agreement on the diagnosis, as papers give it: Fleiss' kappa, and the mean and SD of Cohen's."""
    key = diagnosis_key(statistics)
    if key is None:
        return []
    question = statistics.categorical[key]
    shared = among_compared(statistics, links).images(question=key, show="shared")
    summary = question.cohen_summary
    over = ngettext("%d pair", "%d pairs", summary.pairs) % summary.pairs
    even = summary.least == summary.most
    spread = [
        cells.missing(summary.reason or NOTHING_SHARED)
        if value is None
        else Cell(numbers.decimal(value, 4), over, n=summary.most if even else None, url=shared)
        for value in (summary.mean, summary.std)
    ]
    of_pairs = [_("Mean Cohen's kappa"), _("SD of Cohen's kappa")]
    if not statistics.raters:  # anonymous votes make no pairs
        spread, of_pairs = [], []
    row = [cells.kappa(question.fleiss_kappa, shared), *spread, cells.estimate(question.percent_agreement, shared)]
    if not even:  # then no one n holds for the row
        row = [
            replace(cell, detail=f"{cell.detail}\nn = {numbers.count(cell.n)}", n=None) if cell.n else cell
            for cell in row
        ]
    head = [_("Question"), _("Fleiss' kappa"), *of_pairs, _("Raw agreement")]
    subject = _("the diagnosis") if statistics.diagnosis else _("“%s”") % question.title
    caption = _("Agreement on %s, with 95%% intervals.") % subject
    return [Table(caption, head, [Row(question.title, row, links.question(key))], pair_weights(summary))]
