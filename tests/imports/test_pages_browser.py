import pytest
from playwright.sync_api import expect

from tests.browsing import assert_accessible
from tests.factories import add_pictures, make_study
from tests.imports.previewing import PAGE
from tests.imports.support import answers

pytestmark = pytest.mark.browser

DROP = """texts => {
  const dataTransfer = new DataTransfer();
  for (const text of texts) dataTransfer.items.add(new File([text], "labels.csv"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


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
