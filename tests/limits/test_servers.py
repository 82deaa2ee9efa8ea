"""Limits, logs and /healthz on real processes: waitress in `serve`, and gunicorn in production."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from tests.factories import picture
from tests.installation import PASSWORD, wait_until
from tests.limits.past_limits import answer_to, refusals
from tests.servers import HOST

FORM = {"Content-Type": "multipart/form-data; boundary=x"}
JSON = {"Content-Type": "application/json"}
MOST_GROWTH_BYTES = 250 * 10**6


@pytest.fixture(scope="module", params=["one_machine", pytest.param("production", marks=pytest.mark.production)])
def site(request):
    site = request.getfixturevalue(request.param)
    site.boss = site.add_users(boss={"admin": True})["boss"]
    site.boss.post("studies/", json={"slug": "s", "title": "S"}).raise_for_status()
    return site


def announce(site, path, size, headers):
    """Send the headers alone. A server that waits for the body never answers."""
    connection = http.client.HTTPConnection(HOST, site.port, timeout=60)
    connection.request("POST", path, headers={"Content-Length": str(size), **headers})
    response = connection.getresponse()
    answer = response.status, response.read().decode()
    connection.close()
    return answer


@pytest.mark.parametrize(
    ("path", "size", "headers", "limit"),
    [
        ("studies/", 3 * 10**6, JSON, "2.5 MB"),
        ("studies/", 10**9, FORM, "2.5 MB"),
        ("studies/s/images/", 10**9, JSON, "2.5 MB"),
        ("studies/s/labels/", 3 * 10**8, {**FORM, "Expect": "100-continue"}, "250 MB"),
        ("studies/s/images/", 10**12, FORM, "10 GB"),
    ],
)
def test_a_body_past_its_routes_limit_is_refused_before_it_is_sent(site, path, size, headers, limit):
    status, text = announce(
        site, f"/api/v1/{path}", size, {"Authorization": site.boss.headers["Authorization"], **headers}
    )
    assert status == 413
    assert limit in json.loads(text)["detail"]


@pytest.mark.parametrize("credentials", [{}, {"Authorization": "Bearer wrong"}, {"Cookie": "sessionid=" + "a" * 32}])
def test_a_strangers_upload_is_refused_before_it_is_sent(site, credentials):
    paths = ("/api/v1/studies/s/images/", "/studies/s/import/", "/login/", "/missing/")
    assert [announce(site, path, 10**8, FORM | credentials)[0] for path in paths] == [401, 302, 413, 404]


def test_a_client_that_sends_the_body_anyway_still_hears_why(site):
    assert "2.5 MB" in site.boss.post("studies/", json={"title": "x" * 10**7}).json()["detail"]


def test_a_body_of_unstated_length_is_read_or_refused_but_never_taken_for_empty(site):
    chunks = iter([b'{"title":', b'"Chunked"}'])
    response = site.boss.patch("studies/s/", content=chunks, headers=JSON)
    assert response.status_code == 411 or response.json()["title"] == "Chunked"


def test_large_uploads_arrive_by_token_and_by_cookie(site):
    def files(name):
        return {"files": (name, picture(size=(1100, 1100)))}

    assert site.boss.post("studies/s/images/", files=files("one.png")).json()["added"] == 1
    with httpx.Client(base_url=site.url, trust_env=False, timeout=120) as browser:
        browser.get("/login/")
        form = {"username": "boss", "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        browser.post("/login/", data=form)
        csrf = {"X-CSRFToken": browser.cookies["csrftoken"]}
        assert browser.post("/api/v1/studies/s/images/", files=files("two.png"), headers=csrf).json()["added"] == 1


def test_files_past_a_limit_are_refused_clearly_and_in_little_memory(site):
    server = psutil.Process((site.processes.get("serve") or site.processes["web"]).pid)
    web = [server] if "serve" in site.processes else server.children()
    before = [process.memory_info().rss for process in web]
    for request, said in refusals().values():
        assert said in answer_to(site.boss, request)
        assert all(p.memory_info().rss - start < MOST_GROWTH_BYTES for p, start in zip(web, before, strict=True))


def test_links_and_tokens_stay_out_of_the_log(site):
    for path in ("/join/a-secret-link/", "/password/MQ/a-secret-link/", "/login/sso/return/?code=a-secret-link"):
        httpx.get(site.url + path, trust_env=False, timeout=60)
        httpx.post(site.url + path, trust_env=False, timeout=60, headers={"Host": "other.example"})
    assert "DERMCONSENSUS_HOSTS" in site.logs()
    for secret in ("a-secret-link", PASSWORD, site.boss.headers["Authorization"].split()[1], "Traceback"):
        assert secret not in site.logs()


@pytest.mark.production
def test_healthz_answers_while_redis_hangs_and_fails_without_the_database(production):
    assert wait_until(production.health)["database"]
    production.redis.pause()
    try:
        health = production.health()
    finally:
        production.redis.resume()
    assert (health["status"], health["broker"]) == ("degraded", False)
    wait_until(lambda: (production.health() or {}).get("broker"))
    production.postgres.stop()
    try:
        response = httpx.get(f"{production.url}/healthz", trust_env=False, timeout=60)
    finally:
        production.postgres.start()
    assert (response.status_code, response.json()["database"]) == (503, False)


@pytest.mark.production
def test_healthz_fails_while_the_database_hangs_and_leaves_no_thread_waiting(production):
    def status(_):
        return httpx.get(f"{production.url}/healthz", trust_env=False, timeout=30).status_code

    with ThreadPoolExecutor(4) as callers:
        wait_until(lambda: set(callers.map(status, range(16))) == {200})  # so that every thread could be connected
        production.postgres.pause()
        try:
            assert set(callers.map(status, range(28))) == {503}, "more calls than the web server has threads"
        finally:
            production.postgres.resume()
    wait_until(production.health)
