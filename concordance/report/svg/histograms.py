import math
from dataclasses import dataclass

from concordance.report import numbers
from concordance.report.figure import Histogram, Histograms
from concordance.report.language import gettext as _
from concordance.report.names import shortened
from concordance.report.svg import shapes
from concordance.report.svg.shapes import ACCENT, MUTED

WIDTH = 600
MAX_BARS = 8


@dataclass(frozen=True)
class _Layout:
    """What the panels share. A bar starts at each of `starts`, and the `tallest` share fills a panel."""

    starts: range
    tallest: float
    width: float
    height: int
    font_size: int


def draw(figure: Histograms) -> str:
    """Returns the SVG of a `figure`. Long codewords put several distances in a bar."""
    panels = figure.panels
    longest = max(at for panel in panels for at, images in enumerate(panel.counts) if images)
    span = longest // MAX_BARS + 1
    starts = range(0, min(len(panels[0].counts), span * MAX_BARS), span)
    binned = [[sum(panel.counts[start : start + span]) for start in starts] for panel in panels]
    across = min(len(panels), 3)
    height, font_size = (200, 12) if across == 1 else (164, 10)
    layout = _Layout(starts, max(max(counts) / sum(counts) for counts in binned), WIDTH / across, height, font_size)
    drawn = [
        _panel(panel, counts, layout, at % across * layout.width + 4, at // across * height)
        for at, (panel, counts) in enumerate(zip(panels, binned, strict=True))
    ]
    bottom = math.ceil(len(panels) / across) * height
    axis = (
        _("Criteria that differ") if span == 1 else _("Criteria that differ, in steps of %d from the one shown") % span
    )
    drawn.append(shapes.text(WIDTH / 2, bottom + 6, axis, size=12, fill=MUTED))
    return shapes.canvas(figure.title, WIDTH, bottom + 12, drawn, "chart", "group")


def _panel(panel: Histogram, counts: list[int], layout: _Layout, left: float, top: int) -> str:
    right, floor, size, n = left + layout.width - 20, top + layout.height - 28, layout.font_size, sum(counts)
    bar = (right - left) / len(counts)
    name = shortened(panel.label, int(layout.width / 7.4))
    drawn = [
        shapes.text(left, top + 14, name, anchor="start", size=12, bold=True),
        shapes.text(right, top + 30, f"n = {numbers.count(n)}", anchor="end", size=size, fill=MUTED),
    ]
    for column, (start, images) in enumerate(zip(layout.starts, counts, strict=True)):
        end, middle = min(start + layout.starts.step, len(panel.counts)) - 1, left + bar * (column + 0.5)
        drawn.append(shapes.text(middle, floor + 14, str(start), size=size, fill=MUTED))
        if not images:
            continue
        tall = max((layout.height - 70) * images / n / layout.tallest, 1.5)
        shown = f"{numbers.decimal(images / 1000, 0)}k" if images > 9999 else str(images)
        box = shapes.element(
            "rect", x=middle - bar * 0.42, y=floor - tall, width=bar * 0.84, height=tall, rx=1.5, fill=ACCENT
        )
        said = _("%(pair)s, distance %(distance)s: %(images)d of %(n)d images") % {
            "pair": panel.label,
            "distance": start if end == start else f"{start}–{end}",
            "images": images,
            "n": n,
        }
        label = shapes.text(middle, floor - tall - 4, shown, size=size)
        drawn.append(shapes.item(said, panel.url(start, end), [box, label]))
    return "".join([*drawn, shapes.line(left, floor, right, floor, MUTED)])
