"""Firefox and WebKitGTK, each in a window on a virtual screen whose keyboard can have any layout."""

import os
import subprocess
from contextlib import contextmanager

from selenium import webdriver

from tests.servers import find_program

WIDTH, HEIGHT = 1366, 900
# Debian's package of each program. geckodriver is conda-forge's.
PACKAGES = {
    "Xvfb": "xvfb",
    "xdotool": "xdotool",
    "setxkbmap": "x11-xkb-utils",
    "firefox-esr": "firefox-esr",
    "geckodriver": "geckodriver",
    "WebKitWebDriver": "webkit2gtk-driver",
    "MiniBrowser": "webkit2gtk-driver",
}
SCREEN_PROGRAMS = ("Xvfb", "xdotool", "setxkbmap")
NEEDED = {"firefox": ("firefox-esr", "geckodriver"), "webkit": ("WebKitWebDriver", "MiniBrowser")}
# geckodriver turns off most of the traffic that Firefox makes by itself. With DNS off, the rest finds no host.
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
}


def find(program):
    return find_program(program, folders=("/usr/lib/*/webkit2gtk-4.*",))


def missing_packages(*engines):
    """For these engines, or for both."""
    programs = [*SCREEN_PROGRAMS, *(program for engine in engines or NEEDED for program in NEEDED[engine])]
    return sorted({PACKAGES[program] for program in programs if not find(program)})


class Screen:
    def __init__(self, number, home):
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "DISPLAY": f":{number}",
            "LANG": "C.UTF-8",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "NO_AT_BRIDGE": "1",
        }

    def run(self, program, *arguments):
        subprocess.run([find(program), *map(str, arguments)], env=self.environment, check=True, timeout=60)

    def use_layout(self, layout):
        self.run("setxkbmap", layout)


@contextmanager
def virtual_screen(home):
    # Xvfb prints a free display's number once it is ready.
    command = [find("Xvfb"), "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-nolisten", "tcp"]
    command += ["-noreset", "-r"]  # keep the layout, and repeat no key that a busy machine is slow to release
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield Screen(int(server.stdout.readline()), home)
        finally:
            server.terminate()


def firefox(screen):
    options = webdriver.FirefoxOptions()
    options.binary_location = find("firefox-esr")
    for argument in ("--width", WIDTH, "--height", HEIGHT):
        options.add_argument(str(argument))
    for name, value in QUIET_FIREFOX.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(find("geckodriver"), env=screen.environment))


def webkit(screen):
    options = webdriver.WebKitGTKOptions()
    options.binary_location = find("MiniBrowser")
    options.add_argument("--automation")
    service = webdriver.WebKitGTKService(find("WebKitWebDriver"), env=screen.environment)
    driver = webdriver.WebKitGTK(options, service)
    driver.set_window_size(WIDTH, HEIGHT)
    return driver


@contextmanager
def running(engine, screen):
    """Selenium is told where each program is, so it fetches and reports nothing."""
    with {"firefox": firefox, "webkit": webkit}[engine](screen) as driver:
        # There is no window manager to give it the focus.
        screen.run("xdotool", "search", "--sync", "--onlyvisible", "--class", "firefox|MiniBrowser", "windowfocus")
        yield driver
