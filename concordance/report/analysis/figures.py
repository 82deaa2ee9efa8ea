"""The figures of an analysis. Each function returns None when there is nothing to draw."""

from collections.abc import Sequence

from concordance.report.analysis import distances
from concordance.report.analysis.scope import Pairs, among_compared
from concordance.report.figure import Histograms, KappaChart, Point
from concordance.report.language import gettext as _
from concordance.report.links import Links
from concordance.results import Statistics


def agreement(statistics: Statistics, links: Links) -> KappaChart | None:
    """Returns Fleiss' kappa for each question."""
    points = [
        Point(question.title, question.fleiss_kappa, links.question(key))
        for key, question in statistics.categorical.items()
    ]
    return KappaChart(_("Fleiss' kappa for each question"), points) if points else None


def left_out(statistics: Statistics, links: Links, key: str, raters: Sequence[str] | None = None) -> KappaChart:
    """Returns one question's kappa for all raters, and without each in turn."""
    question, links = statistics.categorical[key], among_compared(statistics, links)
    points = [Point(_("All raters"), question.fleiss_kappa, links.images(question=key, show="shared"))]
    for name in raters or statistics.raters:
        if question.raters[name].answered:
            url = links.images(question=key, show="shared", without=name)
            points.append(Point(_("Without %s") % name, question.raters[name].kappa_without, url))
    return KappaChart(_("Fleiss' kappa with each rater left out"), points)


def hamming_pairs(statistics: Statistics, links: Links, pairs: Pairs | None = None) -> Histograms | None:
    """Returns the paper's Figure 2 (a)."""
    found = distances.between_raters(statistics, links, pairs)
    return Histograms.of(_("Hamming distances between raters"), (pair.histogram for pair in found))


def hamming_truths(
    statistics: Statistics, links: Links, most: int | None = None, raters: Sequence[str] | None = None
) -> Histograms | None:
    """Returns the paper's Figure 2 (b), in at `most` so many panels: the ground truths, then raters to the study's."""
    found = distances.to_truths(statistics, links, [statistics.method], raters)[:most]
    return Histograms.of(_("Hamming distances to the ground truths"), (pair.histogram for pair in found))
