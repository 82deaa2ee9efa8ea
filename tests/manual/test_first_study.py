"""Follow docs/first-study.md on a new installation. Each name that it puts in bold is used, in its order.

SCREENSHOTS=docs/screenshots takes that page's pictures afresh. The images are synthetic drawings.
"""

import csv
import io
import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from consensus_app.demo.drawing import draw_lesion
from tests.browsing import assert_accessible
from tests.factories import PASSWORD
from tests.installation import OneMachine, wait_until
from tests.shared_data import ROOT

pytestmark = pytest.mark.browser

LESIONS = (["UL", "AT"], ["BO", "MG"], ["PN"])


class Guide:
    def __init__(self, folder):
        self.folder = folder
        self.names = re.findall(r"\*\*(.+?)\*\*", (ROOT / "docs" / folder / "first-study.md").read_text())

    def next_name(self):
        return self.names.pop(0)

    def picture(self, page, name):
        if destination := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(destination, self.folder, f"first-study-{name}"))


def press(page, name):
    control = page.get_by_role("link", name=name, exact=True).or_(page.get_by_role("button", name=name, exact=True))
    with page.expect_navigation():
        control.first.click()


def choose_account(page, username):
    page.locator("[name=username]").fill(username)
    for field in ("password", "password_again"):
        page.locator(f"[name={field}]").fill(PASSWORD)


def read_three(page, guide, submit, *, sees_ulceration):
    """Only the first image that comes can be disputed."""
    for place in range(3):
        expect(page.locator("main")).to_have_attribute("data-state", "reading")
        expect(page.locator("#progress")).to_have_js_property("value", place)
        if sees_ulceration and not place:
            page.locator("label:has([name=answer-UL][value='1'])").click()
        page.locator("label:has([name=answer-BCC][value='1'])").click()
        if sees_ulceration and not place:
            guide.picture(page, "reading.jpg")
        page.get_by_role("button", name=re.compile(f"^{submit}")).click()
    expect(page.locator("main")).to_have_attribute("data-state", "finished")


@pytest.mark.parametrize(
    ("folder", "locale", "title"), [("", "en-GB", "My first study"), ("es", "es-ES", "Mi primer estudio")]
)
def test_the_steps_lead_from_an_empty_site_to_a_consensus(open_page, folder, locale, title):
    guide = Guide(folder)
    with OneMachine() as site:
        window = {"locale": locale, "viewport": {"width": 1180, "height": 720}}
        page = open_page(site.url, **window)
        page.goto(wait_until(lambda: re.search(r"http\S+/setup/\S+", site.logs()))[0])
        choose_account(page, "admin")
        press(page, guide.next_name())

        press(page, guide.next_name())
        page.get_by_label(guide.next_name(), exact=True).fill(title)
        press(page, guide.next_name())
        guide.picture(page, "overview.png")

        press(page, guide.next_name())
        drawings = [draw_lesion(criteria, bcc="PN" not in criteria, seed=at) for at, criteria in enumerate(LESIONS)]
        files = [
            {"name": f"lesion{at}.jpg", "mimeType": "image/jpeg", "buffer": each} for at, each in enumerate(drawings)
        ]
        page.locator("#upload input[type=file]").first.set_input_files(files)
        expect(page.get_by_role("link", name="lesion2").first).to_be_visible()

        press(page, guide.next_name())
        make_link, join, start, submit = (guide.next_name() for _ in range(4))
        for rater in ("first", "second"):
            press(page, make_link)
            private = open_page(site.url, **window)
            private.goto(page.locator("#secret").input_value())
            choose_account(private, rater)
            press(private, join)
            press(private, start)
            read_three(private, guide, submit, sees_ulceration=rater == "first")
            expect(private.locator("#delivery")).to_have_text(re.compile("All saved|Todo guardado"))
            private.context.close()

        press(page, guide.next_name())
        expect(page.locator("#live")).to_have_attribute("data-current", "true")
        expect(page.locator("main")).to_contain_text(re.compile("too few|muy pocas"))

        press(page, guide.next_name())
        page.locator("label:has([name=answer][value='1'])").click()
        page.get_by_role("button", name=guide.next_name()).click()
        guide.picture(page, "adjudicate.jpg")
        with page.expect_navigation():
            page.get_by_role("button", name=guide.next_name()).click()

        press(page, guide.next_name())
        with page.expect_download() as download:
            page.get_by_role("link", name=f"{guide.next_name()} {guide.next_name()}", exact=True).click()
        rows = list(csv.DictReader(io.StringIO(Path(download.value.path()).read_text("utf-8-sig"))))
        assert sorted((row["UL"], row["UL_status"], row["BCC"]) for row in rows) == [
            ("0", "unanimous", "1"),
            ("0", "unanimous", "1"),
            ("1", "adjudicated", "1"),
        ]
        assert guide.names == []

        page.goto("/manual/")
        assert_accessible(page)
