"""Which images, raters and pairs a table covers."""

from collections.abc import Collection
from dataclasses import replace

from concordance.report.links import Links
from concordance.results import Statistics

Pairs = Collection[tuple[str, str]]

MOST_PAIRS = 28  # in a printed table: every pair of eight raters
MOST_RATERS = 30


def among_compared(statistics: Statistics, links: Links) -> Links:
    """Returns `links` that keep to the images which agreement covers."""
    return links if statistics.settings.agreement_images is None else replace(links, compared=1)


def rater_pairs(statistics: Statistics) -> list[tuple[str, str]]:
    """Returns the listed pairs of raters, in the order that every question has them."""
    return [(pair.a, pair.b) for pair in statistics.pairs.shared] if statistics.categorical else []


def busiest_pairs(statistics: Statistics) -> list[tuple[str, str]]:
    """Returns the pairs that a printed table has room for, those who share the most images first."""
    shared = statistics.pairs.shared if statistics.categorical else []
    return [(pair.a, pair.b) for pair in sorted(shared, key=lambda pair: -pair.images)[:MOST_PAIRS]]


def busiest_raters(statistics: Statistics) -> list[str]:
    """Returns the raters that a printed table has room for: those who read the most, in their usual order."""
    readings = statistics.readings_per_rater
    busiest = set(sorted(readings, key=lambda name: -readings[name])[:MOST_RATERS])
    return [name for name in statistics.raters if name in busiest]


def idle_raters(statistics: Statistics) -> list[str]:
    """Returns the raters who have no reading."""
    return [name for name, readings in statistics.readings_per_rater.items() if not readings]


def diagnosis_key(statistics: Statistics) -> str | None:
    """Returns the key of the diagnosis or, where the protocol names none, of its only question outside the codeword."""
    others = [key for key in statistics.questions if key not in statistics.criteria]
    key = statistics.diagnosis or (others[0] if len(others) == 1 else None)
    return key if key in statistics.categorical else None
