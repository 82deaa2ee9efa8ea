"""Places where a little spacing changes what a page says, in Chromium."""

import pytest

from tests.factories import reconstructed_study, run_jobs

pytestmark = pytest.mark.browser

LEFT_EDGES = "cells => cells.map(cell => Math.round(cell.getBoundingClientRect().left))"
CUT_OFF = "all => all.filter(one => one.offsetWidth > one.parentElement.clientWidth + 1).map(one => one.innerText)"


@pytest.fixture
def page(page_for):
    reconstructed_study()
    run_jobs()
    return page_for("manager")


def test_each_digit_in_the_gallery_stands_under_its_criterion(page):
    page.goto("/studies/bcc/gallery/")
    tile = page.locator("#tiles > li").first
    keys = tile.locator("th.word > *").evaluate_all(LEFT_EDGES)
    assert len(keys) == 7
    assert tile.locator("td.word").first.locator("> *").evaluate_all(LEFT_EDGES) == keys


@pytest.mark.parametrize(("media", "width"), [("screen", 1366), ("print", 672)], ids=["screen", "A4"])
def test_no_table_of_the_report_is_cut_off(page, media, width):
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(media=media)
    page.goto("/studies/bcc/publish/report/")
    assert page.locator(".result-table table").count() > 5
    assert page.locator(".result-table table").evaluate_all(CUT_OFF) == []
