import pytest
from playwright.sync_api import expect

from annotations.referrals.services import referring
from annotations.studies.models import Invitation
from annotations.studies.services import studies
from tests.browsing import assert_accessible
from tests.factories import add_member, make_study, make_user
from tests.referrals.support import photo, refer, referrer, reviewer, seen_by, sign

pytestmark = pytest.mark.browser


def test_design_saves_past_a_hidden_number_and_shows_a_colleagues_change(page_for):
    study = make_study(mode="fixed", readings_per_image=3)
    add_member(study, "ana")
    page = page_for(make_user("manager"))
    page.goto("/studies/bcc/design/")
    expect(page.get_by_text("but the study has 1 rater")).to_be_visible()
    page.get_by_label("Readings per image", exact=True).fill("")
    page.get_by_label("Everyone reads every image").check()
    studies.update_study(study=study, actor=None, repeat_percent=10, anchor=True)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("“Images read twice (%)” is now “10”")
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    study.refresh_from_db()
    assert (study.mode, study.readings_per_image, study.repeat_percent, study.anchor) == ("everyone", 3, 10, True)


@pytest.mark.both_databases
def test_a_double_click_and_a_reload_make_one_invitation(page_for):
    make_study()
    page = page_for(make_user("manager"))
    page.goto("/studies/bcc/team/")
    page.get_by_role("button", name="Make a link").dblclick(delay=15)
    link = page.locator("#secret").input_value()
    page.reload()
    expect(page.locator("#secret")).to_have_value(link)
    assert Invitation.objects.count() == 1


def test_a_reviewer_is_shown_new_information_and_then_a_disagreement(page_for):
    referral, _ = refer(), reviewer("colleague")
    page = page_for(reviewer())
    page.goto(f"/clinic/cases/{referral.pk}/")
    form = page.locator("[data-opinion]")
    form.get_by_role("combobox", name="Diagnosis").fill("Nevus")
    page.keyboard.press("Enter")
    form.get_by_text("See in clinic").click()
    form.get_by_label("Advice to the referrer").fill("We will book it.")
    form.get_by_text("colleague", exact=True).click()
    referring.add_information(referral=referral, actor=referrer(), text="It has doubled in a week.", photos=[photo()])
    form.get_by_role("button", name="See the letter").click()
    expect(page.locator("aside .notice")).to_contain_text("It has doubled in a week.")
    expect(page.locator("aside img")).to_have_count(2)
    page.get_by_label("I have considered this").check()
    page.get_by_role("button", name="Sign as").click()
    expect(page.get_by_text("Your opinion is signed.")).to_be_visible()
    sign(referral, "colleague", diagnosis="Suspected melanoma", outcome="clinic", advice="Soon.", answers={"UL": 1})
    page.reload()
    assert_accessible(page)
    page.get_by_role("button", name="Let a colleague decide").click()
    expect(page.get_by_text("The case is back on the worklist.")).to_be_visible()
    page = page_for(reviewer("colleague"))
    page.goto(f"/clinic/cases/{referral.pk}/")
    page.get_by_role("button", name="Send my opinion as the reply").click()
    page.get_by_role("button", name="Sign as").click()
    page.get_by_role("link", name="Printable reply").click()
    expect(page.locator(".letter")).not_to_contain_text("basal cell")
    assert seen_by("referrer", referral).reply.diagnosis == "Suspected melanoma"
