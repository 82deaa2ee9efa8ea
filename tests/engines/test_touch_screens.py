"""A tablet shows words in place of keys, in Chromium at an iPad's sizes."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from annotations.consensus.models import Decision
from concordance import BCC_PROTOCOL
from tests.browsing import assert_accessible
from tests.factories import ALL_ABSENT, add_member, import_labels, make_study, run_jobs
from tests.pages.reading_room import ReadingRoom
from tests.pages.reading_scene import stored
from tests.referrals.support import photo, refer, reviewer
from tests.regions.hand import Hand, corners
from tests.regions.support import PROTOCOL, drawn_study

pytestmark = pytest.mark.browser
UPRIGHT = {"viewport": {"width": 768, "height": 950}, "is_mobile": True, "has_touch": True}
SIDEWAYS = {**UPRIGHT, "viewport": {"width": 1024, "height": 690}}
KEY_NAMES = re.compile(r"\b(Enter|Esc|Shift|Ctrl|Space|Backspace|[Kk]eys?)\b")


def tap(page, name):
    page.get_by_role("button", name=name, exact=True).tap()


def assert_in_words(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"tablet-{name}.png")
    expect(page.locator("kbd:visible")).to_have_count(0)
    assert not KEY_NAMES.findall(page.locator("body").inner_text())
    assert all(words.strip() for words in page.locator("button:visible").all_inner_texts())
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def open_room(page_for, tablet, **settings):
    study = make_study(pictures=2, instructions="Look closely.", **settings)
    room = ReadingRoom(page_for(add_member(study, "ana").user, **tablet), protocol=study.protocol)
    room.page.goto("/studies/bcc/read/")
    room.wait_for("reading")
    expect(room.page.get_by_text("Pinch to zoom")).to_be_visible()
    assert_in_words(room.page, "instructions")
    tap(room.page, "Read")
    return room, room.page


def test_reading_and_correcting_need_no_key(page_for):
    room, page = open_room(page_for, SIDEWAYS)
    first, criterion = room.assignment, BCC_PROTOCOL.criteria[0].key
    cannot = page.locator(f"[data-question={criterion}] .cannot")
    assert cannot.evaluate("(label) => getComputedStyle(label, '::after').content") == '"Cannot assess"'
    cannot.tap()
    page.get_by_label("Yes").tap()
    tap(page, "Zoom in")
    expect(page.locator(".viewer.zoomed")).to_have_count(1)
    assert_in_words(page, "reading")
    assert_accessible(page)
    for sheet in ("Definitions", "My readings", "Flag"):
        tap(page, sheet)
        assert_in_words(page, sheet)
        tap(page, "Close")
    tap(page, "Submit")
    tap(page, "Back")
    page.get_by_role("radio", name="No", exact=True).tap()
    tap(page, "Resume")
    expect(room.message).to_have_text("Save your change, or leave again to drop it.")
    assert_in_words(page, "correcting")
    tap(page, "Save the correction")
    room.wait_for("reading")
    room.wait_until_saved()
    assert stored(first) == ALL_ABSENT | {criterion: None}


def test_hints_return_with_a_real_keyboard_but_not_with_the_one_on_the_screen(page_for):
    room, page = open_room(page_for, UPRIGHT)
    page.get_by_label("Comment").tap()
    page.keyboard.type("Hair\n")
    assert_in_words(page, "upright")
    room.press("Y")
    expect(page.get_by_label("Yes")).to_be_checked()
    expect(page.locator("#submit kbd")).to_be_visible()
    room.open().press("I")
    expect(page.get_by_role("heading", name="Keys")).to_be_visible()
    expect(page.locator(".touch-hint:visible")).to_have_count(0)
    page.reload()
    expect(page.get_by_role("navigation").locator("kbd:visible")).to_have_count(3)


def test_a_mouse_gets_keys_and_no_words_for_fingers(page_for):
    page = page_for(add_member(make_study(pictures=1, instructions="Look closely."), "ana").user)
    page.goto("/studies/bcc/read/")
    expect(page.get_by_role("heading", name="Keys")).to_be_visible()
    expect(page.locator(".touch-hint:visible")).to_have_count(0)


def test_drawing_needs_no_key_and_a_long_message_shows_whole(page_for):
    room, page = open_room(page_for, SIDEWAYS, protocol=PROTOCOL)
    for feature, place in (("Dots", (10, 8, 22, 20)), ("Veil", (26, 10, 40, 30))):
        page.get_by_role("checkbox", name=feature, exact=True).tap()
        Hand(page, "pen").stroke(*corners(*place))  # so quick a finger would be a fling, which the next tap only stops
    page.get_by_role("checkbox", name="Veil", exact=True).tap()
    expect(page.get_by_role("checkbox", name="Veil", exact=True)).not_to_be_checked()
    tap(page, "Submit")
    expect(room.message).to_have_text("Drawn, but not ticked: Veil. Submit again to drop the marks.")
    assert room.message.evaluate(
        "(box) => [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight]"
    ) == [0, 0]
    assert_in_words(page, "drawing")


def test_adjudicating_needs_no_key(page_for):
    study = make_study("votes", pictures=1, method="majority")
    import_labels(study, "image,rater,PN\nimage1,ana,1\nimage1,ben,0\n")
    run_jobs()
    for each in (study, drawn_study(pictures=1)[0]):
        judge = add_member(each, "judge", "adjudicator")
    page = page_for(judge.user, **SIDEWAYS)
    page.goto("/studies/bcc/adjudicate/regions/1/1/")
    expect(page.get_by_role("button", name="Lasso")).to_be_visible()
    assert_in_words(page, "mask")
    page.goto("/studies/votes/adjudicate/")
    page.locator("[name=answer][value='1']").tap()
    tap(page, "Follows from the definition")
    assert_in_words(page, "adjudication")
    tap(page, "Decide")
    expect(page.locator("#decision")).to_have_count(0)
    assert Decision.objects.get().reason == "Follows from the definition"


def test_a_case_shows_its_definitions_without_a_mouse(page_for):
    referral = refer(photos=[photo(), photo("overview")])
    page = page_for(reviewer(), **SIDEWAYS)
    page.goto(f"/clinic/cases/{referral.pk}/")
    group = page.locator("[data-group]:has([data-question=PN])").first
    group.locator("[name=groups]").tap()
    group.get_by_text("Definitions").tap()
    expect(group.get_by_text(BCC_PROTOCOL.criteria[0].definition)).to_be_visible()
    assert_in_words(page, "case")
    assert_accessible(page)
    page.keyboard.press("Tab")
    expect(page.get_by_text("starts the diagnosis")).to_be_visible()
    expect(group.get_by_text(BCC_PROTOCOL.criteria[0].definition)).to_be_visible()
