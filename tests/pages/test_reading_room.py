"""Reading by keyboard, in Chromium."""

import pytest
from playwright.sync_api import expect

from annotations.studies.models import Assignment, Member, Reading, Study
from annotations.studies.services import details, images, members, studies
from concordance.protocol import Protocol, Question
from tests.browsing import assert_accessible
from tests.factories import (
    ALL_ABSENT,
    add_member,
    add_pictures,
    make_study,
    make_user,
    picture,
    read_all,
)
from tests.pages.reading_room import ReadingRoom
from tests.pages.reading_scene import open_room, stored

pytestmark = pytest.mark.browser


def test_keys_give_the_reading_and_the_last_one_a_finished_page(page_for):
    room = open_room(page_for, pictures=3)
    room.press("1", "2", "7", "2", "X", "4", "N", "Y")
    first = room.read()
    expect(room.progress).to_have_text("1 of 3 read")
    second = room.read(BCC=None)
    room.press("0")
    third = room.read()
    room.wait_for("finished")
    expect(room.page.get_by_text("You have read every image.")).to_be_visible()
    assert_accessible(room.page)
    assert stored(first) == {**ALL_ABSENT, "PN": 1, "MG": None, "AT": 1, "BCC": 1}
    assert stored(second) == {**ALL_ABSENT, "BCC": None}
    assert stored(third) == dict.fromkeys(ALL_ABSENT)


def test_the_diagnosis_is_never_filled_in_and_enter_names_it(page_for):
    room = open_room(page_for)
    room.read(BCC=1)
    room.wait_for("reading")
    room.press("3", "7", "0", "0", "Enter")
    expect(room.message).to_have_text("Still to answer: Basal cell carcinoma")
    expect(room.page.locator("input:checked")).to_have_count(2)
    assert_accessible(room.page)
    room.wait_until_saved()
    assert Reading.objects.count() == 1


def test_digits_work_on_the_keypad_and_on_azerty(page_for):
    room = open_room(page_for)
    browser = room.page.context.new_cdp_session(room.page)
    shift = 8
    presses = [("Digit1", "&", 0), ("Digit2", "2", shift), ("Digit6", "6", shift), ("Numpad3", "PageDown", 0)]
    for code, key, modifiers in [*presses, ("Numpad4", "4", 0), ("KeyZ", "y", 0)]:
        browser.send("Input.dispatchKeyEvent", {"type": "keyDown", "code": code, "key": key, "modifiers": modifiers})
    assignment = room.assignment
    room.press("Control+5", "NumpadEnter")
    room.wait_until_saved()
    assert stored(assignment) == {"PN": 1, "UL": 1, "BO": 1, "MG": 1, "ML": 0, "SW": 1, "AT": 0, "BCC": 1}


def test_signs_and_arrows_on_a_digits_key_move_the_image_and_mark_nothing(page_for):
    room = open_room(page_for)
    browser = room.page.context.new_cdp_session(room.page)

    def press(code, key, shift=False):
        before = room.image.bounding_box()
        browser.send("Input.dispatchKeyEvent", {"type": "keyDown", "code": code, "key": key, "modifiers": 8 * shift})
        after = room.image.bounding_box()
        return round(after["width"] / before["width"], 1), after["x"] - before["x"], after["y"] - before["y"]

    swiss, czech, keypad, french = ("Digit1", "+", True), ("Digit1", "+"), ("NumpadAdd", "+"), ("Digit6", "-")
    assert [press(*keys)[0] for keys in (swiss, czech, keypad, french)] == [1.4, 1.4, 1.4, 0.7]
    arrows = {"Numpad4": "ArrowLeft", "Numpad6": "ArrowRight", "Numpad8": "ArrowUp", "Numpad2": "ArrowDown"}
    moves = [tuple(map(round, press(*keys)[1:])) for keys in arrows.items()]
    assert moves == [(80, 0), (-80, 0), (0, 80), (0, -80)]
    expect(room.page.locator("input:checked")).to_have_count(0)
    press("Minus", "?", True)  # German
    expect(room.page.locator("[data-sheet=instructions]")).to_be_visible()


def test_a_held_enter_submits_one_image_even_with_no_required_question(page_for):
    room = open_room(page_for, protocol=Protocol((Question("PN", criterion=True),)))
    room.press("1")
    for _ in range(8):
        room.page.keyboard.down("Enter")
        room.page.wait_for_timeout(100)
    room.wait_until_saved()
    assert Reading.objects.count() == 1


def test_a_click_leaves_enter_and_the_arrows_their_meaning(page_for):
    room = open_room(page_for)
    assignment = room.assignment
    room.page.get_by_role("button", name="Definitions").click()
    room.page.get_by_role("button", name="Close").click()
    room.page.get_by_label("Yes").click()
    expect(room.page.locator(":focus")).to_have_count(0)
    room.page.get_by_role("button", name="Rotate").click()
    room.press("ArrowRight", "Enter")
    room.wait_until_saved()
    assert stored(assignment)["BCC"] == 1


def test_going_back_corrects_also_after_a_reload_and_keeps_the_new_image_as_it_was(page_for):
    room = open_room(page_for)
    first, second = room.read(PN=1, BCC=0), room.read(BCC=0)
    third = room.assignment
    room.press("5")
    room.wait_until_saved()
    room.open()
    assert (room.assignment, room.back(), room.back()) == (third, second, first)
    expect(room.page.get_by_role("checkbox", name="Pigment network", exact=True)).to_be_checked()
    room.press("1", "Y", "Escape")
    expect(room.message).to_contain_text("Enter saves your change")
    room.press("Enter")
    assert room.read(BCC=0) == third
    room.wait_for("finished")
    assert room.back() == third
    room.press("Enter")
    room.wait_for("finished")
    assert (stored(first), stored(third)) == ({**ALL_ABSENT, "BCC": 1}, {**ALL_ABSENT, "ML": 1})
    assert Reading.objects.count() == 4


def test_the_list_reaches_readings_beyond_the_latest_fifty(page_for):
    oldest = read_all(add_member(make_study(pictures=52), "ana"))[0]
    room = ReadingRoom(page_for("ana")).open("finished")
    expect(room.page.locator("#earlier li")).to_have_count(50)
    room.page.get_by_role("button", name="Show older ones").click()
    expect(room.page.locator("#earlier li")).to_have_count(52)
    room.page.locator("#earlier button").last.press("Enter")
    room.wait_for("correcting")
    assert room.assignment == oldest.pk


def test_a_flag_needs_a_reason_and_marks_nothing_absent(page_for):
    room = open_room(page_for)
    assignment = room.assignment
    room.comment("<script>1 y</script>")
    room.press("7", "F", "Enter")
    expect(room.message).to_have_text("Choose or type a reason.")
    assert_accessible(room.page)
    room.press("1", "Enter", "L")
    expect(room.page.locator("#earlier li")).to_contain_text("<script>1 y</script>")
    room.wait_until_saved()
    assert stored(assignment) == {"AT": 1}
    expect(room.page.locator("#earlier li")).to_contain_text("Flagged, so no answer counts: Out of focus")
    expect(room.page.locator("#earlier li")).not_to_contain_text("telangiectasia")
    assert list(Reading.objects.values_list("flag", "comment")) == [("Out of focus", "<script>1 y</script>")]


def test_an_image_that_failed_to_load_can_be_retried_or_flagged_but_not_answered(page_for):
    add_member(make_study(pictures=2), "ana")
    room = ReadingRoom(page_for("ana"))
    room.page.route("**/image/*", lambda route: route.fulfill(body=b"broken"))
    room.open("failed").press("1", "Y", "Enter")
    assert_accessible(room.page)
    flagged = room.flag("Never loads")
    room.wait_for("failed")
    room.page.unroute("**/image/*")
    room.read(BCC=0)
    room.wait_for("finished")
    assert stored(flagged) == {}
    assert Reading.objects.count() == 2


def test_time_per_reading_leaves_out_a_hidden_tab(page_for):
    add_member(make_study(pictures=1), "ana")
    room = ReadingRoom(page_for("ana"))
    room.page.add_init_script("window.now = 0; performance.now = () => now")
    room.open()
    for milliseconds, hidden in ((3000, True), (60_000, False), (1500, False)):
        room.page.evaluate(
            """([milliseconds, value]) => {
                now += milliseconds;
                Object.defineProperty(document, "hidden", { value, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            [milliseconds, hidden],
        )
    room.read(BCC=0)
    room.wait_until_saved()
    assert Reading.objects.get().seconds == 4.5
    room.wait_for("finished")  # a request that is still running would deadlock with emptying the database


def test_instructions_come_first_and_definitions_never_cover_the_image(page_for):
    study = make_study(pictures=1, instructions="Take <b>breaks</b>.")
    images.add_example(study=study, question="UL", data=picture(), caption="A crust", actor=make_user("manager"))
    add_member(study, "ana")
    room = ReadingRoom(page_for("ana"))
    room.page.goto("/studies/bcc/read/")
    room.wait_for("reading")
    expect(room.page.get_by_text("Take <b>breaks</b>.")).to_be_visible()
    assert_accessible(room.page)
    image = room.image.bounding_box()
    room.press("Enter", "D", "2")
    example = room.page.get_by_alt_text("Example of Ulceration")
    expect(example).to_have_js_property("naturalWidth", 48)
    assert_accessible(room.page)
    assert room.image.bounding_box() == image
    assert example.bounding_box()["x"] > image["x"] + image["width"]
    expect(room.page.locator("input:checked")).to_have_count(0)


def test_training_gives_feedback_only_after_the_answer(page_for):
    study = make_study(pictures=1)
    add_pictures(study, ["lesson"], training=True)
    details.set_references(study=study, references={"lesson": {"PN": "0", "UL": "1", "BCC": "1"}}, actor=None)
    add_member(study, "ana")
    room = ReadingRoom(page_for("ana")).open()
    expect(room.page.locator("#heading")).to_have_text("Training image")
    expect(room.page.locator("#feedback tbody tr")).to_have_count(0)
    room.read(BCC=1)
    expect(room.page.locator("#score")).to_have_text("You agree on 2 of 3.")
    expect(room.page.locator("#feedback .differs > *")).to_contain_text(["Ulceration", "Absent", "Present"])
    assert_accessible(room.page)
    room.pause()
    room.press("Enter")
    room.read(BCC=0)
    room.wait_for("finished")


def test_a_repeat_looks_like_any_other_image(page_for):
    room = open_room(page_for, pictures=1, repeat_percent=100, repeat_gap_days=0)
    form = room.page.locator("#form")
    before = form.inner_text()
    first = room.read(PN=1, BCC=1)
    room.wait_for("reading")
    assert room.assignment != first
    assert form.inner_text() == before.replace("Image 1", "Image 2")
    expect(room.page.locator("input:checked")).to_have_count(0)


def test_the_list_offers_nothing_to_copy_into_a_repeat_that_is_held(page_for):
    room = open_room(page_for, pictures=12, repeat_percent=100, repeat_gap_days=0)
    for done in range(1, 19):
        room.read(BCC=0)
        room.wait_until_saved()
        room.wait_for("reading")
        repeated = Assignment.objects.filter(pk=room.assignment, occasion=1).values("image")
        firsts = Assignment.objects.filter(occasion=0, image__in=repeated).values_list("pk", flat=True)
        room.press("L")
        listed = room.page.locator("#earlier button").evaluate_all("(rows) => rows.map((row) => +row.dataset.reading)")
        assert not set(listed) & set(firsts)
        assert listed or done >= 12
        room.press("Escape")
    assert Assignment.objects.filter(occasion=1, stage="done").count() == 6
    expect(room.progress).to_have_text("18 of about 24 read")


def test_a_paused_rater_is_not_told_that_they_have_finished(page_for):
    room = open_room(page_for)
    members.exclude_rater(member=Member.objects.get(name="ana"), reason="Left", actor=make_user("manager"))
    room.read(BCC=0)
    expect(room.page.get_by_text("The manager has paused your part")).to_be_visible()
    expect(room.page.get_by_text("You have read every image.")).to_be_hidden()


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ({"repeat_percent": 100}, "There may be more images for you later."),
        ({"mode": "adaptive"}, "More may come as the others read"),
    ],
)
def test_the_finished_page_says_when_more_may_come(page_for, design, words):
    room = open_room(page_for, pictures=1, **design)
    room.read(BCC=0)
    expect(room.page.get_by_text(words)).to_be_visible()


def test_the_room_follows_the_managers_changes(page_for):
    room = open_room(page_for, pictures=4)
    study, manager = Study.objects.get(), make_user("manager")
    studies.update_study(study=study, actor=manager, viewer_tools=False)
    with room.page.expect_navigation():
        room.press("N", "Enter")
    room.wait_for("reading")
    expect(room.page.locator(".viewer-tools")).to_have_count(0)
    studies.close_study(study=study, actor=manager)
    room.read(BCC=0)
    expect(room.page.get_by_role("heading", name="The study is closed")).to_be_visible()
    expect(room.delivery).to_have_text("1 not counted")
    assert list(Reading.objects.order_by("pk").values_list("is_counted", flat=True)) == [True, False]


@pytest.mark.parametrize(
    ("width", "height", "touch"),
    [(1366, 625, False), (962, 530, False), (1024, 690, True), (768, 950, True), (390, 700, True)],
)
def test_the_bcc_protocol_fits_a_laptop_a_tablet_and_a_phone(page_for, width, height, touch):
    add_member(make_study(pictures=1), "ana")
    room = ReadingRoom(page_for("ana", viewport={"width": width, "height": height}, has_touch=touch)).open()
    overflow = "(box) => [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight]"
    for box in ("html", ".room-panel", "#form .answers-questions"):
        assert room.page.locator(box).evaluate(overflow) == [0, 0], box
    expect(room.page.get_by_text("More questions below")).to_be_hidden()
    assert room.image.bounding_box()["height"] >= 260


def test_questions_out_of_sight_are_pointed_to(page_for):
    add_member(make_study(pictures=1), "ana")
    room = ReadingRoom(page_for("ana", viewport={"width": 962, "height": 430})).open()
    room.page.get_by_text("More questions below").click()
    expect(room.page.get_by_label("Yes")).to_be_in_viewport()
    expect(room.page.get_by_text("More questions below")).to_be_hidden()


def test_a_long_protocol_is_read_by_keys_and_scrolls_beside_a_still_image(page_for):
    criteria = [Question(f"C{number}", criterion=True) for number in range(63)]
    others = [
        Question("dx", "nominal", ("naevus", "melanoma", "BCC")),
        Question("sure", "ordinal", ("1", "2", "3"), required=False),
    ]
    room = open_room(page_for, protocol=Protocol((*criteria, *others), diagnosis="dx"))
    image = room.image.bounding_box()
    room.mark(C0=1, C9=1, C30=None, C62=1)
    expect(room.page.get_by_role("checkbox", name="C62", exact=True)).to_be_in_viewport()
    assert room.image.bounding_box() == image
    room.mark(sure="3")
    room.mark(sure="3")
    first = room.read(dx="melanoma")
    expect(room.page.get_by_role("checkbox", name="C0", exact=True)).to_be_in_viewport()
    second = room.read(dx=None, sure="2")
    room.wait_until_saved()
    absent = {question.key: 0 for question in criteria}
    assert stored(first) == {**absent, "C0": 1, "C9": 1, "C30": None, "C62": 1, "dx": "melanoma"}
    assert stored(second) == {**absent, "dx": None, "sure": "2"}
