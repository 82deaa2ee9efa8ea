"""Three cases from referral to printed letter. The BCC, with its second opinion, is in test_journey.py too."""

import io
import unicodedata

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from annotations.referrals.models import Referral
from annotations.referrals.services import opinions
from tests.browsing import assert_accessible
from tests.clinic.test_journey import PHONE, assert_fits, choose, press
from tests.referrals.support import refer, referrer, reviewer, sign
from tests.shared_data import shared

pytestmark = pytest.mark.browser


def send_referral(page_for, kind, site, history, facts):
    phone = page_for(referrer(), **PHONE)
    phone.goto("/clinic/refer/")
    choose(phone, kind, "lesion.jpg", shared("images/ham10000/images/ISIC_0024331.jpg").read_bytes())
    phone.get_by_label("Patient pseudonym").fill("AB-123")
    phone.locator("main").get_by_label("Site", exact=True).select_option(label=site)
    phone.get_by_label("History").fill(history)
    for fact, answer in facts.items():
        phone.get_by_role("group", name=fact).get_by_label(answer, exact=True).tap()
    assert_fits(phone)
    press(phone, "Send the referral")
    expect(phone.get_by_text("Referral sent")).to_be_visible()
    return phone


def open_case(page_for, name):
    desk = page_for(reviewer(name))
    desk.goto(f"/clinic/cases/{Referral.objects.get().pk}/")
    return desk


def see_the_letter(desk):
    desk.keyboard.press("Control+Enter")
    expect(desk.get_by_role("heading", name="Read the letter, then sign")).to_be_visible()
    desk.wait_for_load_state()


def sign_by_key(desk):
    desk.wait_for_timeout(1100)
    desk.keyboard.press("Control+Enter")
    expect(desk.get_by_text("Your opinion is signed.")).to_be_visible()


class Sheet(str):
    def __contains__(self, words):
        """Kerning and ligatures, which depend on the font, come out of a PDF as spaces and odd letters."""
        text, words = ("".join(unicodedata.normalize("NFKC", each).split()) for each in (self, words))
        return words in text


def printed(page, query=""):
    """The text of each page."""
    page.goto(f"/clinic/cases/{Referral.objects.get().pk}/reply/{query}")
    assert_accessible(page)
    assert_fits(page)
    return [Sheet(sheet.extract_text()) for sheet in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages]


def test_a_bcc_by_keyboard_alone(page_for):
    phone = send_referral(page_for, "dermoscopic", "Nose", "A shiny bump.", {"Bleeding": "Yes", "Side": "Left"})
    desk = open_case(page_for, "first")
    desk.keyboard.type("27dbcc\npWe will book an excision.")
    see_the_letter(desk)
    assert_accessible(desk)
    sign_by_key(desk)
    (letter,) = printed(phone)
    for words in (
        "Nose, left",
        "Basal cell carcinoma (ICD-10 C44.91) Plan Biopsy or excise Advice We will book an excision. Refer back if",
        "dermoscopy shows ulceration and arborizing telangiectasia",
        "Bleeding: yes",
    ):
        assert words in letter
    assert "rgent" not in letter


def test_a_melanoma_that_the_first_reviewer_calls_a_nevus(page_for):
    phone = send_referral(page_for, "dermoscopic", "Upper back", "A darker mole.", {"Changing": "Yes"})
    reviewer("second")
    first = open_case(page_for, "first")
    first.keyboard.type("dmole\nyNo treatment is needed.")
    first.locator("[data-opinion]").get_by_label("second", exact=True).check()
    see_the_letter(first)
    sign_by_key(first)

    second = open_case(page_for, "second")
    second.keyboard.type("aswdmela\npExcise with a 2 mm margin.")
    see_the_letter(second)
    expect(second.get_by_text("the referrer is told that a cancer is suspected")).to_be_visible()
    sign_by_key(second)

    phone.goto("/clinic/")
    phone.locator(".notice.error").get_by_role("link").tap()
    expect(phone.get_by_text("A reviewer suspects a cancer, and the case is now urgent.")).to_be_visible()
    assert "No treatment" not in phone.content()
    first.goto("/clinic/")
    expect(first.locator(".badge", has_text="Opinions differ").first).to_be_visible()

    press(second, "Send my opinion as the reply")
    press(second, "Sign as second")
    expect(second.get_by_text("The reply has been sent.")).to_be_visible()
    (letter,) = printed(phone)
    assert "Urgent: a cancer is suspected. Diagnosis Melanoma (ICD-10 C43.9) Plan Biopsy or excise (urgent)" in letter
    assert "The seven-point score is 5" in letter
    assert ("No treatment" in letter, "asal cell" in letter) == (False, False)


def test_an_eczema_with_no_dermoscopic_photo(page_for):
    phone = send_referral(page_for, "overview", "Forearm", "Itchy for a month.", {"Side": "Both"})
    desk = open_case(page_for, "first")
    expect(desk.get_by_text("Criteria of basal cell carcinoma")).to_have_count(0)
    desk.keyboard.type("decz\nuAn emollient, and a potent steroid for two weeks.")
    desk.keyboard.press("Tab")
    desk.keyboard.type("psor\n")
    see_the_letter(desk)
    desk.get_by_label("Findings").fill("Scaly, ill-defined plaques.")
    desk.reload()
    sign_by_key(desk)
    (letter,) = printed(phone)
    assert "Eczema (ICD-10 L30.9) Differential Psoriasis Plan Treat in primary care" in letter
    assert "Findings Scaly, ill-defined plaques." in letter
    assert [word for word in ("ermoscop", "Absent", "carcinoma") if word in letter] == []


def test_every_printed_page_names_the_case_and_says_if_it_is_superseded(page_for):
    sign(referral := refer(patient="AB-123", history="A long history. " * 600), diagnosis="nevus", advice="Leave it.")
    opinions.add_addendum(
        referral=referral, actor=reviewer(), text="I erred.", advice="Excise.", diagnosis="BCC", outcome="biopsy"
    )
    page = page_for(referrer())
    current, earlier = printed(page), printed(page, "?version=1")
    assert len(current) > 1
    assert all(f"Case #{referral.pk} · AB-123" in sheet and "do not act" not in sheet for sheet in current)
    assert all("Superseded: do not act on it" in sheet for sheet in earlier)


def test_the_search_finishes_a_word_but_guesses_no_diagnosis(page_for):
    refer()
    desk = open_case(page_for, "first")
    box = desk.get_by_role("combobox", name="Diagnosis")
    for typed, taken in {
        "mela": "Melanoma",
        "seborrhoe": "Seborrheic keratosis",
        "c44.91": "Basal cell carcinoma",
        "carcinoma": "carcinoma",
        "ulcer": "ulcer",
        "melanona": "melanona",
    }.items():
        box.fill(typed)
        box.press("Enter")
        expect(box).to_have_value(taken)
    box.fill("melenoma")
    box.press("ArrowDown")
    box.press("Tab")
    expect(box).to_have_value("Melanoma")


def test_a_correction_to_another_plan_starts_without_the_old_advice(page_for):
    sign(refer(), "first", diagnosis="nevus", advice="Leave it.")
    desk = open_case(page_for, "first")
    desk.get_by_text("Correct your opinion").click()
    expect(desk.get_by_label("Advice to the referrer")).to_have_value("Leave it.")
    desk.get_by_label("Biopsy or excise").check()
    expect(desk.get_by_label("Advice to the referrer")).to_have_value("")
