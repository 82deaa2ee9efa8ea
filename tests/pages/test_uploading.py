"""The Images page takes a messy folder; raters are merged, and mistakes deleted, from their pages."""

import pytest
from playwright.sync_api import expect

from annotations.studies.models import Reading, Study
from tests import factories
from tests.browsing import assert_accessible
from tests.erasure.support import drawing, send_zip
from tests.factories import import_labels, make_study, picture
from tests.studies.test_mixed_uploads import names, written

pytestmark = pytest.mark.browser

IMAGES = "/studies/bcc/images/"


@pytest.fixture
def page(page_for):
    make_study()
    return page_for("manager")


@pytest.fixture
def study(page):
    return Study.objects.get()


def test_a_chosen_folder_keeps_files_of_one_name_apart_across_batches(page, study, tmp_path):
    import_labels(study, "image,rater,PN\nP0/1,Ash,1\n1,Ash,0\nLésion,Ash,1\n")
    files = {f"p{number}/1.png": picture(number) for number in range(27)}
    files |= {"lesion.jpg": drawing(), "lesion copy.jpg": drawing(), "broken.jpg": b"x", "README.md": "Hello"}
    files |= {"metadata.csv": "image,patient\nset/p3/1,P3\nlater,P9\n", "labels.csv": "image,rater,PN\np3/1,Ash,1\n"}
    page.goto(IMAGES)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(written(tmp_path / "set", files))
    expect(page.locator("#listing")).to_contain_text("28 images to read")
    report = page.locator("#report")
    expect(report).to_contain_text("Added: 28. Duplicates: 1. Rejected: 1. Not matched with readings: 26.")
    expect(report).to_contain_text("lesion copy.jpg: the same picture as Lésion")
    expect(report.locator("[data-list=unmatched] li")).to_have_count(26)
    assert names(study) == sorted(["1", "Lésion", "P0/1", *(f"set/p{number}/1" for number in range(1, 27))])
    assert study.images.get(patient="P3").name == "set/p3/1"
    assert_accessible(page)
    report.get_by_role("link", name="Check it and import it").click()
    expect(page.get_by_role("main")).to_contain_text("labels.csv")
    assert str(study.drafts.get().pk) in page.url


def test_a_dropped_folder_sends_its_paths(page, study, tmp_path):
    folder = written(tmp_path / "set", {"a/1.png": picture(), "b/1.png": picture(), "b/.DS_Store": b"x"})
    page.goto(IMAGES)
    box = page.locator(".dropzone").bounding_box()
    drag = {
        "x": box["x"] + 20,
        "y": box["y"] + 20,
        "data": {"items": [], "files": [str(folder)], "dragOperationsMask": 1},
    }
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, **drag})
    expect(page.locator("#listing")).to_contain_text("2 images to read")
    assert names(study) == ["set/a/1", "set/b/1"]


def test_a_zips_report_names_every_file_however_many(page, study):
    send_zip(study, {f"copy{number}.png": picture(1, size=(8, 8)) for number in range(502)}, name="copies.zip")
    send_zip(study, {"a.jpg": drawing(), "b.jpg": drawing(), "metadata.csv": "image,age\na,40\nc,50\n", "x.jpg": ""})
    factories.run_jobs()
    page.goto(IMAGES)
    expect(page.locator("#listing")).to_contain_text("b.jpg: the same picture as a")
    expect(page.locator("#listing")).to_contain_text("metadata.csv: Imported.")
    page.get_by_role("link", name="Show each file's name").click()
    expect(page.locator("[data-list=duplicate_files] li")).to_have_count(501)
    assert_accessible(page)
    page.goto(IMAGES)
    page.get_by_role("link", name="Show their names").click()
    expect(page.get_by_role("rowheader")).to_have_text(["c"])


def test_an_unmatched_picture_is_given_to_its_readings_by_hand(page, study, tmp_path):
    import_labels(study, "image,rater,PN\nD:/old/case 7,Ash,1\n")
    folder = written(tmp_path / "set", {"seven.jpg": drawing()})
    page.goto(IMAGES)
    page.locator("#upload input[type=file]").set_input_files(folder / "seven.jpg")
    expect(page.locator("#listing")).to_contain_text("1 image to read")
    page.get_by_role("link", name="Show which").click()
    page.get_by_role("link", name="D:/old/case 7").click()
    page.get_by_label("Its picture").set_input_files(folder / "seven.jpg")
    page.get_by_role("button", name="Add the picture").click()
    expect(page.get_by_role("main")).to_contain_text("Also known as")
    assert (
        list(study.images.exclude(picture_count=0).values_list("name", flat=True)) == names(study) == ["D:/old/case 7"]
    )


def test_a_likely_duplicate_is_merged_after_a_look_at_what_moves(page, study):
    factories.add_member(study, "rita")
    import_labels(study, "image,rater,PN\na,rita,1\nb,rita,1\na,Ash,1\nb,Ash,0\nc,Ash,0\n")
    study.members.filter(name="Ash").update(name="Dr Rita")
    page.goto("/studies/bcc/team/")
    page.get_by_role("link", name="Edit rita").click()
    page.get_by_label("The same person as").select_option(label="Dr Rita")
    page.get_by_role("button", name="Compare and merge").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Merge “Dr Rita” into “rita”")
    page.goto("/studies/bcc/team/")
    page.get_by_role("link", name="Compare “Dr Rita” with “rita”").click()
    expect(page.get_by_role("main")).to_contain_text("1 reading moves to rita.")
    expect(page.get_by_role("main")).to_contain_text("On 1 image they answered differently: b.")
    assert_accessible(page)
    page.get_by_label("as repeat readings").check()
    page.get_by_role("button", name="Merge them").click()
    expect(page.get_by_role("main")).to_contain_text("Dr Rita is merged into rita.")
    assert Reading.objects.filter(assignment__member__name="rita").count() == 5


def test_an_image_and_then_its_study_are_deleted(page, study):
    factories.add_pictures(study, ["wrong"])
    page.goto(IMAGES + "1/")
    page.get_by_role("link", name="Delete this image").click()
    factories.next_assignment(factories.add_member(study, "ana"))
    page.get_by_role("button", name="Delete this image").click()
    expect(page.get_by_role("main")).to_contain_text("ana has started reading")
    assert_accessible(page)
    page.get_by_label("Delete it anyway").check()
    page.get_by_role("button", name="Delete this image").click()
    expect(page.get_by_role("main")).to_contain_text("Image 1 is deleted.")
    page.goto("/studies/bcc/design/")
    page.get_by_role("link", name="Delete this study").click()
    assert_accessible(page)
    page.get_by_role("button", name="Delete this study").click()
    expect(page.get_by_role("main")).to_contain_text("is deleted")
    assert not Study.objects.exists()
