"""Drive the reading room by keyboard, as a rater does."""

import re

from playwright.sync_api import expect

from concordance import BCC_PROTOCOL
from frontend.answers import answer_fields
from tests.installation import wait_until


def pictures_fetched_by(page):
    """`page` is Playwright's, or a `Window` of another engine."""
    addresses = page.evaluate("() => performance.getEntriesByType('resource').map(({ name }) => name)")
    return len({address for address in addresses if "?seal=" in address})


class ReadingRoom:
    """`ReadingRoom(page, slug).open().read(PN=1, UL=None, BCC=0)`. The page is already signed in."""

    def __init__(self, page, slug="bcc", protocol=BCC_PROTOCOL):
        self.page, self.slug = page, slug
        self.fields = {field.question.key: field for field in answer_fields(protocol)}
        self.main = page.locator("main")
        self.image = page.locator(".viewer-stage img")
        self.message = page.locator("#message")
        self.delivery = page.locator("#delivery")
        self.progress = page.locator("#count")

    def open(self, state="reading|finished"):
        """Also closes the instructions that a new rater is shown."""
        self.page.goto(f"/studies/{self.slug}/read/")
        self.wait_for(state)
        if self.page.locator("[data-sheet=instructions]").is_visible():
            self.press("Escape")
        return self

    @property
    def state(self):
        """reading, correcting, feedback, loading, failed, offline, signed-out, barred or finished."""
        return self.main.get_attribute("data-state")

    @property
    def assignment(self):
        """The id of the assignment in view."""
        return int(self.main.get_attribute("data-assignment"))

    def wait_for(self, state):
        expect(self.main).to_have_attribute("data-state", re.compile(f"^({state})$"))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key.lower() if len(key) == 1 else key)

    def mark(self, **answers):
        """Press the keys for these answers, on a fresh form. None is "cannot assess"."""
        for key, answer in answers.items():
            field = self.fields[key]
            if answer is None:
                self.press(*field.cannot.keys)
            elif answer or not field.question.criterion:
                self.press(*next(choice.keys for choice in field.choices if choice.value == str(answer)))

    def read(self, **answers):
        """Wait for a new image, answer and submit. Returns the id of its assignment."""
        self.wait_for("reading")
        assignment = self.assignment
        self.mark(**answers)
        self.press("Enter")
        expect(self.page.locator(f"main[data-state=reading][data-assignment='{assignment}']")).to_have_count(0)
        expect(self.main).not_to_have_attribute("data-state", "loading")  # keys pressed until then would be lost
        return assignment

    def pause(self):
        """Long enough that the next Enter is not the second half of a double one."""
        self.page.wait_for_timeout(550)

    def back(self):
        """Open the reading before the one in view. Returns the id of its assignment."""
        before = self.main.get_attribute("data-assignment")
        self.press("Backspace")
        expect(self.main).not_to_have_attribute("data-assignment", before)
        self.wait_for("correcting|feedback")
        return self.assignment

    def flag(self, reason):
        self.wait_for("reading|failed")
        assignment = self.assignment
        self.press("F", "M")
        self.page.keyboard.type(reason)
        self.press("Enter")
        return assignment

    def comment(self, words):
        self.press("M")
        self.page.keyboard.type(words)
        self.press("Enter")

    def wait_until_saved(self):
        expect(self.delivery).to_have_text("All saved")

    def wait_until_held(self, count):
        """At least so many pictures have arrived, so that they can be read offline."""
        wait_until(lambda: pictures_fetched_by(self.page) >= count)
