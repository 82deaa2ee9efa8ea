import email
import email.policy
import gc
import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import hypothesis
import pytest
from django.core.signals import request_finished, request_started
from django.db import connection

from tests import migrated
from tests.shared_data import unavailable


def pytest_addoption(parser):
    parser.addoption("--luck", type=int, default=0, help="Draw other study seeds, tokens and pictures.")


def pytest_configure(config):
    cleanup = ExitStack()
    config.add_cleanup(cleanup.close)
    cleanup.enter_context(migrated.kept_for_this_run())
    # Neither chance nor a busy machine may decide a test.
    hypothesis.settings.register_profile(
        "steady", derandomize=True, deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
    )
    hypothesis.settings.load_profile("steady")


@pytest.fixture(autouse=True, scope="module")
def _frozen_heap():
    """What outlives a file is mostly libraries. Every large import collects garbage, and would visit them all."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _fixed_luck(request):
    from tests import chance

    with pytest.MonkeyPatch.context() as patches:
        chance.fix(patches, f"{request.config.option.luck}:{request.node.nodeid}")
        yield


@pytest.fixture(autouse=True)
def _own_file_store(request):
    if {"db", "transactional_db"} & set(request.fixturenames) or request.node.get_closest_marker("django_db"):
        request.getfixturevalue("settings").MEDIA_ROOT = request.getfixturevalue("tmp_path") / "files"


@pytest.fixture(scope="module")
def browser():
    from tests.browsing import chromium
    from tests.servers import find_lightest_chromium

    if not (program := find_lightest_chromium()):
        unavailable("Chromium is not installed")
    with chromium(program) as running:
        yield running


@pytest.fixture
def open_page(browser):
    """`open_page(base_url, **context_options)`. The test fails on a script error or a breach of the security policy."""
    from tests.browsing import new_page

    faults = []
    yield lambda base_url, **options: new_page(browser, base_url, faults, **options)
    for context in browser.contexts:
        context.close()
    assert not faults


@pytest.fixture
def page_for(live_server, transactional_db, browser, open_page, settings):
    """`page_for(user)`: a browser page, signed in to a server that shares the test's database."""
    from tests.factories import client_for

    running = set()

    def began(**details):
        running.add(threading.get_ident())

    def ended(**details):
        running.discard(threading.get_ident())

    request_started.connect(began)
    request_finished.connect(ended)

    def signed_in(user, **options):
        page = open_page(live_server.url, **options)
        if user is not None:
            session = client_for(user).cookies[settings.SESSION_COOKIE_NAME]
            page.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
        return page

    yield signed_in
    # The tables are emptied next, which would deadlock with a request that is still running.
    for context in browser.contexts:
        context.close()
    deadline = time.monotonic() + 10
    while running and time.monotonic() < deadline:
        time.sleep(0.02)
    request_started.disconnect(began)
    request_finished.disconnect(ended)


@pytest.fixture
def background_jobs(transactional_db):
    """Runs jobs in a thread as they fall due. For real workers, use `one_machine` or `production`."""
    from tests.factories import run_jobs

    stopped = threading.Event()

    def work():
        while not stopped.wait(0.1):
            run_jobs()
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    stopped.set()
    thread.join()


@pytest.fixture
def mail_server(settings):
    """A mail server on loopback, not yet started. It turns messages away while `busy`."""
    from aiosmtpd.controller import Controller

    from tests.servers import HOST, free_port

    box = SimpleNamespace(messages=[], busy=False)

    async def receive(server, session, envelope):
        if box.busy:
            return "451 Try again later"
        box.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    box.server = Controller(SimpleNamespace(handle_DATA=receive), hostname=HOST, port=free_port())
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.MAIL_CONFIGURED = HOST, box.server.port, True
    yield box
    box.server.stop()


@pytest.fixture(scope="module")
def one_machine():
    from tests.installation import OneMachine

    with OneMachine() as site:
        yield site


@pytest.fixture(scope="module")
def production():
    from tests.installation import Production

    if not Production.available():
        unavailable("PostgreSQL or Redis is not installed")
    with Production() as site:
        yield site
