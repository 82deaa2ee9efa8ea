"""Uploads that wait leave threads for raters."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpResponse
from django.test import RequestFactory
from django.urls import resolve

from consensus_app import slow_requests, web_server
from tests import compose, factories
from tests.installation import wait_until
from tests.servers import HOST

UPLOAD, NEXT = "/api/v1/referrals/", "/api/v1/studies/s/next/"


def test_serve_answers_a_rater_while_more_uploads_wait_than_it_has_threads():
    uploads, begun, finish = 2 * web_server.THREADS, [], threading.Event()

    def application(environ, respond):
        if environ["PATH_INFO"] == UPLOAD:
            begun.append(1)
            finish.wait(60)
        respond("200 OK", [])
        return []

    server = web_server.listen(application, HOST, 0)
    serving = threading.Thread(target=server.run, daemon=True)
    serving.start()
    client = httpx.Client(base_url=f"http://{HOST}:{server.effective_port}", trust_env=False, timeout=30)
    with client, ThreadPoolExecutor(uploads) as senders:
        try:
            sent = [senders.submit(client.post, UPLOAD, files={"files": b"x"}) for _ in range(uploads)]
            wait_until(lambda: len(begun) + len(server.task_dispatcher._uploads.queue) == uploads, seconds=30)
            assert client.get(NEXT).status_code == 200
            assert len(begun) <= web_server.UPLOAD_THREADS
        finally:
            finish.set()
        assert {upload.result().status_code for upload in sent} == {200}
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(server.close)
    serving.join(30)


def test_an_upload_too_many_is_refused_and_other_requests_are_not():
    holding, finish = threading.Semaphore(0), threading.Event()

    def view(request):
        if refusal := middleware.process_view(request):
            return refusal
        if request.method == "POST":
            holding.release()
            finish.wait(60)
        return HttpResponse()

    def send(request):
        request.resolver_match = resolve(request.path)
        return middleware(request)

    def upload():
        return send(RequestFactory().post(UPLOAD, {"files": SimpleUploadedFile("a.jpg", b"x")}))

    middleware = slow_requests.UploadLimitMiddleware(view)
    with ThreadPoolExecutor(slow_requests.MOST_UPLOADS) as senders:
        try:
            for _ in range(slow_requests.MOST_UPLOADS):
                senders.submit(upload)
                assert holding.acquire(timeout=30)
            refusal = upload()
            assert (refusal.status_code, refusal["Retry-After"]) == (503, "5")
            assert send(RequestFactory().get(NEXT)).status_code == 200
        finally:
            finish.set()
    assert upload().status_code == 200


def test_both_servers_have_more_threads_than_uploads():
    (threads,) = (word for word in compose.service_command("web") if word.startswith("--threads="))
    assert int(threads.partition("=")[2]) >= slow_requests.MOST_UPLOADS + 4
    assert web_server.UPLOAD_THREADS <= slow_requests.MOST_UPLOADS


@pytest.mark.django_db
def test_an_image_s_own_page_takes_a_photo_larger_than_a_form():
    study = factories.make_study(pictures=1)
    manager = factories.client_for(factories.make_user("manager"))
    photo = SimpleUploadedFile("a.jpg", bytes(3_000_000))
    url = f"/studies/{study.slug}/images/1/"
    assert resolve(url).view_name == "manage-image"
    assert manager.post(url, {"action": "picture", "file": photo}, format="multipart").status_code == 302
