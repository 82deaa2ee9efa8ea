"""The first style of curve is dashed with squares and the second solid with dots, so colour is not the only signal."""

from concordance.report.figure import Curve, CurveKey, CurvePlot
from concordance.report.svg import shapes
from concordance.report.svg.shapes import ACCENT, LINE, STRONG_LINE, Axis

LEFT, TOP, SIDE = 45, 9, 180
RIGHT, BASE = LEFT + SIDE, TOP + SIDE
ACROSS, UP = Axis(0, 1, LEFT, RIGHT), Axis(0, 1, BASE, TOP)
COLOURS, DASHES = ("#b45309", ACCENT), ("5 3", None)


def draw(plot: CurvePlot) -> str:
    """Returns the SVG of a `plot`."""
    centre, middle = ACROSS.at(0.5), UP.at(0.5)
    drawn = [
        shapes.line(LEFT, middle, RIGHT, middle, LINE),
        shapes.line(centre, TOP, centre, BASE, LINE),
        shapes.element("rect", x=LEFT, y=TOP, width=SIDE, height=SIDE, fill="none", stroke=STRONG_LINE),
        shapes.line(LEFT, BASE, RIGHT, TOP, STRONG_LINE, stroke_dasharray="1 3"),
        shapes.note(centre, BASE + 34, plot.across),
        shapes.element("g", shapes.note(0, 0, plot.up), transform=f"translate(14 {middle}) rotate(-90)"),
    ]
    for tick in (0, 50, 100):
        drawn.append(shapes.note(ACROSS.at(tick / 100), BASE + 16, str(tick)))
        drawn.append(shapes.note(LEFT - 5, UP.at(tick / 100) + 4, str(tick), "end"))
    return shapes.canvas(plot.title, RIGHT + 14, BASE + 41, [*drawn, *map(_curve, plot.curves)], "plot")


def draw_key(key: CurveKey) -> str:
    """Returns the SVG of a `key`."""
    return shapes.canvas("", 30, 10, [_polyline([(0, 5), (30, 5)], key.style), _mark(15, 5, key.style)], "key")


def _curve(curve: Curve) -> str:
    points = [(ACROSS.at(x), UP.at(y)) for x, y in curve.points]
    drawn = [_polyline(points, curve.style)]
    for (x, y), (low, high) in zip(points, curve.whiskers, strict=False):
        whisker = shapes.line(x, UP.at(low), x, UP.at(high), COLOURS[curve.style], opacity=0.35)
        drawn += [whisker, _mark(x, y, curve.style)]
    return "".join(drawn)


def _polyline(points: list[tuple[float, float]], style: int) -> str:
    return shapes.element(
        "polyline",
        points=shapes.coordinates(points),
        fill="none",
        stroke=COLOURS[style],
        stroke_width=2,
        stroke_linejoin="round",
        stroke_dasharray=DASHES[style],
    )


def _mark(x: float, y: float, style: int) -> str:
    if style:
        return shapes.dot(x, y, COLOURS[style], 4)
    return shapes.element("rect", x=x - 3.5, y=y - 3.5, width=7, height=7, fill=COLOURS[style])
