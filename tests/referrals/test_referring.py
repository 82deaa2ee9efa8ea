import io
import uuid
from functools import partial

import pytest
from PIL import Image

from annotations.accounts.models import AuditEvent
from annotations.accounts.services import issue_token
from annotations.errors import Conflict
from annotations.referrals.models import Referral
from annotations.referrals.services.referring import MAX_PHOTOS
from tests.factories import ALL_ABSENT, at_once, body, client_for, picture, upload
from tests.referrals.support import answered, photo, refer, referrer, reviewer, seen_by

pytestmark = pytest.mark.django_db
URL = "/api/v1/referrals/"


def post(**given):
    usual = {"patient": "P-1", "site": "Nose", "history": "Bleeds.", "priority": "soon"}
    data = {**usual, "files": [upload("a.png", picture())], **given}
    return client_for(referrer()).post(URL, data, format="multipart")


def test_a_script_refers_and_another_answers_with_tokens():
    sender, answerer = client_for(None), client_for(None)
    sender.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(user=referrer(), name='a')}")
    answerer.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(user=reviewer(), name='b')}")
    data = {"patient": "P-1", "site": "Nose", "history": "Bleeds.", "priority": "urgent"}
    number = sender.post(URL, {**data, "files": upload("a.png", picture())}, format="multipart").json()["id"]
    assert [case["id"] for case in answerer.get(URL).json()["results"]] == [number]
    opinion = {"answers": {**ALL_ABSENT, "AT": 1, "UL": None, "BCC": 1}, "outcome": "biopsy", "advice": "Excise."}
    assert answerer.post(f"{URL}{number}/opinions/", opinion).status_code == 201
    case = sender.get(f"{URL}{number}/").json()
    assert case.items() >= {**data, "state": "answered", "consent": False}.items()
    assert case["opinions"][0].items() >= opinion.items()
    assert [shown["kind"] for shown in case["photos"]] == ["unspecified"]
    assert Image.open(io.BytesIO(body(sender.get(case["photos"][0]["url"])))).size == (48, 36)
    assert answerer.get(URL).json()["results"] == []
    assert [case["id"] for case in sender.get(URL).json()["results"]] == [number]


def test_a_bad_photo_is_rejected_by_name_and_the_rest_is_sent():
    response = post(files=[upload("empty.jpg", b""), upload("a.png", picture())], kinds=["overview", "Close up"])
    assert [rejection["name"] for rejection in response.json()["rejected"]] == ["empty.jpg"]
    assert Referral.objects.get().photos.get().kind == "close-up"


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"files": [upload("notes.jpg", "text")]}, "notes.jpg"),
        ({"files": []}, "photo"),
        ({"files": [upload("a.png", b"")] * (MAX_PHOTOS + 1)}, "at most 40"),
        ({"kinds": ["overview", "dermoscopic"]}, "2 kinds"),
        ({"priority": "whenever"}, "routine, soon, urgent"),
        ({"patient": " "}, "patient"),
        ({"patient": "x" * 101}, "pseudonym"),
        ({"history": "a\0b"}, "history"),
        ({"history": "x" * 10_001}, "too long"),
        ({"age": 10**30}, "Age"),
    ],
)
def test_a_refusal_names_its_cause_and_stores_nothing(given, named):
    response = post(**given)
    assert response.status_code == 400
    assert named in response.content.decode()
    assert not Referral.objects.exists()


def test_a_photo_comes_back_upright_without_its_position_or_name():
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112], exif[0x8825] = 6, {1: "N", 2: (37.0, 23.0, 0.0)}
    Image.new("RGB", (64, 32), "tan").save(file, "JPEG", exif=exif)
    number = post(files=[upload("Surname.jpg", file.getvalue())]).json()["id"]
    client = client_for(reviewer())
    case = client.get(f"{URL}{number}/")
    response = client.get(case.json()["photos"][0]["url"])
    served = Image.open(io.BytesIO(body(response)))
    assert (served.size, dict(served.getexif())) == ((32, 64), {})
    assert "Surname" not in case.content.decode() + str(response.headers)


def test_a_referrer_never_learns_of_anothers_cases():
    theirs = refer("other", patient="P-1", history="A secret.")
    first, second = refer(patient="p-1 "), refer(patient="P-1")
    client = client_for(referrer())
    assert {case["id"] for case in client.get(URL).json()["results"]} == {first.pk, second.pk}
    for search in ("secret", f"#{theirs.pk}"):
        assert client.get(URL, {"search": search}).json()["count"] == 0
    assert client.get(f"{URL}{first.pk}/photos/{theirs.photos.get().pk}/").status_code == 404
    assert seen_by("referrer", second).earlier == seen_by(reviewer().username, second).earlier == [first]


@pytest.mark.django_db(transaction=True)
def test_the_same_submission_twice_at_once_is_one_referral():
    referrer()
    same = {"submission": uuid.uuid4(), "photos": [photo(content=picture())]}
    first, second = at_once(lambda: refer(**same), lambda: refer(**same))
    assert first == second == Referral.objects.get()


def test_another_patient_on_a_form_that_was_sent_is_not_taken_for_a_repeat():
    submission = uuid.uuid4()
    post(submission=submission)
    assert post(submission=submission, patient="P-2").status_code == 409


@pytest.mark.parametrize(
    ("priority", "consent", "kind", "named"),
    [
        ("urgent", True, "overview", "priority"),
        ("soon", False, "overview", "consent"),
        ("soon", True, "close-up", "photos"),
    ],
)
def test_a_change_to_a_form_that_was_sent_is_refused_by_name(priority, consent, kind, named):
    send = partial(refer, submission=uuid.uuid4())
    first = send(priority="soon", consent=True, photos=[photo("overview", picture(1))])
    with pytest.raises(Conflict, match=f"case {first.pk}, .* not saved: {named}"):
        send(priority=priority, consent=consent, photos=[photo(kind, picture(1))])


def test_every_view_is_audited_without_patient_details():
    referral = answered(patient="Unmistakable")
    client, number = client_for(referrer()), referral.pk
    picture_url = f"{URL}{number}/photos/{referral.photos.get().pk}/"
    pages = [f"/clinic/cases/{number}/", f"/clinic/cases/{number}/reply/", "/clinic/"]
    for url in (URL, f"{URL}{number}/", picture_url, picture_url + "thumbnail/", *pages):
        before = AuditEvent.objects.count()
        body(client.get(url))
        event = AuditEvent.objects.order_by("pk")[before:].get()
        assert event.actor == referrer()
        assert event.subject == referral.subject or event.detail["cases"] == [number]
    assert "Unmistakable" not in str(list(AuditEvent.objects.values()))
