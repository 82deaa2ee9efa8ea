"""No reading is lost, doubled or given to someone else."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from annotations.studies.models import Assignment, Case, Reading, Study
from annotations.studies.services import images, studies
from tests.browsing import assert_accessible, sign_in
from tests.factories import ALL_ABSENT, PASSWORD, add_member, client_for, make_study, make_user, next_assignment, submit
from tests.pages.reading_room import ReadingRoom
from tests.pages.reading_scene import open_room, stored

pytestmark = pytest.mark.browser

READINGS = "**/reading/"


def cut_off(room):
    """Readings cannot be sent from this tab."""
    room.page.route(READINGS, lambda route: route.abort())


@pytest.mark.both_databases
def test_readings_and_corrections_made_offline_arrive_once_and_in_order(page_for):
    add_member(make_study(pictures=4), "ana")
    room = ReadingRoom(page_for("ana"))
    room.page.add_init_script("delete Crypto.prototype.randomUUID; delete Navigator.prototype.locks")  # as on HTTP
    room.open().wait_until_held(4)
    room.page.context.set_offline(True)
    first = room.read(BCC=0)
    for key in "12":
        room.back()
        room.press(key, "Enter")
    for _ in range(3):
        room.read(BCC=1)
    room.wait_for("offline")
    expect(room.delivery).to_have_text("6 unsent")
    expect(room.progress).to_have_text("4 of 4 read")
    room.press("L")
    assert_accessible(room.page)
    room.page.context.set_offline(False)
    room.wait_for("finished")
    room.wait_until_saved()
    assert stored(first) == {**ALL_ABSENT, "PN": 1, "UL": 1}
    assert list(Reading.objects.values_list("stale", flat=True)) == [False] * 6


def test_closing_the_tab_asks_first_while_a_reading_cannot_be_sent(page_for):
    room = open_room(page_for)
    cut_off(room)
    room.read(BCC=0)
    expect(room.delivery).to_have_attribute("data-tone", "warn")
    with room.page.expect_event("dialog") as asked:
        room.page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()
    room.page.unroute(READINGS)
    room.wait_until_saved()
    assert Reading.objects.count() == 1


@pytest.mark.parametrize("move", ["close", "unblind"])
def test_readings_that_arrive_too_late_are_not_called_all_saved(page_for, move):
    room = open_room(page_for, pictures=2)
    room.wait_until_held(2)
    room.page.context.set_offline(True)
    room.read(BCC=0)
    room.read(BCC=1)
    studies.MOVES[move](study=Study.objects.get(), actor=make_user("manager"))
    room.page.context.set_offline(False)
    expect(room.delivery).to_have_text("2 not counted")
    room.open("finished")
    expect(room.delivery).to_have_text("2 not counted")
    expect(room.page.locator("#late")).to_contain_text("Readings not counted: 2.")
    expect(room.page.locator("#earlier [data-late]:visible")).to_have_count(2)
    assert_accessible(room.page)


def test_another_page_that_delivers_a_late_reading_says_so(page_for):
    room = open_room(page_for)
    cut_off(room)
    # Leaving the page sends once more, and that request can escape the route.
    room.page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()); }")
    room.read(BCC=1)
    room.page.goto("/studies/")
    studies.close_study(study=Study.objects.get(), actor=make_user("manager"))
    room.page.unroute(READINGS)
    expect(room.page.locator("#unsent [data-late]")).to_contain_text("Readings not counted: 1.")
    expect(room.page.locator("#unsent [data-late]")).to_be_visible()


def test_a_lost_receipt_or_a_proxys_page_causes_a_resend_and_one_reading(page_for):
    room = open_room(page_for)
    faults = [
        lambda route: route.fulfill(body="<h1>Hospital Wi-Fi</h1>"),
        lambda route: (route.fetch(), route.abort()),
    ]
    room.page.route(READINGS, lambda route: faults.pop(0)(route) if faults else route.continue_())
    room.read(BCC=1)
    room.wait_until_saved()
    assert not faults
    assert Reading.objects.count() == 1
    expect(room.progress).to_have_text("1 of 3 read")


def test_a_closed_tab_loses_nothing(page_for):
    room = open_room(page_for)
    context = room.page.context
    context.route(READINGS, lambda route: route.abort())
    assignment = room.read(UL=1, BCC=1)
    room.page.close()
    room = ReadingRoom(context.new_page()).open()
    assert room.assignment != assignment
    expect(room.progress).to_have_text("1 of 3 read")
    assert room.back() == assignment
    context.unroute(READINGS)
    room.wait_until_saved()
    assert stored(assignment) == {**ALL_ABSENT, "UL": 1, "BCC": 1}


def test_a_reading_that_arrived_without_a_receipt_counts_once_in_the_progress(page_for):
    room = open_room(page_for)
    cut_off(room)
    submit(Assignment.objects.get(pk=room.read(BCC=0)))
    expect(room.open().progress).to_have_text("1 of 3 read")


def test_any_page_shows_and_delivers_unsent_readings(page_for):
    room = open_room(page_for)
    cut_off(room)
    assignment = room.read(BCC=1)
    room.page.goto("/studies/")
    expect(room.page.locator("#unsent")).to_contain_text("Unsent readings: 1.")
    room.page.unroute(READINGS)
    expect(room.page.locator("#unsent")).to_be_hidden()
    assert stored(assignment)["BCC"] == 1


def test_an_expired_login_loses_neither_readings_nor_the_marks_on_the_next_image(page_for):
    room = open_room(page_for)
    room.wait_until_held(3)
    Session.objects.all().delete()
    first = room.read(BCC=1)
    room.press("3")
    room.page.locator("#sign-in").click()
    room.page.get_by_label("Username").fill("ana")
    room.page.get_by_label("Password").fill(PASSWORD)
    room.press("Enter")
    second = room.read(BCC=0)
    room.wait_until_saved()
    assert (stored(first)["BCC"], stored(second)["BO"]) == (1, 1)


def test_readings_wait_while_someone_else_is_signed_in_and_go_with_the_new_token(page_for):
    room = open_room(page_for)
    other = add_member(Study.objects.get(), "ben")
    room.wait_until_held(3)
    room.page.context.clear_cookies()
    tab = sign_in(room.page.context.new_page(), "ben", PASSWORD)
    assignment = room.read(BCC=1)
    expect(room.page.locator("#sign-in")).to_be_visible()
    assert not other.assignments.exists()
    expect(ReadingRoom(tab).open().delivery).to_have_text("All saved")
    expect(room.delivery).to_have_text("1 unsent")
    assert not Reading.objects.exists()
    tab.goto("/studies/")
    tab.get_by_role("button", name="Sign out").click()
    sign_in(tab, "ana", PASSWORD).close()
    room.wait_until_saved()
    assert stored(assignment)["BCC"] == 1


@pytest.mark.both_databases
def test_two_tabs_share_the_work_and_the_unsent_readings(page_for):
    one = open_room(page_for)
    two = ReadingRoom(one.page.context.new_page()).open()
    cut_off(one)
    first = one.read(BCC=1)
    expect(two.message).to_have_text("You read the last image in another tab.")
    one.page.close()
    assert two.read(BCC=0) != first
    two.wait_until_saved()
    expect(two.progress).to_have_text("2 of 3 read")
    assert (stored(first)["BCC"], Reading.objects.count()) == (1, 2)


def test_a_refused_reading_is_shown_and_blocks_nothing(page_for):
    room = open_room(page_for)
    withdrawn = Case.objects.get(assignments=room.assignment)
    images.withdraw_images(study=withdrawn.study, images=[withdrawn], actor=None)
    room.read(PN=1, BCC=1)
    room.read(BCC=0)
    expect(room.delivery).to_have_text("1 not accepted")
    assert Reading.objects.count() == 1
    room.open().press("L")
    expect(room.page.locator("#unsent")).to_contain_text("The image was withdrawn")
    expect(room.page.locator("#unsent")).to_contain_text("Basal cell carcinoma: Yes · Pigment network")
    assert_accessible(room.page)
    room.page.on("dialog", lambda question: question.accept())
    room.page.get_by_role("button", name="Discard it").click()
    room.wait_until_saved()


def test_a_server_error_on_one_reading_holds_up_no_other(page_for):
    room = open_room(page_for)
    room.page.route(f"**/{room.assignment}/reading/", lambda route: route.fulfill(status=500, body="Error"))
    room.read(BCC=1)
    second = room.read(BCC=0)
    expect(room.delivery).to_have_text("1 unsent")
    assert Reading.objects.get().assignment_id == second


def test_a_reading_from_another_device_stands_until_the_rater_insists(page_for):
    room = open_room(page_for)
    submit(Assignment.objects.get(pk=room.assignment), BCC=0)
    assignment = room.read(BCC=1)
    expect(room.delivery).to_have_text("1 not accepted")
    assert stored(assignment)["BCC"] == 0
    room.press("L")
    room.page.get_by_role("button", name="Send it again").click()
    room.wait_until_saved()
    assert stored(assignment)["BCC"] == 1


def test_full_storage_is_admitted_and_the_reading_still_arrives(page_for):
    room = open_room(page_for)
    room.page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('Full') } }")
    cut_off(room)
    assignment = room.read(BCC=1)
    room.press("L")
    expect(room.page.get_by_text("This browser cannot store them.")).to_be_visible()
    room.page.unroute(READINGS)
    room.wait_until_saved()
    assert stored(assignment)["BCC"] == 1


@pytest.mark.django_db
def test_a_reading_is_refused_when_its_id_has_come_to_mean_another_picture():
    study = make_study(pictures=2)
    assignment = next_assignment(add_member(study, "ana"))
    client = client_for("ana")
    seal = client.get("/api/v1/studies/bcc/next/").json()["assignments"][0]["seal"]
    Assignment.objects.update(image=study.images.exclude(pk=assignment.image_id).get())
    response = client.put(f"/api/v1/assignments/{assignment.pk}/reading/", {"answers": ALL_ABSENT, "seal": seal})
    assert (response.status_code, Reading.objects.count()) == (409, 0)
