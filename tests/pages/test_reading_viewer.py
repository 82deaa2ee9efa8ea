"""The viewer, by keys, mouse and touch."""

import io
from functools import partial

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from annotations.studies.services import images
from consensus_app.demo.drawing import draw_lesion
from tests.factories import add_member, make_study, picture
from tests.pages.reading_room import ReadingRoom

pytestmark = pytest.mark.browser

ANNOUNCE_PREVIEW = """const context = ImageBitmapRenderingContext.prototype, transfer = context.transferFromImageBitmap;
context.transferFromImageBitmap = function (bitmap) { transfer.call(this, bitmap); document.title = "Ready" };"""
IGNORE_RESIZE_QUALITY = """{ const create = createImageBitmap;
self.createImageBitmap = (source, options) => create(source, { ...options, resizeQuality: "pixelated" }); }"""


def room_with_large_pictures(page_for, **settings):
    study = make_study(**settings)
    sources = [(f"{n}.jpg", lambda: picture(size=(1800, 1200), format="JPEG")) for n in range(2)]
    images.add_images(study=study, sources=sources, actor=None)
    add_member(study, "ana")
    return ReadingRoom(page_for("ana", has_touch=True)).open()


def spot_under(room, x, y):
    """As fractions of the picture."""
    box = room.image.bounding_box()
    return pytest.approx(((x - box["x"]) / box["width"], (y - box["y"]) / box["height"]), abs=0.005)


def pixels(element):
    return np.asarray(Image.open(io.BytesIO(element.screenshot())), dtype=float)


def pinch(room, x, y, spreads):
    browser = room.page.context.new_cdp_session(room.page)
    for step, spread in enumerate(spreads):
        fingers = [{"x": x - spread, "y": y}, {"x": x + spread, "y": y}]
        browser.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": fingers}
        )
    browser.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_keys_zoom_pan_rotate_and_adjust_and_the_next_image_starts_afresh(page_for):
    room = room_with_large_pictures(page_for)
    whole = room.image.bounding_box()
    room.press("Z")
    full = room.image.bounding_box()
    assert (full["width"], full["height"]) == pytest.approx((1800, 1200), abs=0.1)
    room.press("ArrowRight")
    assert room.image.bounding_box()["x"] == pytest.approx(full["x"] - 80)
    room.press("R", "B", "B", "Shift+C")
    assert room.image.bounding_box()["height"] > room.image.bounding_box()["width"]
    expect(room.image).to_have_css("filter", "brightness(1.2) contrast(0.9)")
    room.press("V")
    assert room.image.bounding_box() == whole
    room.press("+", "B")
    room.read(BCC=0)
    room.wait_for("reading")
    expect(room.image).to_have_css("filter", "none")
    assert room.image.bounding_box() == whole


def test_a_large_picture_is_ready_at_the_screens_size_and_zooms_to_the_original(page_for):
    add_member(study := make_study(), "ana")
    drawings = [(f"{n}.jpg", partial(draw_lesion, ["AT"], bcc=True, seed=n, size=(2400, 1800))) for n in range(2)]
    images.add_images(study=study, sources=drawings, actor=None)
    room = ReadingRoom(page_for("ana"))
    room.page.add_init_script(ANNOUNCE_PREVIEW)
    expect(room.open().page).to_have_title("Ready")
    room.read(BCC=0)
    stage, preview = room.page.locator(".viewer-stage"), room.page.locator("canvas")
    assert preview.bounding_box() == room.image.bounding_box()
    previewed = pixels(stage)
    room.press("Z")
    expect(preview).to_be_hidden()
    expect(room.image).to_have_css("opacity", "1")
    room.open()  # the first image of a visit has no copy
    assert np.abs(previewed - pixels(stage)).mean() < 1


def ruled(shade):
    """4000 × 3000, with 106 upright lines of one pixel above and 40 level ones below."""
    values = np.full((3000, 4000), 255, dtype=np.uint8)
    values[:1500, 50:3950:37] = values[1520:2980:37] = shade
    Image.fromarray(values).convert("RGB").save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def test_the_copy_keeps_every_fine_line_where_the_browser_resizes_badly(page_for):
    add_member(study := make_study(), "ana")
    images.add_images(study=study, sources=[(f"{n}.png", partial(ruled, n)) for n in range(2)], actor=None)
    room = ReadingRoom(page_for("ana"))
    room.page.add_init_script(ANNOUNCE_PREVIEW + IGNORE_RESIZE_QUALITY)
    room.page.context.route(
        "**/shrink.js",
        lambda route: route.fulfill(response=(real := route.fetch()), body=IGNORE_RESIZE_QUALITY + real.text()),
    )
    expect(room.open().page).to_have_title("Ready")
    room.read(BCC=0)
    expect(room.image).to_have_css("opacity", "0")
    ink, box = 255 - pixels(room.page)[..., 0], room.image.bounding_box()
    ink, scale = ink[round(box["y"]) :, round(box["x"]) :], box["width"] / 4000
    for profile, lines in ((ink[100], range(50, 3950, 37)), (ink[:, 6], range(1520, 2980, 37))):
        found = np.array([profile[round(line * scale) - 3 : round(line * scale) + 4].sum() for line in lines])
        assert found.mean() == pytest.approx(255 * scale, rel=0.05)
        assert found.min() > 0.6 * 255 * scale


def test_the_wheel_a_drag_and_a_pinch_keep_the_spot_under_the_pointer(page_for):
    room = room_with_large_pictures(page_for)
    width, mouse = room.image.bounding_box()["width"], room.page.mouse
    room.press("+", "+")
    spot = spot_under(room, 400, 380)
    mouse.move(400, 380)
    mouse.wheel(0, -200)
    expect(room.page.locator(".viewer-zoom")).to_have_text(f"{width * 1.96 * 1.6487 / 18:.0f}%")
    mouse.down()
    mouse.move(450, 420)
    mouse.up()
    assert spot_under(room, 450, 420).expected == spot
    before = room.image.bounding_box()["width"]
    pinch(room, 450, 420, [50, 75, 100])
    assert room.image.bounding_box()["width"] == pytest.approx(2 * before, rel=0.01)
    assert spot_under(room, 450, 420).expected == spot


def test_with_the_tools_off_nothing_changes_the_picture(page_for):
    room = room_with_large_pictures(page_for, viewer_tools=False)
    whole = room.image.bounding_box()
    room.press("Z", "+", "R", "B")
    room.page.mouse.dblclick(400, 380)
    room.page.mouse.wheel(0, -200)
    pinch(room, 450, 420, [50, 100])
    assert room.image.bounding_box() == whole
    expect(room.image).to_have_css("filter", "none")
