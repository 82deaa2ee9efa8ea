import pytest
from django.db import IntegrityError, transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations.errors import Conflict
from annotations.studies import codewords
from annotations.studies.models import Reading
from annotations.studies.services import members, studies
from annotations.studies.services.assignments import next_assignments
from annotations.studies.snapshot import take_snapshot
from concordance.protocol import Protocol, Question
from tests.factories import (
    ALL_ABSENT,
    add_member,
    at_once,
    client_for,
    import_labels,
    make_study,
    make_user,
    next_assignment,
    read_all,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return make_study(pictures=3)


@pytest.fixture
def url(study):
    return f"/api/v1/assignments/{next_assignment(add_member(study, 'ana')).pk}/reading/"


def put(url, who="ana", **body):
    return client_for(who).put(url, {**body, "answers": {**ALL_ABSENT, **body.get("answers", {})}})


def counted(study):
    return take_snapshot(study.pk).labels.answers.tolist()


def test_a_reading_is_a_codeword_in_which_absent_and_cannot_assess_differ(url):
    response = put(url, answers={"UL": 1, "BO": True, "ML": None, "AT": "present", "BCC": 1})
    assert response.json()["codeword"] == "0110?01"
    assert response.json()["answers"] == {"PN": 0, "UL": 1, "BO": 1, "MG": 0, "ML": None, "SW": 0, "AT": 1, "BCC": 1}


@pytest.mark.parametrize(
    ("answers", "named"),
    [
        ({**ALL_ABSENT, "SW": 2}, "SW"),
        ({**ALL_ABSENT, "SW": 0.5}, "SW"),
        ({**ALL_ABSENT, "SW": [1]}, "SW"),
        ({**ALL_ABSENT, "SW": ""}, "SW"),
        ({**ALL_ABSENT, "XX": 1}, "XX"),
        ({key: 0 for key in ALL_ABSENT if key != "BCC"}, "BCC"),
    ],
)
def test_a_wrong_or_missing_answer_is_refused_by_name(url, answers, named):
    response = client_for("ana").put(url, {"answers": answers})
    assert response.status_code == 400
    assert named in response.content.decode()
    assert not Reading.objects.exists()


def test_a_flagged_image_needs_no_answers(study, url):
    assert client_for("ana").put(url, {"answers": {}, "flag": "Out of focus"}).status_code == 200
    assert (Reading.objects.get().flag, counted(study)) == ("Out of focus", [])


def test_two_identical_submissions_at_once_are_one_reading(transactional_db, url):
    clients = [client_for("ana") for _ in range(4)]
    responses = at_once(*(lambda client=client: client.put(url, {"answers": ALL_ABSENT}) for client in clients))
    assert [response.status_code for response in responses] == [200] * 4
    assert Reading.objects.count() == 1
    assert clients[0].get("/api/v1/studies/bcc/next/").json()["done"] == 1


def test_a_correction_is_a_new_revision_and_raises_the_studys(study, url):
    put(url)
    before = take_snapshot(study.pk).study.revision
    put(url, answers={"PN": 1})
    assert list(Reading.objects.order_by("revision").values_list("present", "is_current")) == [(0, False), (1, True)]
    assert take_snapshot(study.pk).study.revision == before + 1


def test_a_late_replay_never_undoes_a_correction(study, url):
    put(url, submission_id="first", corrects=0)
    put(url, submission_id="second", corrects=1, answers={"PN": 1})
    assert put(url, submission_id="first", corrects=0).json()["answers"]["PN"] == 1
    assert put(url, corrects=0).json()["applied"] is False
    assert Reading.objects.count() == 2
    assert counted(study)[0][0] == 1


def test_a_reading_overtaken_by_its_correction_is_kept_without_effect(study, url):
    put(url, submission_id="second", corrects=1, answers={"PN": 1})
    assert put(url, submission_id="first", corrects=0).json()["applied"] is False
    assert Reading.objects.count() == 2
    assert counted(study)[0][0] == 1


def test_the_database_allows_one_current_reading(url):
    put(url)
    with pytest.raises(IntegrityError), transaction.atomic():
        Reading.objects.create(assignment=Reading.objects.get().assignment, revision=2, is_counted=False)


def test_another_raters_reading_is_neither_reached_nor_listed(study, url):
    put(url)
    add_member(study, "ben")
    ben = client_for("ben")
    assert ben.get(url).status_code == put(url, "ben").status_code == 404
    assert ben.get("/api/v1/studies/bcc/history/").json()["results"] == []


def test_nothing_that_a_rater_is_sent_names_the_file(study, url):
    ana = client_for("ana")
    listing = ana.get("/api/v1/studies/bcc/next/")
    picture = ana.get(listing.json()["assignments"][0]["image_url"], HTTP_ACCEPT="image/*")
    assert picture["Content-Type"] == "image/png"
    sent = listing.content.decode() + str(picture.headers) + put(url).content.decode()
    assert not any(name in sent for name in study.images.values_list("name", flat=True))


def test_statistics_use_the_last_blind_revision(study, url):
    put(url, answers={"UL": 1})
    studies.unblind_study(study=study, actor=make_user("manager"))
    assert put(url, answers={"PN": 1}).json()["blind"] is False
    assert counted(study) == [[0, 1, 0, 0, 0, 0, 0, 0]]
    assert Reading.objects.get(is_current=True).present == 1


def test_a_reading_that_reaches_a_closed_study_is_kept_and_counts_on_reopening(study, url):
    manager = make_user("manager")
    put(url, answers={"UL": 1})
    studies.close_study(study=study, actor=manager)
    assert client_for("ana").get("/api/v1/studies/bcc/next/").json()["assignments"] == []
    put(url, answers={"BO": 1})
    assert put(url, answers={"PN": 1}).json()["counted"] is False
    assert counted(study) == [[0, 1, 0, 0, 0, 0, 0, 0]]
    studies.reopen_study(study=study, actor=manager)
    assert counted(study) == [[1, 0, 0, 0, 0, 0, 0, 0]]


def test_a_managers_readings_after_a_look_count_but_are_not_blind_and_imported_ones_are_unknown(study):
    member = add_member(study, "manager")
    urls = [f"/api/v1/assignments/{a.pk}/reading/" for a in next_assignments(member=member, count=3).assignments]
    receipts = [put(urls[0], "manager").json()]
    members.record_look(member)
    receipts.append(put(urls[1], "manager").json())
    assert [(receipt["blind"], receipt["counted"]) for receipt in receipts] == [(True, True), (False, True)]
    import_labels(study, "image,rater,BCC\nimage1,D1,1\n")
    assert Reading.objects.get(imported=True).blind is None
    studies.close_study(study=study, actor=member.user)
    put(urls[2], "manager")
    assert len(counted(study)) == 3
    studies.reopen_study(study=study, actor=member.user)
    assert len(counted(study)) == 4


def test_a_correction_keeps_the_readings_seconds_and_has_its_own(url):
    put(url, seconds=20)
    put(url, seconds=2, answers={"PN": 1})
    put(url, seconds=3, answers={"UL": 1})
    times = Reading.objects.order_by("revision").values_list("seconds", "correction_seconds")
    assert list(times) == [(20, None), (20, 2), (20, 3)]


def test_questions_freeze_once_readings_exist(study):
    manager, other = make_user("manager"), Protocol((Question("A", criterion=True),))
    read_all(add_member(study, "ana"))
    with pytest.raises(Conflict, match="frozen"):
        studies.set_protocol(study=study, protocol=other, actor=manager)


WIDEST = Protocol(
    (
        Question("grade", "ordinal", ("low", "high")),
        *(Question(f"C{n}", criterion=True) for n in range(63)),
        Question("dx"),
    )
)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(-2, 1), min_size=65, max_size=65))
def test_any_answers_survive_packing(codes):
    packed = codewords.pack(WIDEST, codes)
    assert max(packed[:3]) < 2**63
    assert codewords.unpack(WIDEST, packed) == codes
    assert codewords.parse_answers(WIDEST, codewords.answer_mapping(WIDEST, codes), complete=False) == codes


def test_sixty_three_criteria_fit_the_database():
    study = make_study("wide", protocol=WIDEST, pictures=1)
    assignment = next_assignment(add_member(study, "ana"))
    answers = {**dict.fromkeys(WIDEST.keys, 1), "grade": "high"}
    assert (
        client_for("ana").put(f"/api/v1/assignments/{assignment.pk}/reading/", {"answers": answers}).status_code == 200
    )
    assert counted(study) == [[1] * 65]
