import io
import re

import pytest
from django.core.management import call_command
from django.test import Client

from annotations.accounts.models import AuditEvent
from annotations.jobs.models import Job
from consensus_app import settings as shipped
from tests.accounts.support import audited, set_up_app, sign_in, signed_in
from tests.factories import PASSWORD, client_for, make_user, run_jobs

NEW_PASSWORD = "another long password"
OPENED = {"Accept": "text/html,*/*", "Sec-Fetch-Mode": "navigate"}


def lock_out(name="ana"):
    return [sign_in(name, "wrong", REMOTE_ADDR=f"192.0.2.{n}").answer.status_code for n in range(5)]


def choose_password(text):
    client = Client()
    form = client.get(re.search(r"/password/\S+", text).group())
    if form.status_code != 302:
        return False
    return client.post(form.url, {"new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}).status_code == 302


def test_passwords_are_stored_with_argon2(db, settings):
    settings.PASSWORD_HASHERS = shipped.PASSWORD_HASHERS
    assert make_user("ana").password.startswith("argon2$argon2id$")
    assert signed_in(sign_in())


def test_a_capital_from_a_phone_still_signs_in_and_is_audited(ana):
    client = sign_in("Ana")
    assert signed_in(client)
    client.post("/logout/")
    assert not signed_in(client)
    assert audited("signin") == [("signin.succeeded", "user:ana"), ("signin.ended", "user:ana")]


@pytest.mark.parametrize(
    ("wanted", "reached"), [("/account/", "/account/"), ("//other.example/", "/"), ("people", "/")]
)
def test_signing_in_leads_on_only_within_the_site(ana, client, wanted, reached):
    assert client.post("/login/", {"username": "ana", "password": PASSWORD, "next": wanted}).url == reached


@pytest.mark.parametrize("name", ["x" * 300, "x" * 51_000], ids=["past a column", "past a pattern of SQLite"])
def test_an_overlong_username_is_refused_with_its_limit(ana, client, name):
    answer = client.post("/login/", {"username": name, "password": PASSWORD})
    assert answer.status_code == 200
    assert "at most 150 characters" in answer.text


def test_five_wrong_passwords_from_anywhere_lock_the_account_for_a_while(ana, wait):
    at_work = sign_in()
    assert lock_out("ANA") == [200, 200, 200, 200, 429]
    wait(minutes=14)
    refused = sign_in()
    assert (refused.answer.status_code, refused.answer["Retry-After"]) == (429, "900")
    assert "Too many wrong passwords" in refused.answer.text
    assert not signed_in(refused)
    assert signed_in(at_work)
    assert audited("signin.locked") == [("signin.locked", "user:ana")]
    assert len(audited("signin.failed")) == 6
    wait(minutes=2)
    assert signed_in(sign_in())


def test_a_colleagues_failures_lock_nobody_else_at_that_address(ana):
    for _ in range(8):
        sign_in("ben", "wrong")
    assert signed_in(sign_in())


def test_a_right_password_clears_the_count(ana):
    for _ in range(2):
        for _ in range(4):
            sign_in(password="wrong")
        assert signed_in(sign_in())


def test_an_unknown_name_is_answered_alike_and_not_recorded(ana):
    assert lock_out("my-secret-password") == lock_out("ana")
    assert "my-secret" not in str(list(AuditEvent.objects.values()))


def test_an_admin_can_unlock(ana, admin):
    lock_out()
    assert "Locked out" in client_for(admin).get(f"/people/{ana.pk}/").text
    client_for(admin).post(f"/people/{ana.pk}/", {"action": "unlock"}, format="multipart")
    assert signed_in(sign_in())


def test_recover_lets_a_locked_out_admin_without_a_phone_back_in(admin):
    set_up_app(sign_in("admin"))
    lock_out("admin")
    call_command("recover", "admin", "--second-factor", stdout=(printed := io.StringIO()))
    assert choose_password(printed.getvalue())
    assert signed_in(sign_in("admin", NEW_PASSWORD))


def test_a_mailed_link_sets_a_password_once_and_ends_old_logins(ana, client, settings, mail_server):
    mail_server.server.start()
    old = sign_in()
    lock_out()
    answers = [client.post("/password/", {"name_or_address": n}) for n in ("ANA@clinic.example", "ana", "nobody")]
    assert {answer.url for answer in answers} == {"/login/"}
    run_jobs()
    (mail,) = mail_server.messages
    assert mail["To"] == "ana@clinic.example"
    assert f"{settings.PUBLIC_URL}/password/" in mail.get_content()
    assert choose_password(mail.get_content())
    assert not choose_password(mail.get_content())
    assert signed_in(sign_in(password=NEW_PASSWORD))
    assert not signed_in(old)


def test_a_link_that_was_owed_is_not_sent_where_no_mail_server_is_set_up(ana, client, settings, mailoutbox):
    settings.MAIL_CONFIGURED = True
    client.post("/password/", {"name_or_address": "ana"})
    settings.MAIL_CONFIGURED = False
    assert (run_jobs(), mailoutbox) == (1, [])
    assert "No mail server" in Job.objects.get().error


def test_without_mail_the_page_says_whom_to_ask(ana, client):
    assert "Ask an admin" in client.post("/password/", {"name_or_address": "ana"}).text
    assert run_jobs() == 0


@pytest.mark.parametrize("uid", ["OTk5OTk5OTk5OTk5OTk5OTk5OTk5OTk5", "AA", "é"])
def test_a_mangled_password_link_says_so(db, client, uid):
    assert "has expired" in client.get(f"/password/{uid}/x-y/").text


@pytest.mark.parametrize(
    ("method", "headers", "stays"),
    [
        ("get", OPENED, True),
        ("post", {}, True),
        ("get", {"Accept": "*/*"}, False),
        ("get", {**OPENED, "Sec-Fetch-Mode": "cors"}, False),
        ("get", {**OPENED, "Cache-Control": "max-age=0"}, False),
    ],
    ids=["opening pages", "writing", "polling", "fetching html", "reloading"],
)
def test_only_a_person_keeps_a_login_alive(ana, wait, method, headers, stays):
    client = sign_in()
    for _ in range(4):
        wait(minutes=9)
        getattr(client, method)("/account/", headers=headers)
    assert signed_in(client) == stays
    wait(minutes=31)
    assert not signed_in(client)


def test_the_login_cookie_ends_with_the_browser(ana):
    cookie = sign_in().cookies["sessionid"]
    assert (cookie["max-age"], cookie["httponly"], cookie["samesite"]) == ("", True, "Lax")
