"""What every figure is drawn with. Lengths are in pixels, with y downward, and each shape is returned as SVG."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

INK, MUTED, LINE, STRONG_LINE = "#1b262c", "#55636b", "#d9e0e3", "#87959c"
ACCENT, ACCENT_SHADE, WARM, WARM_SHADE, WHITE = "#0b6470", "#b7dadf", "#8a5700", "#f3d9a8", "#fff"
FONT = "system-ui, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")

Attribute = str | float | None


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high`, laid out from the pixel `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def at(self, value: float) -> float:
        """Returns the pixel of a `value`."""
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self, most_steps: int) -> list[float]:
        """Returns round values on the axis, which divide it into no more than `most_steps`."""
        least = (self.high - self.low) / most_steps
        decade = 10 ** math.floor(math.log10(least))
        step = next(decade * factor for factor in (1, 2, 2.5, 5, 10) if decade * factor >= least * (1 - 1e-9))
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [round(number * step, 12) for number in range(first, last + 1)]


def element(name: str, inside: str = "", /, **attributes: Attribute) -> str:
    """Returns the element `name` around the SVG `inside`. In `attributes`, _ stands for - and None is left out."""
    written = "".join(_attribute(key, value) for key, value in attributes.items() if value is not None)
    return f"<{name}{written}>{inside}</{name}>" if inside else f"<{name}{written}/>"


def text(
    x: float, y: float, words: str, *, anchor: str = "middle", size: float = 13, fill: str = INK, bold: bool = False
) -> str:
    """Returns `words` whose `anchor` (start, middle or end) is at `x` and `y`, in that `size`, `fill` and weight."""
    weight = ' font-weight="600"' if bold else ""
    look = f'text-anchor="{anchor}" font-size="{size}" fill="{fill}"{weight}'
    return f'<text x="{x:.1f}" y="{y:.1f}" {look}>{_safe(words)}</text>'


def note(x: float, y: float, words: str, anchor: str = "middle") -> str:
    """Returns small grey `words` whose `anchor` is at `x` and `y`, as on an axis."""
    return text(x, y, words, anchor=anchor, size=11, fill=MUTED)


def line(x1: float, y1: float, x2: float, y2: float, colour: str, width: float = 1, **look: Attribute) -> str:
    """Returns a line from `x1`, `y1` to `x2`, `y2`, of that `colour` and `width`. `look` adds attributes."""
    return element("path", d=f"M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}", stroke=colour, stroke_width=width, **look)


def dot(x: float, y: float, colour: str, radius: float = 4.5, outline: str | None = None) -> str:
    """Returns a dot at `x` and `y`, of that `colour` and `radius`, and with an `outline` if one is given."""
    return element("circle", cx=x, cy=y, r=radius, fill=colour, stroke=outline)


def coordinates(points: Iterable[tuple[float, float]]) -> str:
    """Returns `points` as a polygon or polyline lists them."""
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def item(said: str, url: str, shapes: Iterable[str]) -> str:
    """Returns `shapes` as one thing, with what is `said` of it as a tooltip, and as a link if it has a `url`."""
    inside = f"<title>{_safe(said)}</title>{''.join(shapes)}"
    return element("a", inside, href=url, aria_label=said) if url else element("g", inside)


def canvas(title: str, width: float, height: float, shapes: Iterable[str], look: str, role: str = "img") -> str:
    """Returns a whole SVG of `shapes`, of that `width` and `height` and with the class `look`.

    `title` is what a screen reader says, and without one it says nothing. The `role` of one with links is "group".
    """
    reader: dict[str, Attribute] = {"role": role, "aria_label": title} if title else {"aria_hidden": "true"}
    return element(
        "svg",
        "".join(shapes),
        xmlns="http://www.w3.org/2000/svg",
        class_=look,
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        font_family=FONT,
        **reader,
    )


def _attribute(key: str, value: str | float) -> str:
    written = _safe(value) if isinstance(value, str) else f"{round(value, 2):g}"
    return f' {key.strip("_").replace("_", "-")}="{written}"'


def _safe(words: str) -> str:
    return escape(_NOT_XML.sub(" ", words))
