import re

import pytest
from django.test import Client

from annotations.accounts import second_factor, services
from annotations.accounts.models import AuditEvent, Token
from tests.accounts.support import set_up_app, sign_in


@pytest.fixture
def secret(ana):
    page = sign_in().post("/account/", {"action": "token", "name": "R script", "days": 7})
    return re.search(r'value="(dc_[^"]+)', page.text)[1]


def works(secret):
    return Client().get("/api/v1/studies/", headers={"Authorization": f"Bearer {secret}"}).status_code == 200


def test_only_a_hash_is_kept(secret):
    assert works(secret)
    assert secret not in str([*Token.objects.values(), *AuditEvent.objects.values()])
    assert not works(Token.objects.get().digest)


def test_a_token_expires(secret, wait):
    wait(days=7, seconds=1)
    assert not works(secret)


def test_an_admin_sees_and_revokes_anyones(secret, ana, admin):
    client = sign_in("admin")
    for page in ("/people/sign-in/", f"/people/{ana.pk}/"):
        assert "R script" in client.get(page).text
    client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert not works(secret)
    assert AuditEvent.objects.get(action="token.revoked").actor == admin


def test_closing_an_account_ends_its_tokens(secret, ana):
    services.update_user(user=ana, actor=None, is_active=False)
    assert not works(secret)


def test_a_token_opens_no_page(secret, client):
    assert client.get("/account/", headers={"Authorization": f"Bearer {secret}"}).status_code == 302


def test_a_cookie_needs_its_csrf_token(admin):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin)
    assert client.post("/api/v1/studies/", {"slug": "s", "title": "S"}, "application/json").status_code == 403


@pytest.mark.parametrize(
    ("rule", "suspended"), [("optional", []), ("admins", ["admin"]), ("everyone", ["ana", "admin"])]
)
def test_a_required_second_factor_suspends_tokens_until_their_owner_has_one(ana, admin, rule, suspended):
    tokens = {user.username: services.issue_token(user=user, name="script") for user in (ana, admin)}
    second_factor.set_rule(second_factor=rule, actor=admin)
    assert [name for name, token in tokens.items() if not works(token)] == suspended
    for name in suspended:
        refusal = Client().get("/api/v1/studies/", headers={"Authorization": f"Bearer {tokens[name]}"})
        assert (refusal.status_code, "suspended" in refusal.json()["detail"]) == (401, True)
    set_up_app(client := sign_in("admin"))
    assert works(tokens["admin"])
    assert client.get("/people/sign-in/").text.count("Suspended until") == (rule == "everyone")
