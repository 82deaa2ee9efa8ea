from concordance.report import numbers
from concordance.report.figure import Forest, ForestRow
from concordance.report.names import shortened
from concordance.report.svg import shapes
from concordance.report.svg.shapes import ACCENT, LINE, WHITE, Axis

LONGEST_LABEL, LETTER_WIDTH = 24, 8
AXIS_WIDTH, FIGURES_WIDTH, ROW_HEIGHT = 200, 150, 26


def draw(forest: Forest) -> str:
    """Returns the SVG of a `forest`."""
    left = 20 + LETTER_WIDTH * min(max(len(row.label) for row in forest.rows), LONGEST_LABEL)
    axis, base = Axis(*forest.limits, left, left + AXIS_WIDTH), 6 + ROW_HEIGHT * len(forest.rows)
    drawn = []
    for tick in axis.ticks(4):
        x, label = axis.at(tick), numbers.percent(tick) if forest.in_percent else numbers.briefly(tick)
        drawn += [shapes.line(x, 2, x, base, LINE), shapes.note(x, base + 15, label)]
    drawn += [_row(row, axis, 16 + ROW_HEIGHT * at) for at, row in enumerate(forest.rows)]
    said = " ".join([forest.title, *(f"{row.label}: {row.figures}." for row in forest.rows)])
    return shapes.canvas(said, axis.end + FIGURES_WIDTH, base + 24, drawn, "forest")


def _row(row: ForestRow, axis: Axis, y: int) -> str:
    drawn = [
        shapes.text(axis.start - 10, y + 4, shortened(row.label, LONGEST_LABEL), anchor="end", size=12.5),
        shapes.note(axis.end + 10, y + 4, row.figures, "start"),
    ]
    if row.value is not None:
        low, high = map(axis.at, row.interval)
        drawn.append(shapes.line(low, y, high, y, ACCENT, 2.5, stroke_linecap="round"))
        drawn.append(shapes.dot(axis.at(row.value), y, ACCENT, outline=WHITE))
    return shapes.item(row.label, "", drawn)
