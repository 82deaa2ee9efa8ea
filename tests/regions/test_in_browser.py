"""Drawing, in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

from annotations.studies.marks import rles_of
from annotations.studies.models import Reading, RegionDecision
from annotations.studies.services import images
from tests.browsing import assert_accessible
from tests.factories import add_member, client_for, make_study, run_jobs
from tests.installation import wait_until
from tests.pages.reading_room import ReadingRoom
from tests.pages.reading_scene import open_room
from tests.regions.hand import Hand, corners
from tests.regions.support import API, PROTOCOL, box, draw, drawn_study, in_png, pixels, png, rle, zipped
from tests.releases.support import build, opened
from tests.shared_data import shared

A, B = (10, 8, 22, 20), (26, 10, 40, 30)


def marks_of(assignment):
    reading = Reading.objects.get(assignment=assignment, is_current=True)
    return {key: pixels(each).tolist() for key, each in rles_of(PROTOCOL, reading).items()}


def submit(room):
    assignment = room.assignment
    room.press("Enter")
    expect(room.main).not_to_have_attribute("data-assignment", str(assignment))
    room.wait_until_saved()
    return marks_of(assignment)


@pytest.fixture
def room(page_for):
    return open_room(page_for, protocol=PROTOCOL)


def test_three_raters_draw_on_real_images_and_the_released_masks_lie_there(page_for):
    study, photos = make_study(protocol=PROTOCOL), sorted(shared("images/ham10000/images").iterdir())[:2]
    images.add_images(study=study, sources=[(path.name, path.read_bytes) for path in photos], actor=None)
    places = {"mouse": (140, 100, 190, 140), "touch": (150, 105, 200, 145), "pen": (160, 110, 205, 150)}
    for device, place in places.items():
        page = page_for(add_member(study, device).user, has_touch=device == "touch")
        room, hand = ReadingRoom(page, protocol=PROTOCOL).open(), Hand(page, device)
        if device == "pen":
            room.wait_until_held(len(photos))
            page.context.set_offline(True)
        for _photo in photos:
            room.wait_for("reading")
            if device == "touch":
                page.get_by_text("Dots", exact=True).first.tap()
                page.get_by_role("button", name="Rotate").tap()
                hand.pinch((180, 120), 2.5)
                expect(page.locator(".viewer.zoomed")).to_have_count(1)
            else:
                room.press("1")
            hand.stroke(*corners(*place))
            room.read()
        if device == "pen":
            expect(room.delivery).to_have_text("2 unsent")
            page.context.set_offline(False)
        room.wait_until_saved()
    assert Reading.objects.count() == 6
    archive, wanted = opened(build(study)), [box(*place, size=(256, 341)) for place in places.values()]
    for folder in ("image-000001", "image-000002"):
        own = [name for name in archive.namelist() if f"raters/{folder}/" in name and name.endswith("dots.png")]
        found = sorted((in_png(archive.read(name)) > 0 for name in own), key=lambda each: each.argmax())
        assert np.array_equal(found, wanted)
        assert np.array_equal(
            in_png(archive.read(f"masks/consensus/{folder}/dots.png")) > 0, np.sum(wanted, axis=0) > 1
        )


def test_the_tools_and_the_layers(room):
    hand, rows, columns = Hand(room.page), *np.mgrid[:36, :48] + 0.5
    room.press("1", "Enter")
    expect(room.message).to_have_text("Still to draw: Dots")
    hand.stroke(*corners(*A))
    hand.stroke(*corners(*B))
    room.press("Control+z", "2", "K")
    hand.stroke((30.5, 12.5))
    hand.stroke((30.5, 12.5))  # no zoom
    room.press("1", "E")  # it selects Dots again, and does not untick it
    room.page.get_by_label("Size").fill("80")
    radius = 40 * 48 / room.image.bounding_box()["width"]
    hand.stroke((16, 2), (16, 14))
    erased = np.hypot(columns - 16, rows - rows.clip(2, 14)) <= radius
    assert_accessible(room.page)
    room.press("H")
    expect(room.page.get_by_role("button", name="Hide")).to_have_attribute("aria-pressed", "true")
    assert submit(room) == {"dots": (box(*A) & ~erased).tolist(), "veil": box(30, 12, 31, 13).tolist()}
    room.press("2", "P")
    hand.stroke((5, 5), (29, 29))
    along = ((columns + rows) / 2).clip(5, 29)
    assert submit(room) == {"veil": (np.hypot(columns - along, rows - along) <= radius).tolist()}


def test_drawing_ticks_and_unticking_sends_no_mark(room):
    hand, dots = Hand(room.page), room.page.locator("[data-question=dots] [value='1']")
    room.press("1")
    hand.stroke(*corners(*A))
    room.press("1")
    expect(dots).not_to_be_checked()
    room.press("Control+z")
    hand.stroke(*corners(*B))
    expect(dots).to_be_checked()
    room.press("2")
    hand.stroke(*corners(*A))
    room.press("2", "Enter")
    expect(room.message).to_contain_text("Drawn, but not ticked: Veil")
    room.press("1", "3")  # Ulcer is not drawn
    hand.stroke(*corners(*A))
    room.press("E")
    assert submit(room) == {"dots": box(*B).tolist()}
    expect(room.page.get_by_role("button", name="Lasso")).to_have_attribute("aria-pressed", "true")


def test_marks_survive_a_reload_and_can_be_corrected(room):
    room.press("1")
    Hand(room.page).stroke(*corners(*A))
    first = room.open().assignment
    assert submit(room) == {"dots": box(*A).tolist()}
    room.open().back()
    expect(room.delivery).to_have_text("All saved")
    room.press("1")
    Hand(room.page).stroke(*corners(*B))
    expect(room.delivery).to_have_text("Change not saved")
    assert submit(room) == {"dots": (box(*A) | box(*B)).tolist()}
    assert Reading.objects.filter(assignment=first).count() == 2


def test_the_browser_encodes_masks_as_pycocotools_does(room):
    rng = np.random.default_rng(0)
    masks = [rle(rng.random(rng.integers(1, 60, 2)) < share) for share in (0, 0.02, 0.5, 0.98, 1) * 6]
    masks.append(rle(box(100, 0, 5900, 3999, (4000, 6000))))
    again = """async (masks) => {
      const { Mask } = await import("/static/regions/mask.js");
      return masks.map(Mask.of).map(({ width, height, columns }) => new Mask(width, height, columns).rle);
    }"""
    assert room.page.evaluate(again, masks) == masks


def test_a_study_without_regions_loads_none_of_their_code(page_for):
    loaded = open_room(page_for).page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)")
    assert [name for name in loaded if "room.js" in name or "regions" in name] == [
        loaded[0].split("/static/")[0] + "/static/reading/room.js"
    ]


def test_a_manager_draws_the_model_region_and_a_rater_then_sees_it(page_for):
    study = make_study(protocol=PROTOCOL, pictures=1)
    images.set_training(image=study.images.get(), training=True, actor=None)
    page = page_for("manager")
    page.goto("/studies/bcc/images/1/")
    page.get_by_role("link", name="Veil").click()
    expect(page.locator(".viewer-stage img.placed")).to_be_visible()
    Hand(page).stroke(*corners(*A))
    page.keyboard.press("Enter")
    expect(page.get_by_text("Veil on image 1 is saved.")).to_be_visible()
    room = ReadingRoom(page_for(add_member(study, "ana").user), protocol=PROTOCOL).open()
    is_painted = """() => {
      const canvas = document.querySelector("canvas.marks");
      return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
    }"""
    assert not room.page.evaluate(is_painted)
    room.read(ulcer=1)
    expect(room.page.locator("#model-regions")).to_be_visible()
    wait_until(lambda: room.page.evaluate(is_painted))


def test_an_adjudicator_accepts_one_mask_and_edits_another(page_for):
    study, done = drawn_study()
    page = page_for(add_member(study, "judge", "adjudicator").user)
    page.goto("/studies/bcc/adjudicate/")
    page.get_by_role("link", name="Masks to review").click()
    expect(page.locator("#waiting")).to_have_text("2 masks to review")
    assert_accessible(page)
    draw(done["cai", 1], dots=box(2, 0, 12, 10))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The raters' marks have changed")
    page.get_by_role("button", name="Save this mask").click()
    expect(page.locator("#waiting")).to_have_text("1 mask to review")
    expect(page.locator(".viewer-stage img.placed")).to_be_visible()
    Hand(page).stroke(*corners(*B))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Give a reason")
    page.get_by_label("Reason").fill("A second patch")
    page.get_by_role("button", name="Save this mask").click()
    expect(page.locator("#waiting")).to_have_text("0 masks to review")
    first, second = RegionDecision.objects.order_by("pk")
    assert (first.basis, second.basis) == ("majority", "drawn")
    assert second.counts == rle(box(2, 0, 12, 10) | box(*B))["counts"]


def test_a_colleagues_mask_is_shown_before_it_can_be_replaced(page_for):
    study, _done = drawn_study(pictures=1)
    page = page_for(add_member(study, "judge", "adjudicator").user)
    page.goto("/studies/bcc/adjudicate/regions/1/1/")
    client_for("manager").post(API + "images/1/regions/", {"question": "dots", "mask": rle(box(*B)), "reason": "Here"})
    save = page.get_by_role("button", name="Save this mask")
    save.click()
    expect(page.get_by_label("As decided")).to_be_checked()
    save.click()
    expect(page.get_by_text("stays as decided")).to_be_visible()
    page.get_by_label("STAPLE's mask").check()
    save.click()
    expect(page.get_by_role("alert")).to_contain_text("replacing a colleague's decision")
    page.get_by_label("Rater A's mark").check()
    save.click()
    expect(page.get_by_role("alert")).to_contain_text("Give a reason for the decision")
    assert RegionDecision.objects.count() == 1


def test_an_adjudicator_can_accept_one_raters_mark_where_none_overlap(page_for):
    _study, done = drawn_study(pictures=1)
    for name, place in (("ben", A), ("cai", B)):
        draw(done[name, 1], dots=box(place[0] + 1, *place[1:]))
    page = page_for("manager")
    page.goto("/studies/bcc/adjudicate/regions/1/1/")
    expect(page.get_by_label("Show where the raters drew")).to_be_checked()
    page.get_by_label("Rater A's mark").check()
    page.get_by_role("button", name="Save this mask").click()
    expect(page.get_by_label("As decided")).to_be_checked()
    assert RegionDecision.objects.get().counts == rle(box(0, 0, 10, 10))["counts"]


def test_marks_are_checked_and_imported_on_the_page(page_for, background_jobs):
    make_study(protocol=PROTOCOL, pictures=1)
    page = page_for("manager")
    page.goto("/studies/bcc/import/marks/")
    for path, button, said in (
        ("eva/image1/dots.png", "Check only", "raters are named like images"),
        ("image1/eva/dots.png", "Check only", "Checked only: nothing was stored"),
        ("image1/eva/dots.png", "Import", "Imported."),
    ):
        assert not Reading.objects.exists()
        file = {"name": "marks.zip", "mimeType": "application/zip", "buffer": zipped({path: png(box(*A))})}
        page.locator("#files").set_input_files(file)
        page.get_by_role("button", name=button).click()
        expect(page.get_by_text(said)).to_be_visible()
    assert Reading.objects.count() == 1
    assert_accessible(page)


def test_the_results_are_live_and_the_gallery_leads_with_disagreement(page_for):
    _study, done = drawn_study()
    page = page_for("manager")
    page.goto("/studies/bcc/results/regions/")
    expect(page.locator(".lead")).to_contain_text("mean Dice of 0.73")
    draw(done["cai", 2], dots=box(*B))
    run_jobs()
    expect(page.locator(".lead")).to_contain_text("mean Dice of 0.50")
    assert_accessible(page)
    page.get_by_role("link", name="least alike first").click()
    expect(page.locator(".gallery h3")).to_have_text(["image2: Dots", "image1: Dots"])
    assert_accessible(page)
    page.locator(".gallery h3").first.click()
    expect(page.locator("#marks tbody th")).to_have_text(["1 · ana", "2 · ben", "3 · cai"])
    assert_accessible(page)
    overlay = client_for("manager").get(API + "images/2/regions/1.png?layer=votes&side=48").content
    assert np.array_equal(in_png(overlay) > 0, box(0, 0, 12, 10) | box(*B))
