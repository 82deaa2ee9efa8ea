"""One study of real images, from its design to its release and report, all in Chromium. Raters are simulated."""

import csv
import hashlib
import io
import json
import zipfile

import pytest
from playwright.sync_api import expect

from annotations.studies.models import Reading
from annotations.studies.selectors import raters_of
from frontend.reading.room import IMAGES_HELD_FROM_A_POOL
from tests.browsing import assert_accessible
from tests.commands import command
from tests.factories import add_member, make_study
from tests.installation import wait_until
from tests.pages.reading_room import ReadingRoom
from tests.shared_data import shared

pytestmark = pytest.mark.browser

STUDY = "/studies/bcc/"


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()
    assert_accessible(page)


def design(page, files):
    """Six images for two readings each, all repeated at once; a training image; an example."""
    page.goto(STUDY + "images/")
    page.locator("#upload input[type=file]").set_input_files([*files[:7], shared("images/ham10000/metadata.csv")])
    expect(page.get_by_role("heading", name="7 images to read")).to_be_visible()
    page.goto(STUDY + "images/7/")
    press(page, "Move to the training set")
    page.get_by_label("Basal cell carcinoma").select_option("1")
    press(page, "Save")
    page.goto(STUDY + "design/examples/")
    page.get_by_label("Picture", exact=True).set_input_files(files[7])
    press(page, "Add the example")
    page.goto(STUDY + "design/")
    page.get_by_label("A fixed number").check()
    page.get_by_label("Ground truth").select_option("majority")
    page.get_by_label("Images read twice").fill("100")
    page.get_by_label("Days before a repeat").fill("0")
    press(page, "Save")


def read(page, **answers):
    """The training image, two readings with no network, and then the rest."""
    room = ReadingRoom(page).open()
    assert_accessible(page)
    room.read(**answers)
    room.wait_for("feedback")
    room.pause()
    room.press("Enter")
    room.wait_for("reading")
    room.wait_until_saved()
    room.wait_until_held(1 + IMAGES_HELD_FROM_A_POOL)
    page.context.set_offline(True)
    for _ in range(2):
        room.read(**answers)
    expect(room.delivery).to_have_text("2 unsent")
    assert_accessible(page)
    page.context.set_offline(False)
    for _ in range(10):
        room.wait_until_saved()
        room.wait_for("reading|finished")
        if room.state == "finished":
            room.open()  # the repeat of the last image falls due only once that reading has arrived
        room.read(**answers)
    room.wait_for("finished")
    room.wait_until_saved()


@pytest.mark.both_databases
def test_a_study_goes_from_its_design_to_a_citable_data_set(page_for, background_jobs, tmp_path, capsys):
    study, manager = make_study(), page_for("manager")
    for name, role in (("ana", "rater"), ("ben", "rater"), ("judge", "adjudicator")):
        add_member(study, name, role)
    design(manager, sorted(shared("images/ham10000/images").iterdir())[:8])

    ana = page_for("ana")
    read(ana, PN=1, BCC=0)
    read(page_for("ben"), BCC=0)
    assert [member.done for member in raters_of(study)] == [13, 13]
    assert Reading.objects.count() == 26, "each was delivered once"

    manager.goto(STUDY + "images/6/")
    manager.get_by_label("Reason").fill("Out of focus")
    press(manager, "Exclude this image")
    judge = page_for("judge")
    wait_until(lambda: judge.goto(STUDY + "adjudicate/") and "5 tied" in judge.locator("#leading").inner_text())
    assert_accessible(judge)
    for left in (4, 3):
        judge.keyboard.type("2q\n")
        expect(judge.locator("h1")).to_have_text(f"{left} disputed answers")
        judge.wait_for_load_state()

    manager.goto(STUDY)
    press(manager, "Close the study")
    manager.on("dialog", lambda question: question.accept())
    press(manager, "Unblind the study")
    wait_until(lambda: ana.goto(STUDY + "differences/") and "Pigment network" in ana.locator("main").inner_text())
    assert_accessible(ana)

    manager.goto(STUDY + "publish/")
    manager.get_by_role("button", name="Make a release").click()
    with manager.expect_download() as download:
        manager.get_by_role("link", name="Download ZIP").click()
    release = zipfile.ZipFile(download.value.path())
    for digest, name in map(str.split, release.read("SHA256SUMS").decode().splitlines()):
        assert hashlib.sha256(release.read(name)).hexdigest() == digest
    consensus = list(csv.DictReader(io.StringIO(release.read("consensus.csv").decode())))
    assert sorted(row["PN"] for row in consensus) == ["", "", "", "0", "0"]
    assert [row["PN_status"] for row in consensus if row["PN"]] == ["adjudicated"] * 2
    assert not {b"ana", b"ben"} & set(release.read("readings.csv").split(b","))
    command("analyze", release.extract("readings.csv", tmp_path), "--diagnosis", "BCC", "--json")
    again, stated = json.loads(capsys.readouterr().out), json.loads(release.read("statistics.json"))
    assert again["hamming"] == stated["hamming"]
    assert (stated["readings"], stated["repeats"], stated["hamming"][0]["mean"]) == (10, 10, 1)

    assert_accessible(manager)
    manager.get_by_role("link", name="Open the report", exact=True).click()
    expect(manager.locator("body")).to_contain_text("1 image was excluded.")
    expect(manager.locator("body")).not_to_contain_text("Out of focus")
    manager.get_by_role("link", name="Back to the study").click()
    manager.get_by_text("Quote the reasons for exclusions").click()
    manager.get_by_role("link", name="Open the report with these reasons").click()
    expect(manager.locator("body")).to_contain_text("Out of focus")
    assert_accessible(manager)
