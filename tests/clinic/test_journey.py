"""The clinic in a browser."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from annotations.referrals.models import Referral
from annotations.referrals.services import worklist
from annotations.studies.selectors import reference_of
from consensus_app.demo.clinic import load_referrals
from tests.browsing import assert_accessible
from tests.factories import add_member, body, client_for, make_study, make_user, picture, run_jobs
from tests.pages.reading_room import ReadingRoom
from tests.referrals.support import photo, refer, referrer, reviewer, sign
from tests.shared_data import shared

pytestmark = pytest.mark.browser
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


def press(page, name):
    page.get_by_role("button", name=name).click()


def choose(page, kind, name, content):
    page.locator(f"input[name={kind}]").set_input_files({"name": name, "mimeType": "image/jpeg", "buffer": content})


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url


def give_opinion(page, keys):
    page.wait_for_function("() => document.querySelector('.viewer-stage img.placed')?.naturalWidth === 341")
    page.keyboard.type(f"{keys}dbcc\np")


def sign_as(page, name):
    press(page, "See the letter")
    press(page, f"Sign as {name}")


@pytest.mark.both_databases
def test_a_real_image_goes_from_a_phone_through_a_blind_second_opinion_into_a_studys_consensus(page_for):
    study = make_study()
    first, second = reviewer("first", years=20), reviewer("second", years=5)
    add_member(study, "first", "manager")

    phone = page_for(referrer(), **PHONE)
    phone.goto("/")
    phone.get_by_role("link", name="Refer a patient").tap()
    choose(phone, "dermoscopic", "lesion.jpg", shared("images/ham10000/images/ISIC_0024331.jpg").read_bytes())
    choose(phone, "overview", "leg.png", picture())
    for label, text in (("Patient pseudonym", "AB-123"), ("Age", "67"), ("History", "Bleeds.")):
        phone.locator("main").get_by_label(label, exact=True).fill(text)
    phone.locator("main").get_by_label("Site", exact=True).select_option("lower_leg")
    for label in ("Male", "Left", "Soon", "The patient consents to research use"):
        phone.get_by_label(label, exact=True).tap()
    assert_fits(phone)
    press(phone, "Send the referral")
    expect(phone.get_by_text("Referral sent")).to_be_visible()

    desk = page_for(first)
    desk.goto("/clinic/")
    press(desk, "Take the next case")
    give_opinion(desk, "27")
    desk.get_by_label("Advice to the referrer").fill("Excise with a 4 mm margin.")
    desk.locator("[data-opinion]").get_by_label("second", exact=True).check()
    sign_as(desk, "first")
    expect(desk.get_by_text("Waiting for: second.")).to_be_visible()

    colleague = page_for(second)
    colleague.goto("/clinic/notifications/")
    colleague.get_by_role("link", name="A colleague asks for your opinion").click()
    give_opinion(colleague, "7")
    colleague.keyboard.type("Excise.")
    assert "4 mm" not in colleague.content()
    sign_as(colleague, "second")
    expect(
        colleague.get_by_text("agree on the diagnosis and the plan. Their findings differ on: ulceration.")
    ).to_be_visible()
    expect(colleague.get_by_role("row", name="Arborizing")).to_contain_text("All 2")

    phone.goto("/clinic/notifications/")
    phone.get_by_role("link", name="The reply is ready").tap()
    phone.get_by_role("link", name="Printable reply").tap()
    expect(phone.locator(".letter")).to_contain_text("dermoscopy shows ulceration and arborizing telangiectasia")
    expect(phone.locator(".letter")).to_contain_text("Excise with a 4 mm margin.")
    phone.get_by_role("link", name="Back to the case").tap()
    phone.get_by_text("Record the biopsy result").tap()
    phone.get_by_role("combobox", name="Histology").fill("basal")
    phone.get_by_role("option", name="Basal cell carcinoma").tap()
    press(phone, "Save the result")
    expect(phone.get_by_text("The biopsy result is recorded.")).to_be_visible()

    desk.get_by_role("link", name="Service").click()
    expect(desk.get_by_role("row", name="first")).to_contain_text("21–100%")
    desk.get_by_role("link", name="Samples for studies").click()
    press(desk, "Draw the sample")
    expect(desk.get_by_text("Images added to the study: 1.")).to_be_visible()

    for name in ("rater", "other_rater"):
        room = ReadingRoom(page_for(add_member(study, name).user)).open()
        expect(room.image).to_have_js_property("naturalWidth", 341)
        room.read(AT=1, BCC=1)
        room.wait_for("finished")
    run_jobs()
    table = body(client_for(first).get("/api/v1/studies/bcc/consensus.csv")).decode("utf-8-sig")
    (row,), image = csv.DictReader(io.StringIO(table)), study.images.get()
    assert (row["image"], row["UL"], row["AT"], row["BCC"]) == (image.name, "0", "1", "1")
    assert (reference_of(image), image.age, image.site) == ({"BCC": "1"}, 65, "lower extremity")
    assert "AB-123" not in table


def test_neither_a_rejected_photo_nor_a_lost_connection_loses_anything(page_for):
    phone = page_for(referrer(), **PHONE)
    phone.goto("/clinic/refer/")
    for label in ("Patient pseudonym", "Exactly where", "History"):
        phone.locator("main").get_by_label(label).fill("As typed")
    choose(phone, "overview", "broken.jpg", b"no picture")
    press(phone, "Send the referral")
    expect(phone.get_by_role("alert")).to_contain_text("broken.jpg was not accepted")
    for name in ("one.png", "two.png", "mistake.png"):
        choose(phone, "dermoscopic", name, picture())
    press(phone, "Remove mistake.png")
    phone.context.set_offline(True)
    press(phone, "Send the referral")
    expect(phone.get_by_role("alert")).to_contain_text("Nothing is lost")
    phone.context.set_offline(False)
    press(phone, "Send the referral")
    expect(phone.get_by_role("alert")).to_contain_text("Everything else was sent")
    referral = Referral.objects.get()
    assert (referral.history, referral.photos.count(), referral.consent) == ("As typed", 2, False)

    worklist.ask_for_information(referral=referral, actor=reviewer(), text="An overview, please.", photos=True)
    phone.reload()
    choose(phone, "overview", "better.png", picture())
    press(phone, "Send to the reviewer")
    expect(phone.get_by_role("heading", level=1)).to_contain_text("Submitted")
    assert referral.photos.count() == 3


def test_starting_an_opinion_claims_the_case_and_the_draft_survives(page_for):
    referral, page = refer(photos=[photo(), photo("overview")]), page_for(reviewer())
    page.goto(f"/clinic/cases/{referral.pk}/")
    page.keyboard.press("f")
    expect(page.get_by_role("button", name="2. Overview")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("2")
    expect(page.get_by_role("button", name="Held by you")).to_be_visible()
    page.get_by_label("Monitor").check()
    diagnosis = page.get_by_role("combobox", name="Diagnosis")
    diagnosis.fill("naev")
    page.keyboard.press("Enter")
    page.goto("/clinic/")
    expect(page.get_by_role("link", name="1 held by you")).to_be_visible()
    page.goto(f"/clinic/cases/{referral.pk}/")
    expect(diagnosis).to_have_value("Melanocytic nevus")

    worklist.release(referral=referral, actor=reviewer())
    sign(referral, "colleague")
    press(page, "See the letter")
    expect(page.get_by_role("alert")).to_contain_text("already answered")
    expect(diagnosis).to_have_value("Melanocytic nevus")
    expect(page.get_by_role("radio", name="Monitor")).to_be_checked()
    expect(page.get_by_role("checkbox", name=re.compile("^Ulceration"))).to_be_checked()


def test_the_demos_pages_are_accessible_and_fit_a_phone(page_for):
    load_referrals(referrer(), [reviewer(), reviewer("second"), reviewer("third")])
    make_study()
    assert Referral.objects.values("state").distinct().count() == 5
    assert Referral.objects.filter(patient__startswith="SYNTHETIC", history__startswith="Synthetic").count() == 12
    answered, waiting, asked = (
        f"cases/{Referral.objects.get(site=s).pk}/" for s in ("Nose", "Left forearm", "Right cheek")
    )
    visits = {
        referrer(): ["", "refer/", waiting, answered + "reply/", "notifications/"],
        reviewer(): ["", asked, answered, "service/", "safety-net/"],
        make_user("admin", admin=True): ["samples/", "due-times/", "diagnoses/", "diagnoses/new/"],
    }
    for user, paths in visits.items():
        page = page_for(user, **PHONE)
        for path in paths:
            assert page.goto(f"/clinic/{path}").ok
            page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
            assert_accessible(page)
            assert_fits(page)


def test_typing_in_a_stale_tab_leaves_a_colleagues_request_for_information_standing(page_for):
    referral, page = refer(), page_for(reviewer())
    page.goto(f"/clinic/cases/{referral.pk}/")
    worklist.ask_for_information(referral=referral, actor=reviewer("colleague"), text="How long?")
    page.get_by_label("Advice to the referrer").fill("Excise.")
    expect(page.locator("[data-lost-claim]")).to_contain_text("asked for more information")
    assert Referral.objects.get().state == "needs_information"


def test_a_draft_outlives_a_wait_for_information_and_goes_once_signed(page_for):
    referral, page = refer(), page_for(reviewer())
    page.goto(f"/clinic/cases/{referral.pk}/")
    with page.expect_response("**/claim/"):
        page.get_by_label("Advice to the referrer").fill("Excise.")
    worklist.ask_for_information(referral=referral, actor=reviewer(), text="A sharper photo?", photos=True)
    page.reload()
    press(page, "Take this case")
    expect(page.get_by_label("Advice to the referrer")).to_have_value("Excise.")
    sign(referral)
    page.reload()
    assert "Excise." not in page.evaluate("JSON.stringify(sessionStorage)")
