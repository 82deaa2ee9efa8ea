"""Draw in a browser, at points that are given in the picture's own pixels."""

# From the style of the image element, so that it does not rest on the code that it checks.
ON_SCREEN = """(points) => {
  const image = document.querySelector(".viewer-stage img");
  const [box, turn] = [image.getBoundingClientRect(), new DOMMatrix(getComputedStyle(image).transform)];
  const scale = parseFloat(image.style.width) / image.naturalWidth;
  return points.map(([x, y]) => {
    const [across, down] = [scale * (x - image.naturalWidth / 2), scale * (y - image.naturalHeight / 2)];
    const [right, below] = [turn.a * across + turn.c * down, turn.b * across + turn.d * down];
    return [box.x + box.width / 2 + right, box.y + box.height / 2 + below];
  });
}"""


def corners(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


class Hand:
    """`device` is mouse, pen or touch."""

    def __init__(self, page, device="mouse"):
        self.page, self.device, self.browser = page, device, page.context.new_cdp_session(page)

    def stroke(self, *points):
        first, *rest = self.page.evaluate(ON_SCREEN, points)
        self._send("down", first)
        for point in rest:
            self._send("move", point)
        self._send("up", (rest or [first])[-1])

    def pinch(self, about, factor):
        ((x, y),) = self.page.evaluate(ON_SCREEN, [about])
        self._send("down", (x - 30, y))
        self._send("down", (x - 30, y), (x + 30, y))
        for step in range(1, 6):
            reach = 30 * (1 + (factor - 1) * step / 5)
            self._send("move", (x - reach, y), (x + reach, y))
        self._send("up", (x, y))

    def _send(self, what, *points):
        if self.device == "touch":
            kind = {"down": "touchStart", "move": "touchMove", "up": "touchEnd"}[what]
            touches = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points) if what != "up"]
            self.browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
            return
        kind, ((x, y),) = {"down": "mousePressed", "move": "mouseMoved", "up": "mouseReleased"}[what], points
        state = {"button": "left", "buttons": int(what != "up"), "clickCount": int(what != "move")}
        self.browser.send(
            "Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, "pointerType": self.device, **state}
        )
