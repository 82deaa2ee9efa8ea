import re
from datetime import timedelta
from unittest import mock

import pytest
from django.contrib.auth.hashers import check_password
from django.utils import timezone

from annotations.accounts import receipts, services
from annotations.accounts.models import Receipt, Token, User
from annotations.errors import Unavailable
from annotations.referrals.models import Addendum, Biopsy, Referral, Sample
from annotations.studies.models import Invitation
from frontend.writes import once
from tests.accounts.support import app_code, signed_in
from tests.factories import PASSWORD, add_member, at_once, client_for, make_study, make_user, picture, upload
from tests.referrals.support import refer, reviewer, sign, signing_form
from tests.writes.forms import form_on, said

pytestmark = pytest.mark.django_db
truly_at_once = pytest.mark.django_db(transaction=True)


def double_click(form, **typed):
    copies = [form.in_another_thread() for _ in range(3)]
    return at_once(*(lambda copy=copy: copy.send(**typed) for copy in copies))


def secret_in(response):
    return re.search(r'id="secret"[^>]* value="([^"]+)', response.text)[1]


def invitation_form():
    make_study()
    return form_on(client_for("manager").get("/studies/bcc/team/"), "invite")


@truly_at_once
def test_a_double_click_takes_one_case():
    first, _ = refer(), refer()
    answers = double_click(form_on(client_for(reviewer()).get("/clinic/"), to="/clinic/next/"))
    assert {answer["Location"] for answer in answers} == {f"/clinic/cases/{first.pk}/"}
    assert Referral.objects.filter(state="in_review").get() == first


@truly_at_once
def test_a_double_click_draws_one_sample():
    study = make_study()
    add_member(study, reviewer().username, "manager")
    for _ in range(3):
        refer(consent=True)
    double_click(form_on(client_for(reviewer()).get("/clinic/samples/")), study="bcc", size=1)
    assert (Sample.objects.count(), study.images.count()) == (1, 1)


@truly_at_once
@pytest.mark.parametrize(
    ("action", "typed", "model"), [("addendum", {"text": "Recall."}, Addendum), ("biopsy", {"result": "bcc"}, Biopsy)]
)
def test_a_double_click_adds_to_a_case_once(action, typed, model):
    sign(referral := refer())
    form = form_on(client_for(reviewer()).get(f"/clinic/cases/{referral.pk}/"), action)
    if action == "addendum":
        form = signing_form(form.send(**typed, diagnosis="nevus"))
    answers = double_click(form, **typed)
    assert [answer.status_code for answer in answers] == [302] * 3
    assert model.objects.count() == 1


@truly_at_once
def test_each_click_shows_the_one_invitation():
    assert len({secret_in(answer) for answer in double_click(invitation_form())}) == 1
    assert Invitation.objects.count() == 1


def test_a_reload_shows_the_same_token_which_is_stored_nowhere():
    form = form_on(client_for("ana").get("/account/"), "token")
    secret = secret_in(form.send(name="R script"))
    assert secret_in(form.send(name="R script")) == secret
    assert Token.objects.count() == 1
    stored = str(list(Receipt.objects.values()))
    assert not any(text in stored for text in (secret, "R script", form.data["_once"]))


def test_a_reload_leaves_the_password_link_working(client):
    form = form_on(client_for(make_user("admin", admin=True)).get(f"/people/{make_user('ana').pk}/"), "link")
    link = secret_in(form.send())
    assert secret_in(form.send()) == link
    assert "Your username is" in client.get(link, follow=True).text


def test_a_reload_shows_the_same_recovery_codes_but_not_to_the_next_person():
    page = client_for("ana").get("/account/two-factor/new/")
    form, code = form_on(page), app_code(re.search(r'id="key">([^<]+)', page.text)[1])
    unanswered = form.in_another_thread()  # a browser that never got the first answer, with its new cookie
    codes = re.findall(r"<li>(\w{4}-\w{4})</li>", form.send(code=code).text)
    assert len(codes) == 10
    assert codes[0] in form.send(code=code).text
    assert codes[0] in unanswered.send(code=code).text
    assert signed_in(unanswered.client)
    form.client.post("/logout/")
    assert form.send(code=code).status_code == 302


def test_a_double_click_on_joining_makes_one_account_and_signs_it_in():
    link = secret_in(invitation_form().send())
    form = form_on(client_for(None).get(link))
    second = form.in_another_thread()
    typed = {"username": "ben", "password": PASSWORD, "password_again": PASSWORD}
    assert form.send(**typed)["Location"] == second.send(**typed)["Location"] == "/studies/bcc/"
    assert signed_in(second.client)


def test_later_a_reload_says_so_and_shows_no_secret():
    form = invitation_form()
    secret = secret_in(form.send())
    Receipt.objects.update(at=timezone.now() - timedelta(minutes=3))
    page = form.client.get(form.send()["Location"])
    assert "nothing was done again" in said(page)
    assert secret not in page.text
    assert Invitation.objects.count() == 1


def test_other_content_a_new_page_or_a_script_writes_again():
    form = invitation_form()
    form.send()
    form.send(**{"invite-note": "Ben"})
    form_on(form.client.get(form.address), "invite").send()
    form.send(_once=None)
    form.send(_once=None)
    assert Invitation.objects.count() == 5


def test_a_file_is_known_by_its_bytes():
    study = make_study()
    form = form_on(client_for("manager").get("/studies/bcc/import/"))
    for age in (60, 60, 61):
        form.send(file=upload("ages.csv", f"image,age\nimage1,{age}\n"))
    assert study.drafts.count() == 2


def test_a_refused_form_is_tried_afresh():
    study = make_study()
    form = form_on(client_for("manager").get("/studies/bcc/design/examples/"))
    with mock.patch("annotations.studies.services.images.add_example", side_effect=Unavailable("The disk is full.")):
        assert "The disk is full." in form.send(question="PN", file=upload("a.png", picture(1))).text
    form.send(question="PN", file=upload("a.png", picture(1)))
    assert study.examples.count() == 1


def test_a_sending_whose_process_died_is_not_repeated(monkeypatch):
    form = invitation_form()
    form.send()
    Receipt.objects.update(answer="")
    monkeypatch.setattr(once, "PATIENCE_SECONDS", 0)
    assert form.send().status_code == 409
    assert Invitation.objects.count() == 1


def test_receipts_expire():
    invitation_form().send()
    receipts.clear_expired()
    assert Receipt.objects.update(at=timezone.now() - timedelta(days=8)) == 1
    receipts.clear_expired()
    assert not Receipt.objects.exists()


def test_a_new_password_writes_nothing_else():
    ana = make_user("ana")
    form = form_on(client_for(ana).get("/account/password/"))

    def turned_off_meanwhile(*arguments):
        services.update_user(user=ana, actor=None, is_active=False)

    with mock.patch("django.contrib.auth.password_validation.validate_password", turned_off_meanwhile):
        form.send(old_password=PASSWORD, new_password1="another long one", new_password2="another long one")
    ana = User.objects.get()
    assert check_password("another long one", ana.password)
    assert not ana.is_active
