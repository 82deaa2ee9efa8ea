import time

import pytest
from django.core.cache import caches
from django.test import Client

from annotations.accounts.models import AuditEvent
from annotations.accounts.services import issue_token
from consensus_app import settings as shipped
from tests.accounts.support import sign_in
from tests.factories import PASSWORD, client_for, make_user

STUDIES = "/api/v1/studies/"
BROWSER = {"Accept": "text/html"}


@pytest.fixture(autouse=True)
def _low_limits(db, settings):
    caches["rates"].clear()
    settings.USER_RATE, settings.ANONYMOUS_RATE = 6, 3


def statuses(client, count, path=STUDIES, **options):
    return [client.get(path, **options).status_code for _ in range(count)]


def test_a_user_has_one_allowance_by_cookie_and_token_and_it_returns_when_promised(monkeypatch):
    ana = make_user("ana")
    script = Client(headers={"Authorization": f"Bearer {issue_token(user=ana, name='script')}"})
    assert statuses(client_for(ana), 3) + statuses(script, 4) == [200] * 6 + [429]
    assert statuses(client_for("ben"), 1) == [200]
    refusal = script.get(STUDIES)
    assert "too many requests" in refusal.json()["detail"]
    later = time.time() + int(refusal["Retry-After"])
    monkeypatch.setattr(time, "time", lambda: later)
    assert statuses(script, 1) == [200]


def test_guessed_tokens_count_against_the_address_and_stop_no_user_there(client):
    guesses = [client.get(STUDIES, headers={"Authorization": f"Bearer {n}"}).status_code for n in range(4)]
    assert guesses == [401, 401, 401, 429]
    assert statuses(client, 1, REMOTE_ADDR="192.0.2.1") == [401]
    assert statuses(client_for("ana"), 1) == statuses(client, 1, "/healthz") == [200]
    assert statuses(client, 4, "/login/", headers=BROWSER) == [200, 200, 200, 429]


def test_one_ipv6_network_is_one_caller(client):
    assert [client.get(STUDIES, REMOTE_ADDR=f"2001:db8::{n}").status_code for n in range(1, 5)][-1] == 429
    assert statuses(client, 1, REMOTE_ADDR="2001:db8:1::1") == [401]


@pytest.mark.slow
def test_two_hundred_raters_behind_one_address_can_sign_in_within_a_minute(settings):
    settings.USER_RATE, settings.ANONYMOUS_RATE = shipped.USER_RATE, shipped.ANONYMOUS_RATE
    make_user("ana")
    for _ in range(200):
        browser = Client(headers=BROWSER)
        assert browser.get("/", follow=True).status_code == 200
        assert browser.post("/login/", {"username": "ana", "password": PASSWORD}).status_code == 302


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.1", "192.0.2.1"),
        (1, "203.0.113.9, 192.0.2.1:50123", "192.0.2.1"),
        (1, "[2001:db8::1]:50123", "2001:db8::1"),
        (1, "2001:db8::1", "2001:db8::1"),
        (2, "203.0.113.9, 192.0.2.1, 198.51.100.1", "192.0.2.1"),
        (2, "192.0.2.1", "127.0.0.1"),
        (1, "unknown", "127.0.0.1"),
    ],
)
def test_the_clients_address_is_what_our_own_proxy_saw(settings, proxies, forwarded, address):
    settings.PROXIES, settings.ANONYMOUS_RATE = proxies, 100
    sign_in(headers={"X-Forwarded-For": forwarded})
    assert AuditEvent.objects.get().detail["address"] == address
