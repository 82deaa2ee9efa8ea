import csv
import io
from datetime import UTC, datetime

import pytest

from annotations.accounts import trail
from annotations.accounts.models import AuditEvent
from tests.factories import body, client_for, make_user


@pytest.fixture
def admin(db):
    ana, client = make_user("ana"), client_for(make_user("admin", admin=True))
    AuditEvent.objects.all().delete()
    for day, actor, action, subject, detail in [
        (1, ana, "study.created", "study:bcc", {}),
        (2, ana, "image.excluded", "study:bcc", {"reason": "Imagen movida, lesión <b>fuera</b>"}),
        (3, None, "user.created", "=cmd()", {"items": 3}),
    ]:
        at = datetime(2026, 3, day, 23, 59, tzinfo=UTC)
        AuditEvent.objects.create(at=at, actor=actor, action=action, subject=subject, detail=detail)
    return client


def exported(client, **search):
    response = client.get("/audit/export.csv", search)
    assert response.streaming
    return list(csv.DictReader(io.StringIO(body(response).decode())))


@pytest.mark.parametrize(
    ("search", "days"),
    [
        ({"person": "ANA"}, [2, 1]),
        ({"person": "nobody"}, []),
        ({"action": "user.created"}, [3]),
        ({"subject": "study:bcc", "since": "2026-03-02"}, [2]),
        ({"until": "2026-03-02"}, [2, 1]),
        ({"text": "lesión"}, [2]),
        ({"text": "CREATED"}, [3, 1]),
        ({"text": "%"}, []),
    ],
)
def test_the_page_and_the_export_find_the_same_events(admin, search, days):
    assert [event.at.day for event in admin.get("/audit/", search).context["events"]] == days
    assert [int(row["time"][8:10]) for row in exported(admin, **search)] == days


def test_text_stays_text_and_the_export_is_itself_audited(admin):
    assert "&lt;b&gt;fuera" in admin.get("/audit/").text
    own, formula, *_ = exported(admin)
    assert (own["person"], own["action"], formula["subject"]) == ("admin", "audit.exported", "'=cmd()")


@pytest.mark.parametrize("text", ["", "wanted"])
def test_events_of_one_moment_are_each_found_once_across_pages(admin, monkeypatch, text):
    monkeypatch.setattr(trail, "EXPORT_BATCH", 3)
    monkeypatch.setattr(trail, "MOST_SCANNED", 7)
    at, wanted = datetime(2026, 4, 1, tzinfo=UTC), {0, 1, 2, 3, 4, 5, 6, 22, 23, 39}
    AuditEvent.objects.bulk_create(
        AuditEvent(at=at, action="bulk", subject=str(n), detail={"note": "wanted" * (n in wanted)}) for n in range(40)
    )
    found = [int(row["subject"]) for row in exported(admin, action="bulk", text=text)]
    assert found == sorted(wanted if text else range(40), reverse=True)


def test_the_export_does_not_depend_on_the_order_in_which_the_database_keeps_keys(admin):
    AuditEvent.objects.create(action="ordered", detail={"z": {"y": 1, "xx": 2}, "aa": 3})
    assert [row["detail"] for row in exported(admin, action="ordered")] == ['{"aa": 3, "z": {"xx": 2, "y": 1}}']
