"""Defining, typing and deciding a number, in Chromium."""

import pytest
from playwright.sync_api import expect

from annotations.consensus.models import Decision
from annotations.studies.models import Study
from concordance import Protocol, Question
from tests.browsing import assert_accessible
from tests.factories import add_member, import_labels, make_study, run_jobs
from tests.pages.reading_scene import open_room, stored

pytestmark = pytest.mark.browser

SIZE = Question("size", "number", label="Diameter", settings={"unit": "mm", "min": 0})
PROTOCOL = Protocol(
    (Question("PN", criterion=True), Question("UL", criterion=True), SIZE, Question("BCC")), diagnosis="BCC"
)
UNMARKED = {"PN": 0, "UL": 0, "BCC": 0}


def test_a_manager_adds_a_number_question(page_for):
    make_study(protocol=Protocol((Question("UL", criterion=True),)))
    page = page_for("manager")
    page.goto("/studies/bcc/design/protocol/")
    page.get_by_role("button", name="Add a question").click()
    added = page.locator("#questions .question").last
    expect(added.get_by_label("Unit")).to_be_hidden()
    added.get_by_label("Name").fill("Diameter")
    added.get_by_label("Kind").select_option("number")
    expect(added.get_by_label("Answers, one per line")).to_be_hidden()
    added.get_by_label("Unit").fill("mm")
    added.get_by_label("Lowest allowed").fill("0,5")
    assert_accessible(page)
    page.get_by_role("button", name="Save the questions").click()
    expect(page.locator("#questions .question").last.get_by_label("Lowest allowed")).to_have_value("0.5")
    assert Study.objects.get().protocol.question("Diameter").settings == {"unit": "mm", "min": 0.5}


def test_digits_in_the_box_are_no_shortcuts_and_a_number_survives_a_reload_and_an_outage(page_for):
    room = open_room(page_for, pictures=5, protocol=PROTOCOL)
    page, box = room.page, room.page.get_by_role("textbox", name="Diameter")
    room.press("N", *"10,2")
    page.reload()
    room.wait_for("reading")
    expect(box).to_have_value("10.2")
    assert_accessible(page)
    room.wait_until_held(5)
    page.context.set_offline(True)
    typed = room.read()

    room.wait_for("reading")
    room.press("N", "Q", "0")
    zero = room.read()
    room.wait_for("reading")
    room.press("A", "7", "Escape", "N", "X", "Q")
    expect(box).to_have_value("")
    declined = room.read()

    room.wait_for("reading")
    room.press("N")
    for text in ("1,250", "-3", "4 cm", "0.12345678901234567891"):
        room.press("Q")
        page.keyboard.type(text)
        room.press("Enter")
        expect(room.message).to_have_text("Check what you typed for: Diameter")
        expect(box).to_be_focused()
        room.press("Escape")
    flagged = room.flag("Blurred")

    page.context.set_offline(False)
    room.wait_until_saved()
    assert stored(typed) == {**UNMARKED, "size": 10.2}
    assert stored(zero) == {**UNMARKED, "size": 0}
    assert stored(declined) == {**UNMARKED, "PN": 1, "size": None}
    assert stored(flagged) == {"BCC": 0}

    assert [room.back() for _ in range(3)][-1] == zero
    expect(box).to_have_value("0")
    room.press("3", "0", "Enter")
    expect(room.message).to_have_text("Corrected.")
    room.wait_until_saved()
    assert stored(zero) == {**UNMARKED, "size": 30}


def test_an_adjudicator_types_another_number(page_for):
    study = make_study(protocol=Protocol((SIZE,)), pictures=1)
    import_labels(study, "image,rater,size\nimage1,Dr0,4\nimage1,Dr1,9\n")
    add_member(study, "judge", "adjudicator")
    run_jobs()
    page = page_for("judge")
    page.goto("/studies/bcc/adjudicate/")
    expect(page.get_by_text("Median: 6.5 mm.")).to_be_visible()
    assert_accessible(page)
    for key in ("1", "2", "q", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("0 disputed answers")).to_be_visible()
    assert Decision.objects.get().answer == "12"
