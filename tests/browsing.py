"""Chromium, for tests and benchmarks."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.servers import find_chromium

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
# Each new profile would load the address bar's own pages and a spare renderer: a second of CPU time that no test sees.
UNSEEN_FEATURES = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"
# Chromium reads only the last --disable-features, so these repeat what Playwright turns off for steady, offline tests.
UNSTEADY_FEATURES = (
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,"
    "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,"
    "OptimizationHints,PaintHolding,PreconnectToSearch,SuppressFullscreenFromUnfocusedView,"
    "ThirdPartyStoragePartitioning"
)
LEAN = [f"--disable-features={UNSEEN_FEATURES},{UNSTEADY_FEATURES}"]
PATIENCE_MS = 60_000


@contextmanager
def chromium(program=None):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program or find_chromium(), args=[*QUIET, *LEAN])
        yield browser
        browser.close()


def new_page(browser, base_url, faults=None, **options):
    """A page in a fresh profile. Script errors and breaches of the content security policy are added to `faults`."""
    context = browser.new_context(**{"base_url": base_url, "viewport": {"width": 1366, "height": 820}, **options})
    context.set_default_timeout(PATIENCE_MS)
    if faults is not None:
        context.on("weberror", lambda event: faults.append(str(event.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    return context.new_page()


def sign_in(page, username, password):
    page.goto("/login/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_label("Password").press("Enter")
    page.wait_for_url(lambda url: "/login/" not in url)
    return page


def assert_accessible(page):
    """axe-core finds no serious or critical fault."""
    violations = Axe().run(page).response["violations"]
    serious = [
        (v["id"], [node["html"] for node in v["nodes"]][:3])
        for v in violations
        if v["impact"] in ("serious", "critical")
    ]
    assert not serious, f"{page.url}: {serious}"
