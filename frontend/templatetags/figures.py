"""The tables and figures of `concordance.report`, for any template. Without `links` they lead nowhere."""

from collections.abc import Callable, Sequence
from typing import Any

from django import template
from django.utils.safestring import SafeString, mark_safe

from concordance.report import comparison, numbers
from concordance.report.analysis import accuracy, agreement, consensus, distances, figures, pairs, raters, sentences
from concordance.report.figure import Figure
from concordance.report.html import cell_html, table_html
from concordance.report.links import NO_LINKS, Links
from concordance.report.svg import figure_svg
from concordance.report.table import Cell, Table
from concordance.results import Statistics

register = template.Library()
register.filter("question_url", Links.question)
register.filter("percent", numbers.percent)
register.filter("percent_range", numbers.percent_range)
register.filter("decimal", numbers.decimal)
register.filter("anonymous_votes", sentences.anonymous_votes)
register.filter("whose_readings", sentences.whose_readings)
register.filter("adaptive_reading", sentences.adaptive)
register.filter("mcnemar", comparison.mcnemar)
register.filter("hamming_counts", comparison.hamming_counts)
register.filter("hamming_figure", comparison.hamming_figure)

Drawable = Table | Cell | Figure

_BUILDERS: tuple[Callable[..., list[Table]], ...] = (
    accuracy.confusions,
    accuracy.consensus_by_answer,
    accuracy.reference,
    accuracy.reference_by_answer,
    accuracy.reference_confusions,
    agreement.agreement,
    agreement.coefficients,
    agreement.diagnosis,
    consensus.each_method,
    consensus.ground_truth,
    distances.hamming_other_truths,
    distances.hamming_pairs,
    distances.hamming_truths,
    pairs.kappas,
    pairs.pair_kappas,
    raters.calling,
    raters.each_rater,
    raters.one_rater,
    raters.tendencies,
    raters.weighted_repeats,
)
TABLES = {build.__name__: build for build in _BUILDERS}
FIGURES: dict[str, Callable[..., Figure | None]] = {
    "agreement": figures.agreement,
    "left_out": figures.left_out,
    "hamming_pairs": figures.hamming_pairs,
    "hamming_truths": figures.hamming_truths,
}


@register.filter
def draw(shown: Drawable | Sequence[Drawable] | None) -> SafeString:
    """A table, cell or figure, or several. The renderers escape all text."""
    if isinstance(shown, Table):
        return mark_safe(table_html(shown))
    if isinstance(shown, Cell):
        return mark_safe(cell_html(shown))
    if isinstance(shown, Figure):
        return mark_safe(figure_svg(shown))
    return mark_safe("\n".join(map(draw, shown or ())))


@register.simple_tag
def result_table(which: str, statistics: Statistics, links: Links | None = None, **options: Any) -> SafeString:
    return draw(TABLES[which](statistics, links or NO_LINKS, **options))


@register.simple_tag
def result_figure(which: str, statistics: Statistics, links: Links | None = None, **options: Any) -> SafeString:
    return draw(FIGURES[which](statistics, links or NO_LINKS, **options))
