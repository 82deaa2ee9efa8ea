import html
import re
import time
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from django.test import Client

from annotations.accounts import second_factor, services
from annotations.accounts.models import Identity, User
from tests.accounts.independent_provider import IndependentProvider
from tests.accounts.provider import new_key
from tests.accounts.support import audited, sign_in, signed_in
from tests.factories import run_jobs
from tests.servers import HOST, free_port
from tests.shared_data import unavailable


def way_back(client, start="/login/sso/"):
    return httpx.get(client.get(start).url, trust_env=False).headers["location"]


@pytest.fixture
def through_provider(provider):
    def sign_in_as(subject, client=None, start="/login/sso/", **claims):
        client, provider.claims = client or Client(), {"sub": subject, **claims}
        client.answer = client.get(way_back(client, start))
        return client

    return sign_in_as


def connect_link(client):
    return html.unescape(re.search(r'href="(/login/sso/[^"]+)', client.get("/account/").text)[1])


def test_a_first_sign_in_makes_an_account_without_rights(through_provider):
    claims = {"preferred_username": "ben@clinic.example", "email": "ben@clinic.example", "email_verified": True}
    client = through_provider("1", start="/login/sso/?next=/account/", given_name="Ben", **claims)
    assert client.answer.url == "/account/"
    assert signed_in(client)
    user = User.objects.get()
    assert (user.username, user.first_name, user.email) == ("ben", "Ben", "ben@clinic.example")
    assert not any([user.may_create_studies, user.clinic_role, user.has_usable_password()])
    assert signed_in(through_provider("1", preferred_username="renamed"))
    assert audited("signin") == [("signin.succeeded", "user:ben")] * 2


@pytest.mark.parametrize("verified", [True, False])
def test_no_claim_takes_over_a_local_account(through_provider, ana, verified):
    through_provider("2", preferred_username="ANA", email=ana.email, email_verified=verified)
    other = Identity.objects.get().user
    assert (other.username, bool(other.email)) == ("ANA-2", verified)


def test_microsofts_claims_give_an_address_and_a_name_also_to_an_earlier_account(through_provider):
    through_provider("20", preferred_username="eva")
    through_provider("20", name="Eva de la Torre", preferred_username="eva@clinic.example")
    through_provider("20", name="Changed", email="other@clinic.example")
    user = User.objects.get()
    assert (user.get_full_name(), user.email) == ("Eva de la Torre", "eva@clinic.example")


@pytest.mark.slow
@pytest.mark.django_db
def test_an_independent_provider_signs_a_person_in(client, settings, monkeypatch):
    if not IndependentProvider.available():
        unavailable("oidc-provider-mock is not installed: run scripts/install-tools")
    monkeypatch.setenv("no_proxy", HOST)
    with IndependentProvider() as server:
        person = {"name": "Ida Example", "email": "ida@clinic.example"}
        httpx.put(f"{server.url}/users/21", json=person, trust_env=False).raise_for_status()
        settings.OIDC_ISSUER = server.url
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "derm", "a test secret"
        approved = httpx.post(client.get("/login/sso/").url, data={"sub": "21"}, trust_env=False)
        client.get(approved.headers["location"])
    assert signed_in(client)
    assert User.objects.values_list("first_name", "email").get() == ("Ida Example", "ida@clinic.example")


def test_a_signed_in_user_can_connect_the_two(through_provider, ana, settings):
    settings.OIDC_CREATES_USERS = False
    assert not signed_in(through_provider("3"))
    client = sign_in()
    through_provider("3", client, connect_link(client))
    assert signed_in(through_provider("3"))
    assert User.objects.get() == ana


def test_a_link_from_elsewhere_connects_nothing(through_provider, ana):
    through_provider("4", sign_in(), connect_link(sign_in()))
    assert not ana.identities.exists()


def test_an_identity_belongs_to_one_account(through_provider, ana):
    through_provider("5")
    client = sign_in()
    through_provider("5", client, connect_link(client))
    assert "connected to another account" in client.get("/account/").text


def test_the_way_back_works_once_and_only_in_the_browser_that_left(client, provider):
    provider.claims = {"sub": "6"}
    back = way_back(client)
    (other := Client()).get(back)
    assert not signed_in(other)
    client.get(back)
    client.post("/logout/")
    client.get(back)
    assert not signed_in(client)
    assert len(audited("signin.succeeded")) == 1


@pytest.mark.parametrize("claims", [{"iss": "https://other.example"}, {"aud": "other"}, {"nonce": "old"}, {"exp": 1}])
def test_a_token_meant_for_something_else_is_refused(through_provider, claims):
    assert "did not work" in through_provider("7", **claims).get("/login/").text
    assert not User.objects.exists()


def test_a_token_signed_by_another_key_is_refused(through_provider, provider):
    provider.signing_key = new_key()
    assert not signed_in(through_provider("7"))
    assert audited("signin") == [("signin.failed", "user:?")]


def test_a_closed_account_stays_closed(through_provider):
    through_provider("8")
    services.update_user(user=User.objects.get(), actor=None, is_active=False)
    assert not signed_in(through_provider("8"))


def test_it_does_not_get_round_a_required_second_factor(through_provider, admin):
    second_factor.set_rule(second_factor="everyone", actor=admin)
    assert not signed_in(through_provider("9"))


def test_such_an_account_cannot_mail_itself_a_password(through_provider, client, settings):
    settings.MAIL_CONFIGURED = True
    through_provider("10", email="ben@clinic.example", email_verified=True)
    client.post("/password/", {"name_or_address": "ben"})
    assert run_jobs() == 0


def test_passwords_still_work_while_the_provider_is_down(ana, provider, client, settings):
    settings.OIDC_ISSUER = f"http://{HOST}:{free_port()}"
    assert "did not work" in client.get("/login/sso/", follow=True).text
    assert signed_in(sign_in())


def test_the_provider_is_told_to_ask_who_is_there(client, provider):
    asked = parse_qs(urlsplit(client.get("/login/sso/").url).query)
    assert (asked["prompt"], asked["max_age"]) == (["login"], ["0"])


@pytest.mark.parametrize("seconds_ago", [3600, 45, None])
def test_a_provider_that_only_remembers_the_last_person_signs_nobody_in(through_provider, seconds_ago):
    client = through_provider("11")
    client.post("/logout/")
    through_provider("11", client, auth_time=seconds_ago and int(time.time()) - seconds_ago)
    assert "did not ask who you are" in client.get("/login/").text
    assert not signed_in(client)


def test_a_provider_whose_clock_is_slow_still_works(through_provider):
    then = int(time.time()) - 45
    assert signed_in(through_provider("12", iat=then, auth_time=then))
