"""A pilot of 20 real images under the default settings, in Chromium, set against a calculation of its own.

The three raters are simulated, and their answers say nothing about the pictures.
"""

import csv
import io
import json
import zipfile
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect

from annotations.studies.models import Assignment
from concordance import BCC_PROTOCOL
from tests.factories import add_member, make_study
from tests.installation import wait_until
from tests.pages.reading_room import ReadingRoom
from tests.releases.support import readable
from tests.shared_data import shared

pytestmark = pytest.mark.browser

STUDY = "/studies/bcc/"
RATERS = ("ana", "ben", "cai")
FLAGGED, WITHDRAWN = ("ben", 7), 20
SURNAME = "Quillfeather"
STRAY_SPOKE_WHEELS = {("ben", 1), ("ana", 4), ("cai", 16), ("ben", 18), ("ana", 19)}


def first_answers(rater, image):
    return {
        **dict.fromkeys(BCC_PROTOCOL.keys, 0),
        "UL": int(image % 3 == 0) ^ ((rater, image) in {("cai", 3), ("ana", 5)}),
        "AT": int(image <= 8) ^ ((rater, image) == ("cai", 7)),  # with ben's flag, one vote each way
        "SW": int((rater, image) in STRAY_SPOKE_WHEELS),
        "BCC": int(image <= 10) ^ ((rater, image) == ("ben", 12)),
    }


def answers(rater, image, occasion):
    """Every repeat marks spoke-wheel, so the consensus would change if repeats had a vote."""
    return first_answers(rater, image) | ({"SW": 1} if occasion else {})


def votes(key):
    return {
        image: [first_answers(rater, image)[key] for rater in RATERS if (rater, image) != FLAGGED]
        for image in range(1, WITHDRAWN)
    }


def fleiss(key):
    ballots = votes(key).values()
    observed = np.mean([np.mean([a == b for a, b in combinations(own, 2)]) for own in ballots])
    present = np.mean([np.mean(own) for own in ballots])
    chance = present**2 + (1 - present) ** 2
    return (observed - chance) / (1 - chance) if chance < 1 else None


def read_everything(page, rater):
    """Returns the numbers of the images that came back."""
    room, repeated = ReadingRoom(page).open(), []
    while room.state == "reading":
        assignment = Assignment.objects.select_related("image").get(pk=room.assignment)
        number = assignment.image.number
        if (rater, number) == FLAGGED:
            room.mark(UL=1, SW=1, BCC=1)
            room.flag("Out of focus")
            expect(page.locator(f"main[data-state=reading][data-assignment='{assignment.pk}']")).to_have_count(0)
        else:
            room.read(**answers(rater, number, assignment.occasion))
        repeated += [number] * assignment.occasion
        room.wait_for("reading|finished")
        if room.state == "finished":
            room.wait_until_saved()
            room.open()  # the last repeats fall due once the readings before them have arrived
    return repeated


def test_a_default_pilot_is_right_from_the_reading_room_to_the_report(page_for, background_jobs):
    study, manager = make_study(), page_for("manager")
    manager.on("dialog", lambda question: question.accept())
    pictures = sorted(shared("images/ham10000/images").iterdir())[:20]
    files = [
        {"name": f"{SURNAME}_{number:02}.jpg", "mimeType": "image/jpeg", "buffer": path.read_bytes()}
        for number, path in enumerate(pictures, start=1)
    ]
    manager.goto(STUDY + "images/")
    manager.locator("#upload input[type=file]").set_input_files(files)
    expect(manager.get_by_role("heading", name="20 images to read")).to_be_visible()
    manager.goto(STUDY + "design/")
    manager.get_by_label("Images read twice").fill("30")
    manager.get_by_label("Days before a repeat").fill("0")
    with manager.expect_navigation():
        manager.get_by_role("button", name="Save").click()

    for rater in RATERS:
        add_member(study, rater)
    repeats = sum(number != WITHDRAWN for rater in RATERS for number in read_everything(page_for(rater), rater))
    readings = sum(map(len, votes("SW").values()))
    assert (readings, repeats > 0) == (56, True)
    manager.goto(f"{STUDY}images/{WITHDRAWN}/")
    with manager.expect_navigation():
        manager.get_by_role("button", name="Erase this image").click()

    manager.goto(STUDY)
    expect(manager.locator("dt:text-is('Readings') + dd")).to_have_text(str(readings))
    wait_until(lambda: manager.goto(STUDY + "results/") and manager.locator("#live[data-current=true]").count())
    expect(manager.locator("#headline")).to_contain_text("19 of 19")
    expect(manager.locator("#headline")).to_contain_text(f"{readings} by 3 raters, and {repeats} repeats")
    expect(manager.locator("#agreement .lead")).to_contain_text("Only 19 images have answers from two raters")
    diagnosis = f"κ {fleiss('BCC'):.2f}, on only 19 images: too few to say how well raters agree."
    expect(manager.locator("#diagnosis .lead")).to_contain_text(diagnosis)
    expect(manager.locator("#ground-truth .lead")).to_contain_text("by Auto. 1 answer settles a split vote. That is")
    manager.goto(STUDY + "adjudicate/")
    disputed = sum(len(set(own)) > 1 for key in BCC_PROTOCOL.keys for own in votes(key).values())
    expect(manager.locator("h1")).to_have_text(f"{disputed} disputed answers")
    expect(manager.locator("#decision")).to_contain_text("Image 7. Split vote")

    manager.goto(STUDY + "publish/")
    manager.get_by_role("button", name="Make a release").click()
    with manager.expect_download() as download:
        manager.get_by_role("link", name="Download ZIP").click()
    release = zipfile.ZipFile(download.value.path())
    check_release(release, readings, repeats)

    manager.get_by_role("link", name="Open the report").click()
    expect(manager.locator("body")).to_contain_text(diagnosis)
    report = " ".join(manager.locator("body").inner_text().split())
    for published in (report, " ".join(release.read("README.md").decode().split())):
        for sentence in expected_methods(readings, repeats):
            assert sentence in published
    everything = manager.content().encode() + b"".join(readable(release.read(name)) for name in release.namelist())
    assert not [typed for typed in (SURNAME, "Out of focus") if typed.encode() in everything]


def expected_methods(readings, repeats):
    return [
        "The study analysed 19 images.",
        f"3 raters contributed {readings} first readings and {repeats} repeat",
        "Repeats gave no vote",
        "1 image was erased because consent was withdrawn.",
        "Raters flagged the image as unusable in 1 reading, which gave no vote.",
        "The consensus on each question was inferred by Auto",
        "1 answer was chosen from a split vote",
        "No answer was adjudicated. No tie remained in the consensus.",
    ]


def check_release(release, readings, repeats):
    consensus, given = (
        list(csv.DictReader(io.StringIO(release.read(name).decode()))) for name in ("consensus.csv", "readings.csv")
    )
    assert Counter(row["occasion"] for row in given) == {"1": readings, "2": repeats}
    statistics = json.loads(release.read("statistics.json"))
    assert (statistics["method"], statistics["readings"], statistics["repeats"]) == ("auto", readings, repeats)
    for key in BCC_PROTOCOL.keys:
        assert statistics["questions"][key]["fleiss_kappa"]["value"] == pytest.approx(fleiss(key))
        for row, own in zip(consensus, votes(key).values(), strict=True):
            answer, status, probability = row[key], row[f"{key}_status"], float(row[f"{key}_probability"])
            assert int(row["readings"]) == len(own)
            if 2 * sum(own) == len(own):
                assert (status, probability < 0.6) == ("split", True)
            else:
                assert int(answer) == round(np.mean(own))
                assert status == ("unanimous" if len(set(own)) == 1 else "inferred")
                assert probability < (1 if status == "unanimous" else 0.99)
    assert {row["SW"] for row in consensus} == {"0"}
