"""What reaches the log when things go wrong."""

import io
import logging
import warnings

import pytest
from django.db import connection

from annotations.accounts.models import User
from annotations.jobs import services as jobs
from annotations.jobs.registry import Kind, kinds
from consensus_app.logs import PrivateFormatter
from tests.factories import client_for, make_user, run_jobs

PATIENT = "PATIENT-4711"


@pytest.fixture
def log():
    (console,) = [handler for handler in logging.root.handlers if isinstance(handler.formatter, PrivateFormatter)]
    usual = console.setStream(written := io.StringIO())
    yield written.getvalue
    console.setStream(usual)


def crash(*arguments, **named):
    try:
        int(PATIENT)
    except ValueError as error:
        raise KeyError(PATIENT) from error


def break_a_constraint(*arguments):
    User.objects.bulk_create([User(username=PATIENT), User(username=PATIENT)])


def query_badly(*arguments):
    connection.cursor().execute(f'SELECT * FROM "{PATIENT}"')


@pytest.mark.parametrize(
    ("fault", "kind"), [(crash, "KeyError"), (break_a_constraint, "IntegrityError"), (query_badly, "django.db.utils")]
)
def test_a_crashing_view_logs_its_route_and_place_and_no_value(transactional_db, log, monkeypatch, fault, kind):
    monkeypatch.setattr("annotations.studies.selectors.invitation_for", fault)
    client = client_for(make_user("ana"))
    client.raise_request_exception = False
    response = client.get("/join/a-secret-link/", {"search": PATIENT})
    assert response.status_code >= 500
    for said in ("GET join/<str:secret>/", f"in {fault.__name__}", kind):
        assert said in log()
    for secret in (PATIENT, "a-secret-link"):
        assert secret not in log() + response.text


def test_a_crashing_job_logs_no_value(db, log, monkeypatch):
    monkeypatch.setitem(kinds, "crash", Kind(crash, "long", 60, 1, 0, None))
    job = jobs.start("crash", params={"patient": PATIENT})
    run_jobs()
    job.refresh_from_db()
    assert "ValueError" in log()
    assert PATIENT not in log() + job.error


@pytest.mark.parametrize("server", ["waitress", "gunicorn.error", "celery.app.trace"])
def test_a_servers_own_report_is_cleaned_too(log, server):
    logging.getLogger(server).error("Error handling /clinic/?q=%s", PATIENT, exc_info=KeyError(PATIENT))
    assert "KeyError" in log()
    assert PATIENT not in log()


@pytest.mark.parametrize("text", ["/join/%s/", "/password/MQ/%s/", "Bearer dc_%s", "redis://:%s@redis:6379"])
def test_links_tokens_and_passwords_are_cut_from_any_message(log, text):
    logging.getLogger("library").warning(text, "s3cret" * 7)
    assert "library: " in log()
    assert "s3cret" not in log()


def test_a_librarys_warning_keeps_its_place_and_loses_its_text(log):
    logging.getLogger("py.warnings").warning(warnings.formatwarning(PATIENT, UserWarning, "dicom.py", 7))
    logging.getLogger("pydicom").warning(PATIENT)
    assert log().endswith("dicom.py:7: UserWarning\n")
