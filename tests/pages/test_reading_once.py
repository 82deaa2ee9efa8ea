"""In the reading room a double press acts once, and nothing entered is dropped or stored unseen."""

import pytest
from playwright.sync_api import expect

from annotations.studies.models import Assignment, Reading
from annotations.studies.services import details
from tests.factories import ALL_ABSENT, add_member, add_pictures, make_study, submit
from tests.pages.reading_room import ReadingRoom
from tests.pages.reading_scene import open_room, stored

pytestmark = pytest.mark.browser

# The room's clock moves only when told, so that a slow machine cannot turn a double press into two.
STILL_CLOCK = "window.now = 0; performance.now = () => now"


def still_room(page_for, study):
    add_member(study, "ana")
    room = ReadingRoom(page_for("ana", has_touch=True))
    room.page.add_init_script(STILL_CLOCK)
    return room.open()


def twice(room, how):
    box = room.page.locator("#submit").bounding_box()
    spot = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    presses = {"key": lambda: room.press("Enter"), "tap": lambda: room.page.touchscreen.tap(*spot)}
    for _ in range(2):
        presses[how]()
        room.page.evaluate("now += 300")


@pytest.mark.parametrize("how", ["key", "tap"])
def test_a_double_press_does_not_skip_training_feedback(page_for, how):
    study = make_study(pictures=1)
    add_pictures(study, ["lesson"], training=True)
    details.set_references(study=study, references={"lesson": {"BCC": "1"}}, actor=None)
    room = still_room(page_for, study)
    room.press("Y")
    twice(room, how)
    expect(room.page.locator("#score")).to_have_text("You agree on 1 of 1.")
    assert room.state == "feedback"
    room.press("Enter")
    room.wait_for("reading")


@pytest.mark.parametrize("how", ["key", "tap"])
def test_a_double_press_on_a_correction_does_not_submit_the_half_read_image(page_for, how):
    room = still_room(page_for, make_study(pictures=3))
    room.read(BCC=0)
    room.wait_for("reading")
    half_read = room.assignment
    room.press("Y")
    room.back()
    room.press("1")
    twice(room, how)
    room.wait_until_saved()
    assert (room.assignment, Reading.objects.count()) == (half_read, 2)


def test_a_double_enter_that_closes_the_definitions_submits_nothing(page_for):
    room = still_room(page_for, make_study(pictures=2))
    assignment = room.assignment
    room.press("Y", "D", "Enter", "Enter")
    assert room.assignment == assignment


def test_a_double_click_on_a_listed_reading_marks_nothing_in_it(page_for):
    room = open_room(page_for)
    room.read(BCC=0)
    room.press("L")
    room.page.locator("#earlier button").dblclick()
    room.wait_for("correcting")
    expect(room.page.locator("input[type=checkbox]:checked")).to_have_count(0)


def test_a_change_to_an_earlier_reading_is_called_unsaved_and_outlives_a_reload(page_for):
    room = open_room(page_for)
    first = room.read(BCC=0)
    room.wait_for("reading")
    room.press("5")
    room.back()
    room.press("1")
    expect(room.delivery).to_have_text("Change not saved")
    asked = []
    room.page.on("dialog", lambda question: (asked.append(question.type), question.accept()))
    room.open("correcting")
    assert (room.assignment, asked) == (first, ["beforeunload"])
    expect(room.delivery).to_have_text("Change not saved")
    room.press("Enter")
    second = room.read(BCC=0)
    room.wait_until_saved()
    assert (stored(first), stored(second)) == ({**ALL_ABSENT, "PN": 1}, {**ALL_ABSENT, "ML": 1})


def test_a_resumed_change_does_not_overwrite_one_made_elsewhere_meanwhile(page_for):
    room = open_room(page_for)
    first = room.read(BCC=0)
    room.wait_until_saved()
    room.back()
    room.press("1")
    submit(Assignment.objects.get(pk=first), BCC=1)
    room.page.on("dialog", lambda question: question.accept())
    room.open("correcting").press("Enter")
    expect(room.delivery).to_have_text("1 not accepted")
    assert stored(first) == {**ALL_ABSENT, "BCC": 1}


def test_an_image_that_is_still_loading_can_be_flagged_and_the_next_is_not(page_for):
    add_member(make_study(pictures=2), "ana")
    room, held, is_holding = ReadingRoom(page_for("ana")), [], True
    room.page.route("**/image/*", lambda route: held.append(route) if is_holding else route.continue_())
    room.page.goto("/studies/bcc/read/", wait_until="domcontentloaded")
    expect(room.page.locator("#heading")).to_have_text("Image 1")
    flagged = room.assignment
    room.press("F", "1", "Enter")
    expect(room.page.locator("#heading")).to_have_text("Image 2")
    is_holding = False
    for route in held:
        route.continue_()
    read = room.read(BCC=0)
    room.wait_until_saved()
    assert dict(Reading.objects.values_list("assignment", "flag")) == {flagged: "Out of focus", read: ""}
    assert stored(flagged) == {}


def test_a_flag_that_was_refused_does_not_go_with_the_later_reading(page_for):
    room = open_room(page_for, pictures=1)
    room.page.route("**/image/*", lambda route: route.abort())
    answers = [lambda route: route.continue_()]
    room.page.route("**/next/*", lambda route: answers.pop()(route) if answers else route.abort())
    room.open("offline").press("F", "1", "Enter")
    expect(room.message).to_contain_text("Not flagged.")
    room.page.unroute_all()
    room.read(BCC=0)
    room.wait_until_saved()
    assert Reading.objects.get().flag == ""
