"""Reading, drawing and referring in Firefox and WebKitGTK. In one file, so that each browser starts once."""

import io
from functools import partial

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver.support.select import Select

from annotations.referrals.models import Referral
from annotations.studies.marks import rles_of
from annotations.studies.models import Assignment, Reading
from annotations.studies.services import images
from concordance import BCC_PROTOCOL
from tests.engines.window import Room, wait_until
from tests.factories import ALL_ABSENT, add_member, make_study, picture
from tests.pages.reading_scene import stored
from tests.referrals.support import referrer
from tests.regions.hand import ON_SCREEN, corners
from tests.regions.support import PROTOCOL, box, pixels

pytestmark = [
    pytest.mark.browser,
    pytest.mark.filterwarnings("ignore:setting remote_server_addr"),
]  # Selenium's own call
CRITERIA = [question.key for question in BCC_PROTOCOL.criteria]
UPRIGHT_LINES = range(50, 3950, 37)


def open_room(window_for, pictures=3, layout="us", **settings):
    add_member(make_study(pictures=pictures, **settings), "ana")
    window = window_for("ana", layout)
    return window, Room(window)


def marked(*digits, **others):
    """The answers when the criteria with these digits for keys are present."""
    return ALL_ABSENT | {CRITERIA[digit - 1]: 1 for digit in digits} | others


def test_a_script_error_is_noticed(window_for):
    window = window_for(referrer())
    window.go("/")
    window.evaluate("() => document.body.append(Object.assign(document.createElement('button'), { id: 'broken' }))")
    # site.js looks for the field that this names.
    window.evaluate("() => (document.getElementById('broken').dataset.copy = 'absent')")
    window.click("#broken")
    wait_until(lambda: "TypeError" in window.take_faults())


def test_reading_by_keys_and_by_pointer(window_for):
    window, room = open_room(window_for)
    by_keys = room.read("1", "3", "x", "2", "m", "o", "k", "Enter", "y")

    by_pointer = room.assignment
    window.click(f"[data-question={CRITERIA[3]}] .choice")
    window.click(f"[data-question={CRITERIA[4]}] .cannot")
    window.click("#submit")
    window.wait_for("#message.bad")
    window.keep_picture("reading")
    window.click("[data-question=BCC] .choice:has([value='0'])")
    window.click("#submit")
    room.wait_until_past(by_pointer)

    # A clicked answer must not keep the focus, or Enter would go to it.
    window.click(".answers-none")
    wait_until(lambda: window.evaluate("() => document.activeElement.matches('button')"), False)
    by_both = room.read()
    window.wait_for("main[data-state=finished]")
    window.keep_picture("finished")
    window.press("Backspace")
    window.wait_for("main[data-state=correcting]")
    window.press("n", "Enter")
    window.wait_for("main[data-state=finished]")
    room.wait_until_saved()

    assert stored(by_keys) == marked(1, 3, BCC=1, **{CRITERIA[1]: None})
    assert Reading.objects.get(assignment=by_keys).comment == "ok"
    assert stored(by_pointer) == marked(4, BCC=0, **{CRITERIA[4]: None})
    assert stored(by_both) == dict.fromkeys(CRITERIA) | {"BCC": 0}


def test_readings_made_without_a_connection_arrive_once(window_for):
    window, room = open_room(window_for, pictures=5)
    room.wait_until_held(5)
    window.relay.cut()
    read = [room.read("1", "y"), room.read("2", "y")]
    window.wait_for_text("#delivery[data-tone=warn]", "2 unsent")
    window.keep_picture("offline")
    assert not Reading.objects.exists()
    window.relay.connect()
    room.wait_until_saved()

    window.relay.cut()
    read += [room.read("3", "y"), room.read("4", "y")]
    window.wait_for_text("#delivery[data-tone=warn]", "2 unsent")
    # The worst case: a reading is stored, the browser never hears so, and the page is reloaded.
    window.relay.loses_receipts = True
    window.relay.connect()
    window.driver.refresh()
    window.wait_for_text("#delivery[data-tone=warn]", "2 unsent")
    wait_until(lambda: window.relay.receipts_lost > 0)
    assert Reading.objects.count() == 3
    window.relay.loses_receipts = False
    window.driver.refresh()
    read.append(room.read("5", "y"))
    window.wait_for("main[data-state=finished]")
    room.wait_until_saved()
    assert Reading.objects.count() == 5
    assert [stored(assignment) for assignment in read] == [marked(digit, BCC=1) for digit in range(1, 6)]


def ruled(shade):
    """The shade of its top edge tells it from another."""
    values = np.full((3000, 4000), 255, dtype=np.uint8)
    values[:, UPRIGHT_LINES], values[:100] = 0, shade
    Image.fromarray(values).convert("RGB").save(buffer := io.BytesIO(), "PNG", compress_level=1)
    return buffer.getvalue()


def test_the_preview_of_a_large_picture_keeps_every_fine_line(window_for):
    add_member(study := make_study(), "ana")
    images.add_images(study=study, sources=[(f"{n}.png", partial(ruled, n)) for n in (60, 180)], actor=None)
    window = window_for("ana")
    room = Room(window)
    wait_until(lambda: window.evaluate("() => window.previewsMade"), 1)
    room.read("n")
    wait_until(lambda: window.find(".viewer-stage img").value_of_css_property("opacity"), "0")
    place = window.evaluate("() => document.querySelector('canvas.placed').getBoundingClientRect().toJSON()")
    # WebKit's screenshot may still be of the picture before.
    shade = int(Assignment.objects.get(pk=room.assignment).image.name)
    wait_until(lambda: window.pixels()[round(place["y"]) + 10, round(place["x"]) + 10, 0], shade)
    window.keep_picture("lines")
    ink, scale = 255 - window.pixels()[round(place["y"] + place["height"] / 2), :, 0], place["width"] / 4000
    middles = [round(place["x"] + line * scale) for line in UPRIGHT_LINES]
    found = np.array([ink[middle - 3 : middle + 4].sum() for middle in middles]) / (255 * scale)
    assert (found > 0.6).sum() == 106
    assert found.mean() == pytest.approx(1, rel=0.05)


def zoom_of(window):
    return int(window.text(".viewer-zoom").rstrip("%"))


def test_a_french_keyboard(window_for):
    window, room = open_room(window_for, pictures=4, layout="fr")
    # Without Shift the digits' keys give & é " ' ( and è.
    plain = room.read("1", "2", "3", "4", "5", "7", "y")
    shifted = room.read("Shift+1", "Shift+6", "x", "Shift+2", "n")

    whole = zoom_of(window)
    window.press("Shift+=")
    wait_until(lambda: zoom_of(window) > whole)
    window.press("6")  # the minus sign
    wait_until(lambda: zoom_of(window), whole)
    # M lies right of L, and A and Q change places. In a comment, the 2 is a letter.
    commented = room.read(";", "q", "2", "Enter", "u")

    # The 4 gives an apostrophe, with which Firefox starts a search that takes the keys that follow.
    flagged = room.assignment
    window.press("f", "4")
    reason = window.find("[data-reason][data-jump='4'][aria-pressed=true]").get_attribute("data-reason")
    room.read()
    room.wait_until_saved()
    assert stored(plain) == marked(1, 2, 3, 4, 5, 7, BCC=1)
    assert stored(shifted) == marked(1, 6, BCC=0, **{CRITERIA[1]: None})
    assert stored(commented) == marked(BCC=None)
    assert Reading.objects.get(assignment=commented).comment == "aé"
    assert Reading.objects.get(assignment=flagged).flag == reason


def test_a_german_keyboard(window_for):
    window, room = open_room(window_for, layout="de")
    whole = zoom_of(window)
    window.press("y")  # Z
    wait_until(lambda: zoom_of(window), 100)
    window.press("v", "]")  # the plus sign
    wait_until(lambda: zoom_of(window) > whole)
    window.press("/")  # the minus sign
    wait_until(lambda: zoom_of(window), whole)
    plain = room.read("1", "7", "m", ";", "-", "Enter", "z")
    # Shift and 7 give a slash, with which Firefox starts a search that takes the keys that follow.
    shifted = room.read("Shift+2", "Shift+7", "n")
    room.wait_until_saved()
    assert stored(plain) == marked(1, 7, BCC=1)
    assert Reading.objects.get(assignment=plain).comment == "öß"
    assert stored(shifted) == marked(2, 7, BCC=0)


def test_drawing(window_for):
    window, room = open_room(window_for, protocol=PROTOCOL, layout="de")

    def stroke(*points):
        window.drag(*[(round(x), round(y)) for x, y in window.evaluate(ON_SCREEN, points)])

    window.press("1")
    window.wait_for(".viewer.drawing")
    stroke(*corners(10, 8, 22, 20))
    stroke(*corners(26, 10, 40, 30))
    window.press("CapsLock", "Control+y", "CapsLock", "2", "r", "k")  # Ctrl+Z, and a dot on the turned picture
    window.wait_for("[data-use=dot][aria-pressed=true]")
    stroke((30.5, 12.5))
    window.click("[data-use=brush]")
    stroke((5.5, 28.5), (20.5, 28.5))
    window.keep_picture("drawing")
    radius = 12 * 48 / window.evaluate("() => parseFloat(document.querySelector('.viewer-stage img').style.width)")
    assignment = room.read()
    room.wait_until_saved()

    rows, columns = np.mgrid[:36, :48] + 0.5
    brushed = np.hypot(columns - columns.clip(5.5, 20.5), rows - 28.5) <= radius
    marks = rles_of(PROTOCOL, Reading.objects.get(assignment=assignment))
    assert np.array_equal(pixels(marks["dots"]), box(10, 8, 22, 20))
    assert np.array_equal(pixels(marks["veil"]), box(30, 12, 31, 13) | brushed)


def test_a_referral_with_a_photo_outlasts_a_lost_connection(window_for, tmp_path):
    (photo := tmp_path / "lésion.jpg").write_bytes(picture(size=(640, 480), format="JPEG"))
    window = window_for(referrer())
    window.go("/clinic/refer/")
    window.find("input[name=dermoscopic]").send_keys(str(photo))
    wait_until(lambda: window.find(".previews img").get_property("naturalWidth"), 640)
    for name, words in (("patient", "AB-123"), ("age", "101"), ("history", "Bleeds.")):
        window.find(f"[name={name}]").send_keys(words)
    assert window.evaluate("(box) => box.scrollWidth <= box.clientWidth", window.find("[name=age]"))
    Select(window.find("select[name=body_site]")).select_by_value("lower_leg")
    for value in ("male", "left", "soon"):
        window.click(f"label:has([value={value}])")

    window.keep_picture("form")
    window.relay.cut()
    window.click("[data-photos] .primary")
    window.wait_for("[data-refusal]:not([hidden])")
    window.keep_picture("referral")
    window.relay.connect()
    window.click("[data-photos] .primary")
    wait_until(lambda: "/refer/" in window.driver.current_url, False)
    wait_until(lambda: window.find(".viewer-stage img.placed").get_property("naturalWidth"), 640)
    window.keep_picture("case")
    referral = Referral.objects.get()
    assert (referral.patient, referral.age, referral.priority, referral.history) == ("AB-123", 101, "soon", "Bleeds.")
    assert [each.kind for each in referral.photos.all()] == ["dermoscopic"]
