import math
import textwrap

from concordance.agreement.bands import LOW_KAPPA, is_low
from concordance.report import numbers
from concordance.report.figure import KappaChart, Point
from concordance.report.names import band_names, shortened
from concordance.report.stored_sentences import retold
from concordance.report.svg import shapes
from concordance.report.svg.shapes import ACCENT, LINE, MUTED, WARM, Axis

WIDTH, TOP = 600, 26
KAPPA_COLUMN, N_COLUMN = WIDTH - 46, WIDTH - 2
LABEL_LINE = 28  # characters
LOW_SHADE = "#fdf7ea"


def draw(chart: KappaChart) -> str:
    """Returns the SVG of a `chart`. A kappa under 0.40 is a triangle, so that colour is not the only signal."""
    lowest = min(point.kappa.ci[0] if point.kappa.ci else point.kappa.value or 0 for point in chart.points)
    labels = [textwrap.wrap(point.label, LABEL_LINE, max_lines=2, placeholder="…") for point in chart.points]
    left = min(8 * max((len(line) for lines in labels for line in lines), default=0) + 24, 220)
    axis = Axis(max(min(math.floor(lowest * 5) / 5, 0), -1), 1, left, WIDTH - 92)
    step = 38 if len(labels) <= 9 else 32 if any(len(lines) > 1 for lines in labels) else 22
    bottom = TOP + step * len(labels)
    rows = (
        _row(point, lines, axis, TOP + step * at, step)
        for at, (point, lines) in enumerate(zip(chart.points, labels, strict=True))
    )
    return shapes.canvas(chart.title, WIDTH, bottom + 22, [*_background(axis, bottom), *rows], "chart", "group")


def _background(axis: Axis, bottom: int) -> list[str]:
    low = round(axis.at(LOW_KAPPA) - axis.start, 1)
    drawn = [shapes.element("rect", x=axis.start, y=TOP, width=low, height=bottom - TOP, fill=LOW_SHADE)]
    for fifth in range(round(axis.low * 5), 6):
        x = axis.at(fifth / 5)
        drawn.append(shapes.line(x, TOP, x, bottom, LINE if fifth else MUTED))
        drawn.append(shapes.note(x, bottom + 16, numbers.decimal(fifth / 5, 1)))
    if axis.at(0.2) - axis.at(0) > 48:
        for at, band in enumerate(band_names().values()):
            for line, word in enumerate(reversed(band.split())):
                drawn.append(shapes.text(axis.at(0.1 + at / 5), TOP - 6 - 10 * line, word, size=10, fill=MUTED))
    return [*drawn, shapes.note(KAPPA_COLUMN, TOP - 6, "κ", "end"), shapes.note(N_COLUMN, TOP - 6, "n", "end")]


def _row(point: Point, lines: list[str], axis: Axis, top: int, height: int) -> str:
    kappa, y = point.kappa, top + height / 2
    first_line = y + 4 - 6 * (len(lines) - 1)
    drawn = [
        shapes.element("rect", x=0, y=top, width=WIDTH, height=height, fill=ACCENT, fill_opacity=0),  # to click on
        *(shapes.text(axis.start - 10, first_line + 12 * at, line, anchor="end") for at, line in enumerate(lines)),
        shapes.note(N_COLUMN, y + 4, numbers.count(kappa.n), "end"),
    ]
    if kappa.value is None:
        said = retold(kappa.reason) if kappa.reason else ""
        drawn.append(shapes.note(axis.at(0) + 8, y + 4, shortened(said, int((axis.end - axis.at(0)) / 6.2)), "start"))
    else:
        value, low = numbers.decimal(kappa.value), is_low(kappa.value)
        said, colour = f"κ {value} ({numbers.interval(kappa.ci)})", WARM if low else ACCENT
        x, *ends = (axis.at(max(each, axis.low)) for each in (kappa.value, *(kappa.ci or ())))
        if ends:
            drawn.append(shapes.line(ends[0], y, ends[1], y, colour, 2))
        triangle = shapes.element("path", d=f"M{x - 6:.1f} {y - 5}h12l-6 11z", fill=colour)
        drawn.append(triangle if low else shapes.dot(x, y, colour, 5))
        drawn.append(shapes.text(KAPPA_COLUMN, y + 4, value, anchor="end", bold=True))
    return shapes.item(f"{point.label}: {said}, n = {numbers.count(kappa.n)}", point.url, drawn)
