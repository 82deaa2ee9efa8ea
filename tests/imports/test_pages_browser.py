from io import BytesIO

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from tests.browsing import assert_accessible
from tests.factories import add_member, add_pictures, make_study
from tests.imports.previewing import PAGE
from tests.imports.support import answers

pytestmark = pytest.mark.browser

DROP = """texts => {
  const dataTransfer = new DataTransfer();
  for (const text of texts) dataTransfer.items.add(new File([text], "labels.csv"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.mark.both_databases
def test_a_dropped_table_is_imported_once_by_a_double_click_and_undone(page_for):
    study, table = make_study(), "image,rater,PN\na,D1,1\nb,D1,0\n"
    add_pictures(study, ["a"])
    page = page_for("manager")
    page.goto(PAGE)
    page.evaluate(DROP, [table, table])
    expect(page.get_by_text("Drop one table at a time.")).to_be_visible()
    page.evaluate(DROP, [table])
    confirm = page.get_by_role("button", name="Import these labels")
    expect(confirm).to_be_in_viewport()
    assert_accessible(page)

    page.get_by_label("This table holds").select_option("metadata")
    expect(confirm).to_be_hidden()
    page.get_by_label("This table holds").select_option("labels")
    confirm.dblclick()
    expect(page.get_by_text("The table was imported.").first).to_be_visible()
    assert (len(answers(study)), study.imports.count()) == (2, 1)
    assert_accessible(page)

    page.get_by_role("link", name="Undo labels.csv").click()
    expect(page.get_by_text("Readings to remove: 2")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Undo this import").click()
    expect(page.get_by_text("The import was undone.")).to_be_visible()
    assert answers(study) == {}


def messy_workbook():
    """A sheet per rater under a title, with a code, a column of the office's own, and names in other spellings."""
    book = Workbook()
    book.active.title = "Notes"
    book.active.append(["Please fill in your own sheet."])
    for rater, marks in {"Rita": ("yes", "no", -9), "Dr Ash": ("yes", "yes", "no")}.items():
        sheet = book.create_sheet(rater)
        sheet.append(["Dermoscopy study, spring round"])
        sheet.append([])
        sheet.append(["Image", "BCC", "Box"])
        for name, mark, box in zip("ABC", marks, (1, 0, 1), strict=True):
            sheet.append([f"scans/PIC_{name}.jpg", mark, box])
    book.save(file := BytesIO())
    return {"name": "round.xlsx", "mimeType": "application/octet-stream", "buffer": file.getvalue()}


def test_a_messy_workbook_is_previewed_corrected_imported_and_undone(page_for):
    study, page = make_study(), page_for("manager")
    add_pictures(study, ["pic_a", "pic_b", "pic_c"])
    for name in ("rita", "ash"):
        add_member(study, name)
    page.goto(PAGE)
    page.locator("[type=file]").set_input_files(messy_workbook())
    update, confirm = (page.get_by_role("button", name=name) for name in ("Update the preview", "Import these labels"))
    expect(page.locator("#questions")).to_be_visible()
    expect(confirm).to_have_count(0)
    assert_accessible(page)

    replies = {"Box": '"ignored"', "-9": '""', "Dr Ash": '"ash"'}
    for _ in range(2):  # the answer on the column brings up the other questions
        for question in page.locator("#questions label").all():
            expect(question.locator("select")).to_have_value("")
            cause = question.locator("span").inner_text()
            question.locator("select").select_option(next(value for word, value in replies.items() if word in cause))
        with page.expect_navigation():
            update.click()
    page.get_by_label("“Rita” is read as").select_option(label="ash")
    expect(confirm).to_be_hidden()
    page.get_by_label("“Rita” is read as").select_option(label="rita")
    update.click()
    expect(page.locator("#plan")).not_to_contain_text("New raters")
    assert answers(study) == {}

    confirm.click()
    expect(page.get_by_text("The table was imported.")).to_be_visible()
    assert {(image, rater): given["BCC"] for (image, rater, _), given in answers(study).items()} == {
        ("pic_a", "rita"): 1,
        ("pic_b", "rita"): 0,
        ("pic_a", "ash"): 1,
        ("pic_b", "ash"): 1,
        ("pic_c", "ash"): 0,
    }
    page.get_by_role("link", name="Undo round.xlsx").click()
    page.get_by_role("button", name="Undo this import").click()
    expect(page.get_by_text("The import was undone.")).to_be_visible()
    assert answers(study) == {}
