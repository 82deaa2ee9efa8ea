"""A browser's window, used as a person would, with a wait for everything that takes time."""

import io
import os
import time
from pathlib import Path

import numpy as np
from PIL import Image
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

from tests.pages.reading_room import pictures_fetched_by
from tests.servers import PATIENCE_SECONDS

# X numbers keys by their place, whatever the layout prints on them. These are the places on an American keyboard.
ROWS = {10: "1234567890-=", 24: "qwertyuiop[]", 38: "asdfghjkl;'", 52: "zxcvbnm,./"}
KEY_CODES = {
    **{key: first + place for first, row in ROWS.items() for place, key in enumerate(row)},
    "Escape": 9,
    "Backspace": 22,
    "Enter": 36,
    "Control": 37,
    "Shift": 50,
    "CapsLock": 66,
}


def wait_until(look, wanted=True):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := look()) != wanted:
        assert time.monotonic() < deadline, f"Waited for {wanted!r}, but found {found!r}"
        time.sleep(0.03)


class Window:
    def __init__(self, driver, screen, relay):
        self.driver, self.screen, self.relay = driver, screen, relay

    def go(self, path):
        self.driver.get(self.relay.url + path)

    def evaluate(self, function, *arguments):
        return self.driver.execute_script(f"return ({function})(...arguments)", *arguments)

    def find(self, selector):
        self.wait_for(selector)
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def count(self, selector):
        return self.evaluate("(selector) => document.querySelectorAll(selector).length", selector)

    def text(self, selector):
        return self.evaluate("(selector) => document.querySelector(selector)?.textContent.trim()", selector)

    def wait_for(self, selector):
        wait_until(lambda: selector if self.count(selector) else f"nothing at {self.driver.current_url}", selector)

    def wait_for_text(self, selector, text):
        wait_until(lambda: self.text(selector), text)

    def click(self, selector):
        self.find(selector).click()

    def press(self, *keys):
        """Real key presses, each named by its place on an American keyboard, such as "Shift+1"."""
        steps = []
        for chord in keys:
            codes = [KEY_CODES[key] for key in chord.split("+")]
            # A leading zero tells xdotool that 9 is a key's number, and not the digit.
            steps += [word for code in codes for word in ("keydown", f"0{code}" if code < 10 else code)]
            steps += [word for code in reversed(codes) for word in ("keyup", f"0{code}" if code < 10 else code)]
        self.screen.run("xdotool", *steps)

    def drag(self, first, *rest):
        actions = ActionChains(self.driver, duration=0).w3c_actions
        actions.pointer_action.move_to_location(*first).pointer_down()
        for point in rest:
            actions.pointer_action.move_to_location(*point)
        actions.pointer_action.pointer_up()
        actions.perform()

    def pixels(self):
        return np.asarray(Image.open(io.BytesIO(self.driver.get_screenshot_as_png())).convert("RGB"), dtype=float)

    def keep_picture(self, name):
        """For a person to look at, if the variable SCREENSHOTS names a folder."""
        if folder := os.environ.get("SCREENSHOTS"):
            self.evaluate("() => new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted)))")
            self.driver.save_screenshot(Path(folder) / f"{self.driver.name}-{name}.png")

    def take_faults(self):
        """The script errors and breaches of the security policy since the last call."""
        return self.evaluate(
            "() => { const { faults } = sessionStorage; delete sessionStorage.faults; return faults ?? '' }"
        )


class Room:
    """The reading room of the study `bcc`."""

    def __init__(self, window):
        self.window = window
        window.go("/studies/bcc/read/")
        window.wait_for("main[data-state=reading]")

    @property
    def assignment(self):
        return int(self.window.find("main[data-state=reading]").get_attribute("data-assignment"))

    def wait_until_past(self, assignment):
        self.window.wait_for(f"main:not([data-assignment='{assignment}'])")
        return assignment

    def read(self, *keys):
        """Press the keys on a new image, and Enter. Returns the id of its assignment."""
        assignment = self.assignment
        self.window.press(*keys, "Enter")
        return self.wait_until_past(assignment)

    def wait_until_saved(self):
        self.window.wait_for_text("#delivery", "All saved")

    def wait_until_held(self, count):
        """So many pictures have arrived."""
        wait_until(lambda: pictures_fetched_by(self.window), count)
