"""Hamming distances, named and linked, for Table 1 and Figure 2."""

from collections.abc import Collection
from dataclasses import dataclass

from concordance.agreement.hamming import Distances
from concordance.intervals import wilson
from concordance.report import cells, numbers
from concordance.report.analysis.scope import Pairs, among_compared, idle_raters
from concordance.report.figure import Histogram
from concordance.report.language import gettext as _
from concordance.report.links import Links
from concordance.report.names import pair_name, source_name
from concordance.report.table import Cell, Row, Table
from concordance.results import Statistics
from concordance.truth.accuracy import NO_DATA


@dataclass(frozen=True)
class Pair:
    """The distances between the sources `a` and `b`."""

    label: str
    distances: Distances
    links: Links
    a: str
    b: str

    def images(self, least: int | None = None, most: int | None = None) -> str:
        """Returns the address of the images whose distance is from `least` to `most`."""
        return self.links.images(a=self.a, b=self.b, least=least, most=most)

    @property
    def histogram(self) -> Histogram:
        return Histogram(self.label, self.distances.histogram, self.images)


def between_raters(statistics: Statistics, links: Links, pairs: Pairs | None = None) -> list[Pair]:
    """Returns the distances within each pair of raters."""
    links = among_compared(statistics, links)
    return [
        Pair(pair_name(row.a, row.b), row, links, f"rater:{row.a}", f"rater:{row.b}")
        for row in statistics.hamming
        if pairs is None or (row.a, row.b) in pairs
    ]


def to_truths(
    statistics: Statistics, links: Links, methods: Collection[str], raters: Collection[str] | None = None
) -> list[Pair]:
    """Returns the distances between the ground truths, and then from each rater to those by the given `methods`."""
    between = [_to_truth(f"consensus:{row.a}", row, links) for row in statistics.truth_hamming.methods]
    return between + _raters_to_truths(statistics, links, methods, raters)


def _raters_to_truths(
    statistics: Statistics, links: Links, methods: Collection[str], raters: Collection[str] | None
) -> list[Pair]:
    links, rows, names = among_compared(statistics, links), statistics.truth_hamming.raters, statistics.raters
    shown = [at for at, name in enumerate(names) if raters is None or name in raters] if rows else []
    return [
        _to_truth(f"rater:{names[at]}", rows[place * len(names) + at], links)  # by place, so that no other is computed
        for place, method in enumerate(statistics.ties)
        if method in methods
        for at in shown
    ]


def _to_truth(a: str, row: Distances, links: Links) -> Pair:
    b = f"consensus:{row.b}"
    return Pair(f"{source_name(a)} – {source_name(b)}", row, links, a, b)  # spaced, since Dawid-Skene has a hyphen


def hamming_pairs(statistics: Statistics, links: Links, pairs: Pairs | None = None) -> list[Table]:
    """Returns the paper's Table 1 (a)."""
    caption = _("Table 1 (a). Hamming distance between raters, with 95% intervals.")
    return _table(caption, between_raters(statistics, links, pairs), idle=())


def hamming_truths(
    statistics: Statistics, links: Links, raters: Collection[str] | None = None, *, with_majority: bool = False
) -> list[Table]:
    """Returns the paper's Table 1 (b): raters against the study's method and, `with_majority`, against that too."""
    methods = {statistics.method, "majority"} if with_majority else {statistics.method}
    caption = _("Table 1 (b). Hamming distance to the ground truths, with 95% intervals.")
    return _table(caption, to_truths(statistics, links, methods, raters), idle_raters(statistics))


def hamming_other_truths(statistics: Statistics, links: Links, raters: Collection[str] | None = None) -> list[Table]:
    """Returns the rest of Table 1 (b): raters against the methods that the study does not use."""
    found = _raters_to_truths(statistics, links, statistics.ties.keys() - {statistics.method}, raters)
    return _table(_("Table 1 (b), continued."), found, idle_raters(statistics))


def _table(caption: str, pairs: list[Pair], idle: Collection[str]) -> list[Table]:
    unread = {f"rater:{name}" for name in idle}
    rows = [Row(pair.label, _cells(pair, NO_DATA if pair.a in unread else pair.distances.reason)) for pair in pairs]
    return [Table(caption, [_("Pair"), _("Mean"), _("SD"), _("At most 1")], rows)] if rows else []


def _cells(pair: Pair, reason: str | None) -> list[Cell]:
    found = pair.distances
    if found.mean is None:
        return [cells.missing(reason), Cell(), Cell()]
    close, url = wilson(found.within_one, found.n), pair.images()
    within_one = f"{found.within_one}/{found.n} ({numbers.percent(close.value or 0, 2)})"
    return [
        Cell(numbers.decimal(found.mean, 4), numbers.interval(found.mean_interval), url=url),
        cells.number(found.std, url=url),
        Cell(within_one, numbers.percent_interval(close.ci), url=pair.images(most=1)),
    ]
