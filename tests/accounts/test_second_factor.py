import pytest
from django.test import Client

from annotations.accounts import second_factor
from annotations.accounts.models import Token, User
from annotations.studies.services import members
from tests.accounts.support import app_code, audited, set_up_app, sign_in, signed_in
from tests.factories import PASSWORD, client_for, make_study, make_user


def give(code):
    client = sign_in()
    client.answer = client.post("/login/code/", {"code": code})
    return client


@pytest.fixture
def required(admin):
    second_factor.set_rule(second_factor="everyone", actor=admin)


def test_the_password_alone_leads_only_to_the_code(ana):
    key, _ = set_up_app(sign_in())
    client = sign_in()
    assert not signed_in(client)
    assert client.get("/account/", follow=True).request["PATH_INFO"] == "/login/code/"
    client.post("/account/", {"action": "token", "name": "way round", "days": 1})
    assert not Token.objects.exists()
    assert "/login/code/" in client.get("/account/two-factor/new/", follow=True).request["PATH_INFO"]
    before = client.session.session_key
    assert client.post("/login/code/?next=/account/", {"code": app_code(key, 1)}).url == "/account/"
    assert signed_in(client)
    assert client.session.session_key != before


def test_a_wrong_first_code_turns_nothing_on(ana):
    client = sign_in()
    assert "not the app" in client.post("/account/two-factor/new/", {"code": "12345"}).text
    assert signed_in(sign_in())


def test_turning_it_on_asks_other_browsers_for_a_code(ana):
    other, own = sign_in(), sign_in()
    set_up_app(own)
    assert (signed_in(own), signed_in(other)) == (True, False)


def test_each_code_works_once(ana):
    key, recovery = set_up_app(sign_in())
    assert len(set(recovery)) == 10
    for code in (app_code(key, 1), f" {recovery[0].upper()} "):
        assert signed_in(give(code))
        assert not signed_in(give(code))
    assert [action for action, _ in audited("second-factor.")][1:] == [
        "second-factor.passed",
        "second-factor.failed",
    ] * 2


def test_guessing_slows_down_whatever_the_browser(ana, wait):
    key, _ = set_up_app(sign_in())
    for failures in range(8):
        wait(seconds=2**failures)
        give("00000x")
    wait(seconds=60)
    assert "Too many wrong codes" in give(app_code(key)).answer.text
    wait(seconds=70)
    assert signed_in(give(app_code(key)))


@pytest.mark.parametrize(("rule", "ana_in", "admin_in"), [("optional", 1, 1), ("admins", 1, 0), ("everyone", 0, 0)])
def test_the_rule_applies_at_once(ana, admin, rule, ana_in, admin_in):
    anas, admins = sign_in(), sign_in("admin")
    admins.post("/people/sign-in/", {"second_factor": rule})
    assert (signed_in(anas), signed_in(admins)) == (ana_in, admin_in)
    set_up_app(anas)
    assert signed_in(anas)


def test_an_invitation_does_not_get_round_the_rule(required):
    study = make_study()
    secret = members.invite(study=study, role="rater", actor=make_user("manager"))
    client = Client()
    joined = client.post(
        f"/join/{secret}/", {"username": "new", "password": PASSWORD, "password_again": PASSWORD}, follow=True
    )
    assert joined.request["PATH_INFO"] == "/account/two-factor/new/"
    assert client.get("/api/v1/studies/bcc/next/").status_code == 401
    set_up_app(client)
    assert client.get("/api/v1/studies/bcc/next/").status_code == 200


def test_turning_it_off_needs_a_code_and_does_not_get_round_the_rule(ana, admin, wait):
    key, _ = set_up_app(client := sign_in())
    client.post("/account/two-factor/", {"action": "off", "code": "00000x"})
    assert User.objects.get(pk=ana.pk).second_factor_since
    wait(seconds=30)
    client.post("/account/two-factor/", {"action": "off", "code": app_code(key)})
    assert signed_in(client)
    assert signed_in(sign_in())
    second_factor.set_rule(second_factor="everyone", actor=admin)
    assert not signed_in(client)


def test_new_recovery_codes_replace_the_old(ana):
    _, old = set_up_app(client := sign_in())
    assert client.post("/account/two-factor/", {"action": "renew", "code": old[0]}).text.count("<li>") == 10
    assert not signed_in(give(old[1]))


def test_an_admins_reset_ends_the_lost_phones_login(ana, admin):
    set_up_app(phone := sign_in())
    client_for(admin).post(f"/people/{ana.pk}/", {"action": "second-factor"}, format="multipart")
    assert not signed_in(phone)
    assert signed_in(sign_in())
    assert audited("second-factor.off") == [("second-factor.off", "user:ana")]
