"""Two published designs from design to report, in Chromium. The raters are simulated, and the pictures HAM10000's."""

import csv
import os
import re
from collections import defaultdict

import pytest
from playwright.sync_api import expect

from annotations.studies.models import Assignment, Reading, Study
from concordance.protocol import Protocol, Question
from concordance.protocol.shipped import SHIPPED
from concordance.protocol.wording import reworded
from tests import factories
from tests.browsing import assert_accessible
from tests.pages.reading_room import ReadingRoom
from tests.rounds.support import aided_study, exported
from tests.rounds.test_protocols import RICH
from tests.shared_data import shared

pytestmark = pytest.mark.browser
HAM = SHIPPED["ham10000"].protocol
LEVEL = {"mel": "Melanoma", "nv": "Melanocytic nevus", "bcc": "Basal cell carcinoma"}
LAPTOP = {"viewport": {"width": 1366, "height": 768}}


def look(page, name):
    assert_accessible(page)
    if folder := os.environ.get("SHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def two_photo_lesions(each):
    """By lesion, its two rows of metadata: so many lesions of each diagnosis in LEVEL."""
    with shared("images/ham10000/metadata.csv").open() as file:
        by_lesion = defaultdict(list)
        for row in csv.DictReader(file):
            by_lesion[row["lesion_id"]].append(row)
    pairs = [rows for rows in by_lesion.values() if len(rows) == 2]
    return {rows[0]["lesion_id"]: rows for dx in LEVEL for rows in [own for own in pairs if own[0]["dx"] == dx][:each]}


def start_study(page, title, protocol):
    page.goto("/studies/new/")
    page.get_by_label("Title").fill(title)
    page.get_by_label(protocol).check()
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("heading", name="Get the study going")).to_be_visible()
    return Study.objects.get(title=title)


def go(page, *links):
    for name in links:
        page.get_by_role("link", name=name, exact=True).first.click()
        page.wait_for_load_state()


def upload_pictures(page, names):
    go(page, "Images")
    page.locator("#upload input[type=file]").set_input_files(
        [shared(f"images/ham10000/images/{name}.jpg") for name in names]
    )
    expect(page.locator("#listing")).to_contain_text(f"{len(names)} images to read")


def import_table(page, purpose, table):
    go(page, "Import")
    page.locator("[type=file]").set_input_files({"name": "net.csv", "mimeType": "text/csv", "buffer": table.encode()})
    page.wait_for_url(re.compile("/import/.+"))
    if page.locator("[name=purpose]").input_value() != purpose:
        page.locator("[name=purpose]").select_option(purpose)
        page.get_by_role("button", name="Update the preview").click()
    page.locator("#import").click()
    expect(page.locator(".notice.success")).to_be_visible()


def case_in(room):
    room.wait_for("reading")
    return Assignment.objects.get(pk=room.assignment).image


def test_an_ai_assisted_study_of_two_photo_cases(page_for, background_jobs):
    lesions, page = two_photo_lesions(3), page_for(factories.make_user("manager", creates_studies=True), **LAPTOP)
    truth = {name: LEVEL[rows[0]["dx"]] for name, rows in lesions.items()}
    misled, missed = (
        list(lesions)[3],
        next(iter(lesions)),
    )  # the model calls a nevus melanoma; the raters miss a melanoma
    study = start_study(page, "Aided reading", "HAM10000")
    rows = [row for own in lesions.values() for row in own]
    upload_pictures(page, [row["image_id"] for row in rows])
    columns = ("image_id", "lesion_id", "age", "sex", "localization", "dx_type")
    import_table(
        page,
        "metadata",
        "\n".join(",".join(row[name] for name in columns) for row in [dict(zip(columns, columns, strict=True)), *rows]),
    )
    go(page, "Images", "Group pictures into cases")
    page.get_by_label("Pictures of one case").select_option("lesion")
    page.get_by_role("button", name="Show what would be grouped").click()
    expect(page.get_by_role("heading", name="9 cases would be made")).to_be_visible()
    look(page, "grouping")
    page.get_by_role("button", name="Group them").click()
    import_table(page, "reference", "image,dx\n" + "".join(f"{name},{own[0]['dx']}\n" for name, own in lesions.items()))
    said = (
        f"{name},{'Melanoma' if name == misled else dx},0.{60 + 4 * at}\n"
        for at, (name, dx) in enumerate(truth.items())
    )
    import_table(page, "predictions", "image,diagnosis,diagnosis_probability\n" + "".join(said))

    go(page, "Design", "Sample size")
    page.get_by_role("button", name="Save as the study's plan").click()
    expect(page.locator("#planned svg")).to_be_visible()
    look(page, "plan")
    go(page, "What raters see")
    page.get_by_label("Age (").check()
    page.get_by_label("Site (").check()
    page.get_by_role("button", name="Save").click()
    look(page, "shown")
    go(page, "Add a round…")
    page.get_by_label("Name of the round").fill("With the model")
    look(page, "new-round")
    page.get_by_role("button", name="Open the round").click()
    expect(page.get_by_role("status")).to_contain_text("“With the model” is open. Cases in it: 9.")

    for number, name in enumerate(("ana", "bo")):
        factories.add_member(study, name, years=5 + 10 * number)
        room = ReadingRoom(page_for(name, **LAPTOP), study.slug, HAM).open()
        for at in range(len(lesions)):
            case = case_in(room)
            expect(room.page.locator(".viewer-stage img:visible")).to_have_count(2)
            expect(room.page.locator("#details")).to_contain_text(case.site)
            expect(room.page.locator(".advice")).to_have_count(0)
            assert not re.search(r"\bhisto\b|HAM_0|ISIC_0", room.page.content())
            room.mark(diagnosis=LEVEL["nv"] if case.name == missed else truth[case.name])
            room.press(*room.fields["diagnosis_confidence"].choices[(at + number) % 5].keys, "Enter")
            expect(room.page.locator("#round")).to_have_text("With the model")
            room.wait_for("reading")
            advised = "Melanoma" if case.name == misled else truth[case.name]
            expect(room.page.locator(".advice")).to_contain_text(f"Model: {advised}")
            if (name, case.name) == ("ana", misled):
                look(room.page, "aided")
                room.press("Space")
                expect(room.page.locator(".viewer-stage img:visible")).to_have_count(1)
                room.press("Space")
                expect(room.page.locator("#beside img")).to_be_visible()
                room.press("Shift+Space")
            if case.name in (misled, missed):
                room.mark(diagnosis=advised)
                room.press(*room.fields["diagnosis_confidence"].choices[2].keys)
            room.pause()
            room.read()
        room.wait_for("finished")
        room.wait_until_saved()
        expect(room.progress).to_have_text("18 of 18 read")

    go(page, "Overview")
    look(page, "overview")
    go(page, "Results", "Accuracy")
    expect(page.get_by_role("main")).to_contain_text(
        "of 18 answers, 2 went from wrong to right and 2 from right to wrong"
    )
    expect(page.get_by_role("main")).to_contain_text(
        "Where the model was wrong, 2 of 2 answers went from right to wrong"
    )
    expect(page.locator("#roc svg")).to_contain_text("net")
    look(page, "accuracy")
    go(page, "Subgroups")
    page.get_by_label("Divide by").select_option("case:sex")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("main")).to_contain_text("too small for a conclusion")
    page.get_by_role("button", name="Put this in the report").click()
    look(page, "subgroups")
    page.goto(f"/studies/{study.slug}/publish/report/")
    for words in (
        "a case of 2 pictures",
        "with its age and site, and a model's prediction",
        "No later round was blind",
        "images are needed",
        "Subgroups: Sex",
        "Wrong to right",
    ):
        expect(page.get_by_role("main")).to_contain_text(words)
    assert not re.search(r"\b(ana|bo)\b", page.get_by_role("main").inner_text())
    look(page, "report")


def test_a_delphi_study_of_two_rounds(page_for, background_jobs):
    names, page = (
        [rows[0]["image_id"] for rows in two_photo_lesions(2).values()],
        page_for(factories.make_user("manager", creates_studies=True), **LAPTOP),
    )
    study = start_study(page, "Delphi", "seven-point")
    upload_pictures(page, names)
    rooms = {}
    for name in ("ana", "bo", "cy"):
        factories.add_member(study, name)
        room = rooms[name] = ReadingRoom(page_for(name, **LAPTOP), study.slug, study.protocol).open()
        for _case in names:
            place = names.index(case_in(room).name)
            room.read(
                BWV=int(place < 3 or (place, name) == (3, "cy")), melanoma=int(place < 2 or (place, name) == (2, "cy"))
            )
        room.wait_until_saved()

    go(page, "Design", "What raters see", "Add a round…")
    page.get_by_role("button", name="Open the round").click()
    expect(page.get_by_role("status")).to_contain_text("Cases in it: 2.")
    for name, room in rooms.items():
        room.open("reading")
        for _case in range(2):
            place = names.index(case_in(room).name)
            expect(room.page.locator(".advice:not(.agrees)")).to_contain_text("Panel: 2 × ")
            if name == "cy":
                look(room.page, "delphi")
                room.press(*(["2"] if place == 3 else ["N"]))
            room.pause()
            room.read()
        room.wait_for("finished")
        room.wait_until_saved()

    page.reload()
    page.get_by_role("button", name="Use this round").click()
    look(page, "rounds")
    go(page, "Compare the rounds")
    expect(page.get_by_role("main")).to_contain_text(
        "Answers that raters changed: 2. Disputed answers: 2 before, and 0 after."
    )
    look(page, "convergence")
    go(page, "Summary")
    expect(page.locator("#truth-round")).to_contain_text("was not blind")
    look(page, "summary")
    page.goto(f"/studies/{study.slug}/publish/report/")
    for words in (
        "the anonymous votes of the round before, on the 2 images where raters differed",
        "round 2, which was not blind",
        "Raw agreement",
    ):
        expect(page.get_by_role("main")).to_contain_text(words)


def test_advice_waits_for_the_connection_and_a_reload_reveals_nothing_early(page_for):
    study = aided_study(2)
    factories.add_member(study, "ana")
    room = ReadingRoom(page_for("ana")).open()
    room.page.route("**/reading/", lambda route: route.abort())
    room.mark(BCC=0)
    room.press("Enter")
    room.wait_for("offline")
    room.press("Y", "Backspace", "Enter")
    assert (room.page.locator(".advice").count(), Reading.objects.count()) == (0, 0)
    room.page.unroute("**/reading/")
    expect(room.page.locator(".advice")).to_contain_text("Model: Yes (90% sure) · You said: No")
    room.open()
    expect(room.page.locator(".advice")).to_have_count(1)
    room.press("Backspace")
    expect(room.message).to_have_text("There is no earlier reading.")


FEATURES = Protocol(
    tuple(
        Question(
            f"F{n}",
            criterion=True,
            label=f"{'Shiny white streaks' if n == 30 else 'Dermoscopic feature'} {n}",
            group=f"Group {n // 11 + 1}",
        )
        for n in range(1, 32)
    )
)


@pytest.mark.parametrize("height", [768, 480])
def test_of_31_features_none_is_stored_as_absent_unseen(page_for, height):
    factories.add_member(factories.make_study(protocol=FEATURES, pictures=2), "ana")
    room = ReadingRoom(page_for("ana", viewport={"width": 1366, "height": height}), protocol=FEATURES).open()
    first = room.assignment
    room.press("/")
    room.page.keyboard.type("shiny")
    expect(room.page.locator(".criterion:visible")).to_have_count(1)
    room.press("Enter")
    expect(room.page.locator(".criterion:visible")).to_have_count(31)
    look(room.page, f"features-{height}")
    room.page.locator("#form .answers-questions").evaluate("list => list.scrollTo(0, 0)")
    room.mark(F1=1)
    room.press("Enter")
    for _page in range(3):
        room.pause()
        if room.assignment == first:
            room.press("Enter")
    assert room.assignment != first
    room.wait_until_saved()
    assert {
        key: answer
        for key, answer in exported(Study.objects.get())[0].items()
        if key in FEATURES.keys and answer != "0"
    } == {"F1": "1", "F30": "1"}

    room.mark(F2=1)
    room.press("Enter")
    if height == 768:
        room.wait_for("finished")
    else:
        expect(room.message).to_contain_text("more to look at")
        room.flag("Too dark")
        room.wait_for("finished")
        room.wait_until_saved()
        flagged = next(row for row in exported(Study.objects.get()) if row["flag"])
        assert {flagged[key] for key in FEATURES.keys[2:]} == {""}


def test_conditions_several_answers_and_text_in_the_room(page_for):
    study = factories.make_study(protocol=RICH, pictures=2)
    factories.add_member(study, "ana")
    room = ReadingRoom(page_for("ana", **LAPTOP), protocol=RICH).open()
    subtype = room.page.locator("[data-question=subtype]")
    expect(subtype).to_be_hidden()
    room.mark(colours_Blue=1, BCC=1, subtype="nodular")
    room.press("Enter")
    expect(room.message).to_have_text("Still to answer: Confidence in BCC")
    room.page.get_by_label("Certain").check()
    room.page.get_by_label("Your reason").fill("Pearly <rim> 12")
    look(room.page, "rich")
    room.page.locator("[name=answer-BCC][value='0']").check()
    expect(subtype).to_be_hidden()
    expect(room.page.get_by_label("Certain")).not_to_be_checked()
    room.page.get_by_label("Certain").check()
    room.page.get_by_role("button", name="Submit").click()
    expect(room.progress).to_have_text("1 of 2 read")
    room.wait_until_saved()
    assert [exported(study)[0][key] for key in RICH.every_key[:-1]] == ["0", "1", "0", "0", "5", "", "Pearly <rim> 12"]
    room.back()
    expect(room.page.get_by_label("Your reason")).to_have_value("Pearly <rim> 12")


def test_a_search_ticks_the_feature_of_that_name_and_an_unknown_word_submits_nothing(page_for):
    names = {("F1", "label"): "Atypical network", ("F2", "label"): "Typical network"}
    protocol = reworded(FEATURES, names)
    factories.add_member(factories.make_study(protocol=protocol, pictures=2), "ana")
    room = ReadingRoom(page_for("ana", **LAPTOP), protocol=protocol).open()
    first = room.assignment
    for words in ("typical net", "zebra"):
        room.press("/")
        room.page.keyboard.type(words)
        room.press("Enter")
    room.press("Enter")
    expect(room.page.locator(".no-match")).to_be_visible()
    expect(room.page.locator("#form input:checked")).to_have_attribute("name", "answer-F2")
    assert room.assignment == first


def test_features_that_arise_only_after_advice_must_be_seen_too(page_for):
    after_yes = {"criterion": True, "only_if": {"question": "BCC", "answers": [1]}}
    protocol = Protocol.from_dict(
        {"diagnosis": "BCC", "questions": [{"key": "BCC"}, *({"key": f"F{n}", **after_yes} for n in range(30))]}
    )
    study = aided_study(pictures=1, protocol=protocol)
    factories.add_member(study, "ana")
    room = ReadingRoom(page_for("ana", viewport={"width": 1366, "height": 500}), protocol=protocol).open()
    room.read(BCC=0)
    expect(room.page.locator(".advice")).to_have_count(1)
    room.pause()
    room.mark(BCC=1)
    room.press("Enter")
    expect(room.message).to_contain_text("more to look at")
    assert Reading.objects.count() == 1
