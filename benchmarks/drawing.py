"""Drawing on a 24-megapixel picture, in Chromium against `serve`, beside the same reading without regions.

python -m benchmarks.drawing
"""

import math
import os
import statistics

from playwright.sync_api import Browser, Page

from benchmarks.reading_room import AWAIT_PAINT, STOPWATCH, numbered_drawings
from tests.browsing import chromium, new_page, sign_in
from tests.installation import PASSWORD, OneMachine

SIZE, READINGS, MOVES = (6000, 4000), 12, 90
LOOKING_MS = 2000

# From each event to the end of the frame that follows it.
DELAYS = """
window.delays = { pointermove: [], pointerup: [] };
for (const type in delays) addEventListener(type, ({ timeStamp }) => requestAnimationFrame(() => {
  setTimeout(() => delays[type].push(performance.now() - timeStamp));
}));
"""


def loop(page: Page, radius: float) -> None:
    points = [(480 + radius * math.cos(step / 14), 370 + radius * math.sin(step / 14)) for step in range(MOVES)]
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points:
        page.mouse.move(*point)
    page.mouse.up()


def read(browser: Browser, url: str, slug: str) -> dict[str, list[float]]:
    page = new_page(browser, url, viewport={"width": 1366, "height": 768})
    page.add_init_script(STOPWATCH + DELAYS)
    sign_in(page, "rater", PASSWORD).goto(f"/studies/{slug}/read/")
    page.locator("main[data-state=reading]").wait_for()
    entered = []
    for _ in range(READINGS):
        page.wait_for_timeout(LOOKING_MS)
        for keys, radius in (("1o", 260), ("2p", 150)):
            page.keyboard.type(keys)
            if slug == "region":
                loop(page, radius)
        page.wait_for_timeout(300)
        page.evaluate(AWAIT_PAINT)
        page.keyboard.press("Enter")
        entered.append(page.evaluate("painted"))
    page.get_by_text("All saved").wait_for()
    found: dict[str, list[float]] = page.evaluate("delays")
    page.context.close()
    return {"Enter to the next image": entered, "A stroke follows": found["pointermove"], "It ends": found["pointerup"]}


def main() -> None:
    drawings = [
        ("files", (f"{n}.jpg", data)) for n, data in zip(range(READINGS + 1), numbered_drawings(SIZE), strict=False)
    ]
    with OneMachine() as site, chromium() as browser:
        manager = site.add_users(manager={"admin": True}, rater={})["manager"]
        for kind in ("binary", "region"):
            protocol = {"questions": [{"key": key, "kind": kind, "criterion": True} for key in ("dots", "veil")]}
            manager.post("studies/", json={"slug": kind, "title": kind, "protocol": protocol}).raise_for_status()
            for drawing in drawings:
                manager.post(f"studies/{kind}/images/", files=[drawing]).raise_for_status()
            manager.post(f"studies/{kind}/members/", json={"username": "rater", "role": "rater"}).raise_for_status()
            for what, times in read(browser, site.url, kind).items():
                if times:
                    print(
                        f"{kind:7} {what}: median {statistics.median(times):.0f} ms, 90th percentile "
                        f"{statistics.quantiles(times, n=10)[-1]:.0f} ms; load average {os.getloadavg()[0]:.1f}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
