"""Each style of line has its own dash and mark, so colour is not the only signal."""

import math
from collections.abc import Iterable

from concordance.report import numbers
from concordance.report.figure import Line, LinePlot, Scale
from concordance.report.names import shortened
from concordance.report.svg import shapes
from concordance.report.svg.shapes import ACCENT, INK, LINE, STRONG_LINE, WHITE, Axis

LEFT, TOP, HEIGHT, WIDE, KEY_ROW = 56, 10, 260, 440, 19
COLOURS = (ACCENT, "#b45309", "#6b3fa0", "#1c6b3c", "#a52a22", INK)
DASHES = (None, "7 4", "2 3", "9 3 2 3", "4 4", "12 4")
CORNERS = (12, 4, 3, 5, 6, 8)
LETTER_WIDTH = 6.5


def draw(plot: LinePlot) -> str:
    """Returns the SVG of a `plot`."""
    right, base = LEFT + (HEIGHT if plot.is_square else WIDE), TOP + HEIGHT
    across, up = Axis(*plot.across.limits, LEFT, right), Axis(*plot.up.limits, base, TOP)

    def placed(points: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
        return [(across.at(x), up.at(y)) for x, y in points]

    drawn = []
    for tick in across.ticks(5):
        x = across.at(tick)
        drawn += [shapes.line(x, TOP, x, base, LINE), shapes.note(x, base + 16, _tick(plot.across, tick))]
    for tick in up.ticks(5):
        y = up.at(tick)
        drawn += [shapes.line(LEFT, y, right, y, LINE), shapes.note(LEFT - 5, y + 4, _tick(plot.up, tick), "end")]
    drawn += [
        shapes.element("rect", x=LEFT, y=TOP, width=right - LEFT, height=HEIGHT, fill="none", stroke=STRONG_LINE),
        shapes.note((LEFT + right) / 2, base + 34, plot.across.title),
        shapes.element(
            "g", shapes.note(0, 0, plot.up.title), transform=f"translate(13 {TOP + HEIGHT / 2}) rotate(-90)"
        ),
    ]
    if plot.guide:
        start, end = placed(plot.guide)
        drawn.append(shapes.line(*start, *end, STRONG_LINE, stroke_dasharray="2 3"))
    for line in sorted(plot.lines, key=lambda line: not line.faint):
        marks = [_mark(x, y, line) for x, y in placed([line.mark] if line.mark else [])]
        drawn.append(shapes.item(line.label, "", [_path(placed(line.points), line), *marks]))
    named = [line for line in plot.lines if not line.faint]
    for row, line in enumerate(named):
        y = base + 54 + KEY_ROW * row
        label = shortened(line.label, int((right - LEFT - 20) / LETTER_WIDTH))
        drawn.append(_path([(LEFT, y), (LEFT + 30, y)] if line.points else [], line))
        drawn += [_mark(LEFT + 15, y, line), shapes.text(LEFT + 38, y + 4, label, anchor="start", size=12)]
    return shapes.canvas(plot.title, right + 24, base + 48 + KEY_ROW * len(named), drawn, "lines")


def _tick(scale: Scale, value: float) -> str:
    return numbers.percent(value) if scale.in_percent else numbers.briefly(value)


def _path(points: list[tuple[float, float]], line: Line) -> str:
    style = line.style % len(COLOURS)
    look: dict[str, shapes.Attribute] = {"stroke_width": 1, "opacity": 0.45} if line.faint else {"stroke_width": 2.2}
    return shapes.element(
        "polyline",
        points=shapes.coordinates(points),
        fill="none",
        stroke=COLOURS[style],
        stroke_dasharray=DASHES[style],
        **look,
    )


def _mark(x: float, y: float, line: Line) -> str:
    style, radius = line.style % len(COLOURS), 3.5 if line.faint else 5.5
    angles = (2 * math.pi * corner / CORNERS[style] for corner in range(CORNERS[style]))
    corners = shapes.coordinates((x + radius * math.sin(angle), y - radius * math.cos(angle)) for angle in angles)
    return shapes.element(
        "polygon", points=corners, fill=COLOURS[style], stroke=WHITE, opacity=0.6 if line.faint else None
    )
