import pytest
from playwright.sync_api import expect

from annotations.studies import imports
from annotations.studies.services import details, images
from tests import factories
from tests.browsing import assert_accessible
from tests.erasure.support import drawing, offer, resaved
from tests.writes.forms import form_on, said

IMAGE = "/studies/bcc/images/1/"


@pytest.mark.browser
@pytest.mark.both_databases
def test_a_manager_finds_a_copy_erases_an_image_and_settles_the_hold(study, page_for):
    for name, content in (("cheek", drawing()), ("back", drawing(1)), ("cheek small", resaved(drawing(), "PNG", 0.5))):
        offer(study, content, name)
    imports.import_metadata(study=study, data=b"image,patient\ncheek,P-1\nback,P-1\n", actor=None)
    page = page_for("manager")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/studies/bcc/images/")
    expect(page.get_by_text("Near-duplicate", exact=True)).to_have_count(2)
    page.get_by_role("link", name="Show the near-duplicates").click()
    expect(page.locator("main li a")).to_have_text(["cheek", "cheek small"])
    assert_accessible(page)
    page.get_by_role("link", name="cheek", exact=True).click()
    expect(page.get_by_text("other images stay until")).to_contain_text("back")
    assert_accessible(page)
    page.get_by_role("button", name="Erase this image").click()
    expect(page.get_by_text("Image 1 and its readings are erased.")).to_be_visible()
    expect(page.get_by_text("Held", exact=True)).to_be_visible()
    page.get_by_role("link", name="Erase or keep it").click()
    expect(page.get_by_role("heading", name="cheek small")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Erase it").click()
    expect(page.get_by_text("The picture is erased.")).to_be_visible()
    expect(page.locator("tbody a")).to_have_text(["back"])


def test_a_hold_that_a_colleague_has_kept_is_not_erased_from_an_old_page(study):
    offer(study, drawing())
    offer(other := factories.make_study("other"), drawing())
    images.withdraw_images(study=other, images=other.images.all(), actor=None)
    address = f"/studies/bcc/images/held/{study.holds.get().pk}/"
    mine, theirs = (factories.client_for("manager").get(IMAGE, follow=True) for _ in range(2))
    form_on(theirs, to=address + "keep/").send()
    assert "already been erased or kept" in said(mine.client.get(form_on(mine, to=address + "erase/").send().url))
    assert study.images.readable().exists()


def test_an_old_page_of_an_image_overwrites_neither_a_biopsy_nor_an_exclusion(study):
    offer(study, drawing(), "a")
    page, image = factories.client_for("manager").get(IMAGE), study.images.get()
    details.set_references(study=study, references={"a": {"BCC": "1"}}, actor=None)
    images.exclude_image(image=image, reason="Blurred", actor=None)
    refused = form_on(page, "reference").send(q0="1")
    assert "is now “Yes”" in said(refused)
    assert "It is excluded: Blurred" in said(page.client.get(form_on(page, "exclude").send(reason="Dark").url))
    form_on(refused, "reference").send()
    assert image.references.get(is_current=True).answers == {"BCC": "1", "PN": "1"}
    assert study.images.get().excluded_reason == "Blurred"
