"""Figures as data, in the units of what they show. `svg.figure_svg` lays out and draws any of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from concordance.intervals import Estimate

Limits = tuple[float, float]


@dataclass(frozen=True)
class Point:
    label: str
    kappa: Estimate
    url: str = ""


@dataclass(frozen=True)
class KappaChart:
    """A dot and interval for each kappa, over the bands of Landis and Koch."""

    title: str
    points: Sequence[Point]


@dataclass(frozen=True)
class Histogram:
    """`counts` start at distance 0. `url` gives the link for a range of distances."""

    label: str
    counts: Sequence[int]
    url: Callable[[int, int], str]


@dataclass(frozen=True)
class Histograms:
    """Small histograms of Hamming distances, on one scale of shares."""

    title: str
    panels: Sequence[Histogram]

    @classmethod
    def of(cls, title: str, panels: Iterable[Histogram]) -> "Histograms | None":
        """Returns a figure called `title` of those `panels` that hold any image, or None if none does."""
        filled = [panel for panel in panels if any(panel.counts)]
        return cls(title, filled) if filled else None


@dataclass(frozen=True)
class ForestRow:
    """`figures` are printed beside the row. One without a `value` has only those."""

    label: str
    figures: str
    value: float | None = None
    interval: Limits = (0, 0)


@dataclass(frozen=True)
class Forest:
    """A dot and an interval for each row, on an axis between `limits`."""

    title: str
    rows: Sequence[ForestRow]
    limits: Limits
    in_percent: bool


@dataclass(frozen=True)
class Density:
    """A distribution split at zero, with its mean and interval. `grid` rises, and holds zero."""

    title: str
    grid: Sequence[float]
    heights: Sequence[float]
    mean: float
    interval: Limits
    below_zero: str
    above_zero: str


@dataclass(frozen=True)
class Curve:
    """`points` are shares. With `whiskers`, each has a mark and a vertical interval. `style` is 0 or 1."""

    style: int
    points: Sequence[tuple[float, float]]
    whiskers: Sequence[Limits] = ()


@dataclass(frozen=True)
class CurvePlot:
    """Curves in a square from 0 to 100%, over its diagonal."""

    title: str
    across: str
    up: str
    curves: Sequence[Curve]


@dataclass(frozen=True)
class CurveKey:
    """The line and mark of one style of curve, to stand beside its name."""

    style: int


@dataclass(frozen=True)
class Line:
    """Lines of one `style` share a colour, a dash and a mark. A `faint` one is not named in the key."""

    label: str
    style: int
    points: Sequence[tuple[float, float]]
    mark: tuple[float, float] | None = None
    faint: bool = False


@dataclass(frozen=True)
class Scale:
    title: str
    limits: Limits
    in_percent: bool = False


@dataclass(frozen=True)
class LinePlot:
    """Named lines, with their key beneath. `guide` is a dotted line between two points."""

    title: str
    across: Scale
    up: Scale
    lines: Sequence[Line]
    guide: Sequence[tuple[float, float]] = ()
    is_square: bool = False


Figure = KappaChart | Histograms | Forest | Density | CurvePlot | CurveKey | LinePlot
