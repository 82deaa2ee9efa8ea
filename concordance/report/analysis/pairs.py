"""Tables of Cohen's kappa between pairs of raters."""

from collections.abc import Iterable

from concordance.agreement.bands import is_low
from concordance.agreement.cohen import PairKappa, PairSummary
from concordance.report import cells, numbers
from concordance.report.analysis.scope import Pairs, among_compared, rater_pairs
from concordance.report.language import gettext as _
from concordance.report.language import ngettext
from concordance.report.links import Links
from concordance.report.names import pair_name
from concordance.report.table import Cell, Row, Table
from concordance.results import QuestionAnalysis, Statistics, WeightedAgreement

QUESTIONS_ACROSS = 8


def weightings(question: QuestionAnalysis) -> list[tuple[str, WeightedAgreement]]:
    """Returns the name and figures of each weighting of a `question`. Only ordered answers have any."""
    names = {"linear": _("linear weights"), "quadratic": _("quadratic weights")}
    return [(names[weighting], found) for weighting, found in question.weighted.items()]


def pair_weights(summary: PairSummary) -> str:
    """Returns what the mean in a `summary` of pairs covers, where that is not simply every pair alike."""
    said = []
    if summary.least < summary.most:
        shared = {"least": summary.least, "most": summary.most}
        said.append(_("Each pair weighs as much as the images that it shares: %(least)d to %(most)d.") % shared)
    if few := summary.left_out:
        left_out = ngettext(
            "%d pair that shares few images is left out.", "%d pairs that share few images are left out.", few
        )
        said.append(left_out % few)
    return " ".join(said)


def kappas(statistics: Statistics, links: Links, pairs: Pairs | None = None) -> list[Table]:
    """Returns the paper's Table 2, with the other questions after the criteria. Many questions make several tables."""
    questions, links = statistics.categorical, among_compared(statistics, links)
    keys = [*statistics.criteria, *(key for key in questions if key not in statistics.criteria)]
    listed = _places(statistics, pairs)
    tables: list[Table] = []
    for start in range(0, len(keys), QUESTIONS_ACROSS):
        block = {key: questions[key] for key in keys[start : start + QUESTIONS_ACROSS]}
        rows = [
            Row(pair_name(*pair), [_pair_cell(question.cohen_kappa[at], key, links) for key, question in block.items()])
            for at, pair in listed.items()
        ]
        if statistics.pairs.total > 1:
            rows.append(Row(_("Mean of all pairs"), [_mean(question.cohen_summary) for question in block.values()]))
        everyone = [
            cells.kappa(question.fleiss_kappa, links.images(question=key, show="shared"))
            for key, question in block.items()
        ]
        rows.append(Row(_("All (Fleiss)"), everyone, strong=True))
        titles = {key: question.title for key, question in block.items() if question.title != key}
        caption = (
            _("Table 2, continued.")
            if tables
            else _("Table 2. Cohen's kappa for each pair of raters and Fleiss' kappa for all, with 95% intervals.")
        )
        spelled = "; ".join(f"{key}: {label}" for key, label in titles.items())
        legend = f"{cells.low_legend()} {spelled}." if spelled else cells.low_legend()
        tables.append(Table(caption, [_("Pair"), *block], rows, legend, titles))
    return tables


def _places(statistics: Statistics, pairs: Pairs | None) -> dict[int, tuple[str, str]]:
    """A pair's figures are looked up by its place, so that those of the others are never computed."""
    chosen = None if pairs is None else set(pairs)
    return {at: pair for at, pair in enumerate(rater_pairs(statistics)) if chosen is None or pair in chosen}


def _images_of(pair: PairKappa, key: str, links: Links) -> str:
    return links.images(question=key, a=f"rater:{pair.a}", b=f"rater:{pair.b}")


def _pair_cell(pair: PairKappa, key: str, links: Links) -> Cell:
    return cells.kappa(pair.kappa, _images_of(pair, key, links))


def _mean(summary: PairSummary) -> Cell:
    if summary.mean is None:
        return cells.missing(summary.reason)
    over = ngettext("%d pair", "%d pairs", summary.pairs) % summary.pairs
    return Cell(numbers.decimal(summary.mean, 4), over, low=is_low(summary.mean))


def pair_kappas(statistics: Statistics, links: Links, key: str, pairs: Pairs | None = None) -> list[Table]:
    """Returns the pairs on one question, unweighted and then under each weighting."""
    question, places = statistics.categorical[key], _places(statistics, pairs)
    unweighted = _of_pairs(question, _("Cohen's kappa."), key, among_compared(statistics, links), places)
    return unweighted + weighted_pair_kappas(statistics, links, key, pairs)


def weighted_pair_kappas(statistics: Statistics, links: Links, key: str, pairs: Pairs | None = None) -> list[Table]:
    """Returns the pairs on one question, in a table for each weighting."""
    links = among_compared(statistics, links)
    return [
        table
        for weights, found in weightings(statistics.categorical[key])
        for table in _of_pairs(found, _("Cohen's kappa, %s.") % weights, key, links, _places(statistics, pairs))
    ]


def _of_pairs(
    found: QuestionAnalysis | WeightedAgreement, caption: str, key: str, links: Links, places: Iterable[int]
) -> list[Table]:
    rows = [
        Row(pair_name(pair.a, pair.b), cells.spelled_out(pair.kappa, _images_of(pair, key, links), is_kappa=True))
        for pair in (found.cohen_kappa[at] for at in places)
    ]
    summary = found.cohen_summary
    if summary.pairs > 1 and summary.mean is not None and summary.std is not None:
        spread = {"mean": numbers.decimal(summary.mean, 4), "std": numbers.decimal(summary.std, 4), "n": summary.pairs}
        over = _("Mean %(mean)s and SD %(std)s over %(n)d pairs.") % spread
        caption = f"{caption} {over} {pair_weights(summary)}".strip()
    return [Table(caption, [_("Pair"), *cells.spelled_out_head(_("Kappa"))], rows, cells.low_legend())] if rows else []
