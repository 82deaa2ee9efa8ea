import httpx
import pytest
from django.db import OperationalError
from django.test import Client

from consensus_app.wsgi import application
from tests.factories import client_for, make_study, upload

pytestmark = pytest.mark.django_db
JSON = "application/json"


@pytest.fixture
def manager():
    make_study()
    return client_for("manager")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[]", "must be a JSON object"),
        ("null", "must be a JSON object"),
        ('{"title": "a\\u0000"}', "NUL"),
        ('{"protocol": {"\\ud800": 1}}', "surrogate"),
        ('{"title": 1e999}', "too large"),
        ('{"title": NaN}', "not a number"),
        ('{"title": ' + "9" * 5000 + "}", "not valid JSON"),
        ("[" * 50_000, "not valid JSON"),
        ('{"a":' * 30 + "1" + "}" * 30, "nested too deeply"),
        (b"\xff{}", "not valid JSON"),
        ('{"slug": "s"}', "title: This field is required."),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_odd_json_is_refused_with_its_cause(manager, text, said):
    response = manager.post("/api/v1/studies/", text, content_type=JSON)
    assert response.status_code == 400
    assert said in response.json()["detail"]


@pytest.mark.parametrize("path", [f"/api/v1/assignments/{2**63}/reading/", f"/people/{10**30}/", "/join/a%00b/"])
def test_an_impossible_address_is_not_found(manager, path):
    assert manager.get(path).status_code == 404


def test_odd_cookies_do_no_harm(client):
    headers = {"Cookie": r'sessionid="abcdefghij\000"'}
    assert client.post("/login/", {"username": "a"}, headers=headers).status_code == 200


@pytest.mark.parametrize("parameter", ["charset=rot13", "charset=utf-32", "charset=idna", "charset*=nothing''x"])
def test_odd_charsets_do_no_harm(transactional_db, parameter):
    with httpx.Client(transport=httpx.WSGITransport(application), base_url="http://localhost") as browser:
        browser.get("/login/")
        form = f"username=a&csrfmiddlewaretoken={browser.cookies['csrftoken']}"
        headers = {"Content-Type": f"application/x-www-form-urlencoded; {parameter}"}
        assert browser.post("/login/?next=/", content=form, headers=headers).status_code == 200


def test_too_many_files_are_refused_with_the_limit(manager):
    files = [upload(f"{n}.png", b"") for n in range(2001)]
    response = manager.post("/api/v1/studies/bcc/images/", {"files": files}, format="multipart")
    assert "at most 2000 files" in response.json()["detail"]


def test_an_anonymous_upload_is_never_parsed(manager, monkeypatch):
    monkeypatch.setattr("django.http.multipartparser.MultiPartParser.parse", lambda parser: pytest.fail("Parsed"))
    client = Client(enforce_csrf_checks=True, headers={"Cookie": "csrftoken=" + "a" * 32})
    for size in (10, 100_000):
        paths = ("/api/v1/studies/bcc/images/", "/studies/bcc/import/")
        assert [client.post(path, {"file": upload("a", bytes(size))}).status_code for path in paths] == [401, 302]
    assert client.post("/login/", {"file": upload("a", bytes(100_000))}).status_code == 413


@pytest.mark.parametrize("path", ["/", "/studies/bcc/", "/account/", "/api/v1/studies/bcc/readings.csv", "/missing"])
def test_the_browser_may_store_nothing_and_run_no_foreign_script(manager, path):
    response = manager.get(path, follow=True)
    assert "no-store" in response["Cache-Control"]
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]


@pytest.mark.parametrize("path", ["/account/", "/api/v1/studies/"])
def test_a_database_that_is_down_gives_503(manager, monkeypatch, path):
    def down(*arguments):
        raise OperationalError

    manager.raise_request_exception = False
    with monkeypatch.context() as patch:
        patch.setattr("django.db.backends.utils.CursorWrapper._execute", down)
        response = manager.get(path)
    assert (response.status_code, response["Retry-After"]) == (503, "5")
