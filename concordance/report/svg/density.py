from concordance.report import numbers
from concordance.report.figure import Density
from concordance.report.svg import shapes
from concordance.report.svg.shapes import ACCENT, ACCENT_SHADE, INK, STRONG_LINE, WARM, WARM_SHADE, WHITE, Axis

WIDTH, HEIGHT = 480, 186
LEFT, RIGHT, TOP, BASE = 24, 456, 36, 150


def draw(density: Density) -> str:
    """Returns the SVG of a `density`."""
    across, up = Axis(density.grid[0], density.grid[-1], LEFT, RIGHT), Axis(0, max(density.heights), BASE, TOP)
    points = [(across.at(value), up.at(height)) for value, height in zip(density.grid, density.heights, strict=True)]
    zero, (low, high) = across.at(0), map(across.at, density.interval)
    drawn = [
        _area([point for point in points if point[0] <= zero], WARM_SHADE, WARM),
        _area([point for point in points if point[0] >= zero], ACCENT_SHADE, ACCENT),
        shapes.line(LEFT, BASE, RIGHT, BASE, STRONG_LINE),
        shapes.line(zero, TOP - 10, zero, BASE, INK, stroke_dasharray="4 3"),
        shapes.line(low, BASE - 8, high, BASE - 8, INK, 3, stroke_linecap="round"),
        shapes.dot(across.at(density.mean), BASE - 8, INK, outline=WHITE),
        shapes.text(LEFT, 16, f"← {density.below_zero}", anchor="start", size=12.5, fill=WARM),
        shapes.text(RIGHT, 16, f"{density.above_zero} →", anchor="end", size=12.5, fill=ACCENT),
    ]
    for tick in across.ticks(8):
        x = across.at(tick)
        drawn += [shapes.line(x, BASE, x, BASE + 5, STRONG_LINE), shapes.note(x, BASE + 20, numbers.briefly(tick))]
    return shapes.canvas(density.title, WIDTH, HEIGHT, drawn, "density")


def _area(points: list[tuple[float, float]], fill: str, outline: str) -> str:
    closed = [(points[0][0], BASE), *points, (points[-1][0], BASE)]
    return shapes.element("polygon", points=shapes.coordinates(closed), fill=fill, stroke=outline)
