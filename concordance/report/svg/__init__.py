"""The renderer for SVG. A figure stands alone as a file, with no `style`, which the security policy would refuse."""

from collections.abc import Callable
from typing import Any

from concordance.report.figure import CurveKey, CurvePlot, Density, Figure, Forest, Histograms, KappaChart, LinePlot
from concordance.report.svg import curves, density, forest, histograms, kappa_chart, lines

_DRAWINGS: dict[type, Callable[[Any], str]] = {
    KappaChart: kappa_chart.draw,
    Histograms: histograms.draw,
    Forest: forest.draw,
    Density: density.draw,
    CurvePlot: curves.draw,
    CurveKey: curves.draw_key,
    LinePlot: lines.draw,
}


def figure_svg(figure: Figure) -> str:
    """Returns the SVG of a `figure`, for a page or a file. All its text is escaped."""
    return _DRAWINGS[type(figure)](figure)
