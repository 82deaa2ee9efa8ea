"""Hamming distances, named and linked, for Table 1 and Figure 2."""

import math
from dataclasses import dataclass, replace

from concordance.intervals import Z
from frontend.results.cells import Json
from frontend.results.links import Links
from frontend.results.names import source_name


@dataclass(frozen=True)
class Pair:
    """`a` and `b` are sources. `compared` limits the images to those that agreement covers."""

    label: str
    distances: Json
    links: Links
    a: str
    b: str
    compared: int | None = None

    def images(self, least: int | None = None, most: int | None = None) -> str:
        return self.links.images(a=self.a, b=self.b, compared=self.compared, least=least, most=most)

    @property
    def mean(self) -> Json:
        return mean_distance(self.distances)


def mean_distance(distances: Json) -> Json:
    """As an estimate, with the normal interval."""
    mean, n = distances["mean"], distances["n"]
    reach = Z * distances["std"] / math.sqrt(n - 1) if n > 1 else None
    longest = len(distances["histogram"]) - 1
    ci = None if reach is None else [max(mean - reach, 0), min(mean + reach, longest)]
    return {"value": mean, "ci": ci, "n": n}


def compared(statistics: Json) -> int | None:
    return None if statistics["settings"]["agreement_images"] is None else 1


def among_compared(statistics: Json, links: Links) -> Links:
    return replace(links, compared=compared(statistics))


def pair_label(a: str, b: str) -> str:
    return f"{a}–{b}"


def _pair(row: Json, links: Links, kind_a: str, kind_b: str, only_compared: int | None = None) -> Pair:
    a, b = f"{kind_a}:{row['a']}", f"{kind_b}:{row['b']}"
    # Spaced for a method, since Dawid-Skene has a hyphen of its own.
    label = pair_label(row["a"], row["b"]) if kind_b == "rater" else f"{source_name(a)} – {source_name(b)}"
    return Pair(label, row, links, a, b, only_compared)


def between_raters(statistics: Json, links: Links) -> list[Pair]:
    return [_pair(row, links, "rater", "rater", compared(statistics)) for row in statistics["hamming"]]


def to_truths(statistics: Json, links: Links, own: bool | None = None) -> list[Pair]:
    """The ground truths to each other, then each rater to each.

    With `own`, raters are compared only with the study's own method. With `own` False, this gives the rest.
    """
    found, method = statistics["truth_hamming"], statistics["method"]
    return [
        *(_pair(row, links, "consensus", "consensus") for row in found["methods"] if own is not False),
        *(
            _pair(row, links, "rater", "consensus", compared(statistics))
            for row in found["raters"]
            if own in (None, row["b"] == method)
        ),
    ]
