"""Tables about single raters: beside the consensus, the others and themselves."""

from collections.abc import Sequence

from concordance.agreement.raters import Calling
from concordance.report import cells, numbers
from concordance.report.analysis.accuracy import against_consensus
from concordance.report.analysis.pairs import weightings
from concordance.report.analysis.scope import among_compared
from concordance.report.language import clinical_term, pgettext
from concordance.report.language import gettext as _
from concordance.report.links import Links
from concordance.report.names import answer_name, method_name
from concordance.report.table import Cell, Row, Table
from concordance.results import QuestionAnalysis, Statistics
from concordance.truth.accuracy import NO_DATA


def each_rater(statistics: Statistics, links: Links, key: str, raters: Sequence[str] | None = None) -> list[Table]:
    """Returns a row for each rater, on one question."""
    rates = statistics.categorical[key].is_yes_or_no
    rows = [
        Row(name, _rater_cells(statistics, links, key, name, rates), links.rater(name))
        for name in raters or statistics.raters
    ]
    caption = _("Each rater against the consensus (%s), with 95%% intervals.")
    return _rater_table(statistics, caption, _("Rater"), rows, rates)


def one_rater(statistics: Statistics, links: Links, name: str) -> list[Table]:
    """Returns a row for each question, for the rater `name`."""
    rates = any(question.is_yes_or_no for question in statistics.categorical.values())
    rows = [
        Row(question.title, _rater_cells(statistics, links, key, name, rates), links.question(key))
        for key, question in statistics.categorical.items()
    ]
    caption = _("Their answers against the consensus (%s), with 95%% intervals.")
    return _rater_table(statistics, caption, _("Question"), rows, rates)


def _rater_head(statistics: Statistics, rates: bool) -> list[str]:
    return [
        pgettext("images", "Answered"),
        _("Cannot assess"),
        *([_("Sensitivity"), _("Specificity")] if rates else []),
        _("Same as consensus"),
        _("Kappa without them"),
        *([_("Kappa with themselves")] if statistics.repeats else []),
    ]


def _rater_cells(statistics: Statistics, links: Links, key: str, name: str, rates: bool) -> list[Cell]:
    found = statistics.categorical[key].raters[name]
    if not found.answered and not found.cannot_assess:
        return [cells.missing(NO_DATA)] + [Cell()] * (len(_rater_head(statistics, rates)) - 1)
    [scored] = against_consensus(statistics, links, key, [name])
    without = among_compared(statistics, links).images(question=key, show="shared", without=name)
    return [
        cells.count(found.answered, links.images(question=key, a=scored.a)),
        cells.count(found.cannot_assess, links.images(question=key, a=scored.a, show="declined")),
        *(scored.detection(scored.score, "1") if rates else []),
        cells.estimate(scored.score.accuracy, scored.images()),
        cells.kappa(found.kappa_without, without),
        *([cells.kappa(found.intra_rater_kappa, _repeated(links, key, name))] if statistics.repeats else []),
    ]


def _rater_table(statistics: Statistics, caption: str, first: str, rows: list[Row], rates: bool) -> list[Table]:
    legend = cells.low_legend()
    if not statistics.repeats:
        legend += " " + _("No image has been read twice by one rater, so there is no intra-rater kappa.")
    head = [first, *_rater_head(statistics, rates)]
    return [Table(caption % method_name(statistics.method), head, rows, legend)] if rows else []


def _repeated(links: Links, key: str, name: str) -> str:
    return links.images(question=key, a=f"rater:{name}", b=f"repeat:{name}")


def repeats(statistics: Statistics, links: Links, raters: Sequence[str] | None = None) -> list[Table]:
    """Returns each rater's kappa with themselves, on every question. Those who repeated nothing are left out."""
    questions, rows = statistics.categorical, []
    for name in raters or statistics.raters:
        found = {key: question.raters[name].intra_rater_kappa for key, question in questions.items()}
        if any(kappa.n for kappa in found.values()):
            rows.append(Row(name, [cells.kappa(kappa, _repeated(links, key, name)) for key, kappa in found.items()]))
    caption = _("Raters' agreement with themselves: Cohen's kappa on repeat reads, with 95% intervals.")
    return [Table(caption, [_("Rater"), *questions], rows, cells.low_legend())] if rows else []


def weighted_repeats(
    statistics: Statistics, links: Links, key: str, raters: Sequence[str] | None = None
) -> list[Table]:
    """Returns each rater's weighted kappas with themselves, on a question whose answers are ordered."""
    weighted = weightings(statistics.categorical[key])
    if not weighted or not statistics.repeats:
        return []
    rows = [
        Row(
            name, [cells.kappa(found.intra_rater_kappa[name], _repeated(links, key, name)) for _name, found in weighted]
        )
        for name in raters or statistics.raters
    ]
    head = [_("Rater"), *(weights.capitalize() for weights, _found in weighted)]
    return [Table(_("Weighted kappa between a rater's first and second readings."), head, rows)]


def calling(statistics: Statistics, links: Links, key: str, raters: Sequence[str] | None = None) -> list[Table]:
    """Returns how often each rater gives each answer to one question, beside the others."""
    question, links = statistics.categorical[key], among_compared(statistics, links)
    rows = [
        Row(
            name if question.is_yes_or_no else f"{name}: {clinical_term(level)}",
            _calling_cells(links, key, name, found),
        )
        for name in raters or statistics.raters
        for level, found in question.raters[name].calling.items()
    ]
    caption = _("How often each rater gives the answer, beside other raters of the same images.")
    legend = _(
        "A tendency is named only when a rater also stands apart from the typical rater, "
        "since one over-caller raises the others' rate for everyone else."
    )
    return [Table(caption, [_("Rater"), *_calling_head()], rows, legend)] if rows else []


def tendencies(statistics: Statistics, links: Links, raters: Sequence[str] | None = None) -> list[Table]:
    """Returns who over- or under-calls what, on any question."""
    questions, links = statistics.categorical, among_compared(statistics, links)
    rows = [
        Row(
            name,
            [
                Cell(_called(question, level), url=links.question(key), words=True),
                *_calling_cells(links, key, name, found),
            ],
            links.rater(name),
        )
        for name in raters or statistics.tendencies.leaning
        for key, question in questions.items()
        for level, found in question.raters[name].calling.items()
        if found.tendency
    ]
    caption = _("Answers that a rater gives clearly more or less often than other raters of the same images.")
    return [Table(caption, [_("Rater"), _("Question"), *_calling_head()], rows)] if rows else []


def _called(question: QuestionAnalysis, level: str) -> str:
    if question.is_yes_or_no:
        return question.title
    return f"{question.title}: {answer_name(question.levels, level, question.criterion)}"


def _calling_head() -> list[str]:
    return [_("Tendency"), _("Their rate"), _("The others' rate"), _("Ratio"), _("p")]


def _calling_cells(links: Links, key: str, name: str, found: Calling) -> list[Cell]:
    url = links.images(question=key, a=f"rater:{name}", show="shared")
    words = {"over": _("↑ over-calls"), "under": _("↓ under-calls"), None: _("none clear")}
    never = cells.missing(_("The others never give this answer."))
    return [
        Cell(words[found.tendency], words=True),
        cells.estimate(found.rate, url),
        Cell(numbers.decimal(found.others, 3), url=url),
        never if found.ratio is None else Cell(f"{numbers.decimal(found.ratio)}×"),
        cells.p_value(found.p),
    ]
