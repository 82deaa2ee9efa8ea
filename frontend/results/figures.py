"""Each figure is a function from the statistics to standalone SVG, or to "" when there is nothing to draw."""

from collections.abc import Collection, Sequence

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from frontend.results import distances
from frontend.results.cells import Json
from frontend.results.charts import Histogram, Point, histograms, kappa_chart
from frontend.results.links import NO_LINKS, Links


def agreement(statistics: Json, links: Links = NO_LINKS) -> SafeString:
    points = [Point(q["label"], q["fleiss_kappa"], links.question(key)) for key, q in statistics["questions"].items()]
    return kappa_chart(_("Fleiss' kappa for each question"), points)


def left_out(statistics: Json, links: Links = NO_LINKS, *, key: str, raters: Sequence[str] | None = None) -> SafeString:
    question, only = statistics["questions"][key], distances.compared(statistics)
    points = [
        Point(_("All raters"), question["fleiss_kappa"], links.images(question=key, show="shared", compared=only))
    ]
    points += [
        Point(
            _("Without %s") % name,
            question["raters"][name]["kappa_without"],
            links.images(question=key, show="shared", without=name, compared=only),
        )
        for name in raters or statistics["raters"]
        if question["raters"][name]["answered"]
    ]
    return kappa_chart(_("Fleiss' kappa with each rater left out"), points)


def _panels(pairs: list[distances.Pair]) -> list[Histogram]:
    return [Histogram(pair.label, pair.distances["histogram"], pair.images) for pair in pairs]


def hamming_pairs(
    statistics: Json, links: Links = NO_LINKS, pairs: Collection[tuple[str, str]] | None = None
) -> SafeString:
    """The paper's Figure 2 (a)."""
    found = distances.between_raters(statistics, links)
    shown = [pair for pair in found if pairs is None or (pair.distances["a"], pair.distances["b"]) in pairs]
    return histograms(_("Hamming distances between raters"), _panels(shown))


def hamming_truths(statistics: Json, links: Links = NO_LINKS, most: int | None = None) -> SafeString:
    """The paper's Figure 2 (b): between the ground truths, and from each rater to the study's own."""
    pairs = distances.to_truths(statistics, links, own=True)[:most]
    return histograms(_("Hamming distances to the ground truths"), _panels(pairs))


def comparison(
    comparison: Json, links: Links = NO_LINKS, *, a_name: str, b_name: str, a: str = "", b: str = ""
) -> SafeString:
    """Takes what `compare --json` prints."""
    pair = distances.Pair(f"{a_name} – {b_name}", comparison["hamming"], links, a, b)
    return histograms(_("Hamming distances between the two sets"), _panels([pair]))
