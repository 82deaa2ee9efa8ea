import pytest

from annotations.accounts.models import AuditEvent
from annotations.consensus.services import decide
from annotations.errors import Conflict
from annotations.releases.services import request_release
from annotations.studies.imports import undoing
from annotations.studies.models import Assignment, PendingDetails, Reading, Stage
from annotations.studies.services import details, members, merging, readings, studies
from concordance.protocol import Protocol, Question
from tests.ability import scenes as ability
from tests.factories import (
    ALL_ABSENT,
    add_member,
    add_pictures,
    body,
    client_for,
    make_study,
    make_user,
    next_assignment,
    run_jobs,
    submit,
)
from tests.imports.support import S, answers, bring, image_names, known, rater_names, send, undo

pytestmark = pytest.mark.django_db

LABELS = "image,rater,PN,BCC\na,D1,1,1\na,D2,1,0\nb,D1,0,0\nb,D2,0,0\n"
GRADES = Protocol((Question("grade", kind="nominal", levels=("low", "high")),))


@pytest.fixture
def study():
    return make_study()


def results():
    run_jobs()
    found = client_for("manager").get(f"{S}agreement/").json()
    return found | {"revision": None, "fitted_revision": None, "computed_at": None}


def test_a_mistaken_import_is_undone_and_the_questions_can_be_edited_again(study):
    add_pictures(study, ["a"])
    before, manager = results(), client_for("manager")
    record = send("labels", LABELS).json()["import_id"]
    assert results() != before
    planned = manager.post(f"{S}imports/{record}/undo/", {"dry_run": True}).json()
    assert (planned["readings_removed"], planned["raters_removed"], planned["images_removed"]) == (4, ["D1", "D2"], 1)
    assert len(answers(study)) == 4

    assert manager.post(f"{S}imports/{record}/undo/").json() == planned
    assert manager.post(f"{S}imports/{record}/undo/").json() == planned
    study.refresh_from_db()
    assert results() == before
    assert (study.last_number, list(study.images.values_list("name", "taken"))) == (1, [("a", 0)])
    (listed,) = manager.get(f"{S}imports/").json()
    assert (listed["file_name"], listed["author"], listed["undone_by"]) == ("table.csv", "manager", "manager")
    assert listed["counts"]["added"] == 4
    trail = AuditEvent.objects.filter(detail__record=record).order_by("pk")
    assert [event.action for event in trail] == ["labels.imported", "import.undone"]

    protocol = study.protocol
    for each in (GRADES, protocol):
        studies.set_protocol(study=study, protocol=each, actor=None)
    assert send("labels", LABELS).json()["added"] == 4


def test_a_correction_returns_to_the_earlier_answer(study):
    first = bring(study, "labels", LABELS)
    before = answers(study)
    second = bring(study, "labels", "image,rater,PN,UL\na,D1,0,1\nc,D3,1,1\n", file_name="second.csv")
    with pytest.raises(Conflict, match=r"second\.csv"):
        undo(first)
    undone = undo(second)
    assert (undone.readings_restored, undone.readings_removed, answers(study)) == (1, 1, before)
    assert (image_names(study), rater_names(study), Reading.objects.count()) == ({"a", "b"}, {"D1", "D2"}, 4)


def test_what_a_rater_has_answered_here_since_is_left_alone(study):
    add_pictures(study, ["a", "b"])
    record = bring(study, "labels", LABELS)
    member = add_member(study, "D1")
    submit(member.assignments.get(image__name="a"), UL=1)
    theirs = list(Reading.objects.filter(assignment__member=member, assignment__image__name="a").values())
    undone = undo(record)
    assert (undone.readings_removed, undone.readings_kept, undone.raters_kept) == (3, 1, ["D1"])
    assert list(Reading.objects.values()) == theirs


def test_a_reading_that_was_on_its_way_still_arrives(study):
    add_pictures(study, ["a"])
    reserved = next_assignment(add_member(study, "ana"))
    undo(bring(study, "labels", "image,rater,PN\na,ana,1\n"))
    assert Assignment.objects.get().stage == Stage.LAPSED
    submit(reserved)
    assert (answers(study), study.images.get().taken) == ({("a", "ana", 0): ALL_ABSENT}, 1)


@pytest.mark.parametrize("own", [0, 1], ids=["as in the table", "different"])
def test_a_reading_that_arrived_just_after_the_import_counts_and_outlasts_its_undo(study, own):
    add_pictures(study, ["a"])
    reserved = next_assignment(add_member(study, "ana"))
    record = bring(study, "labels", f"image,rater,{','.join(ALL_ABSENT)}\na,ana{',0' * len(ALL_ABSENT)}\n")
    given = ALL_ABSENT | {"PN": own}
    readings.submit_reading(assignment=reserved, answers=given, submission_id="s1", corrects=0, seconds=7)
    assert answers(study) == {("a", "ana", 0): given}
    undo(record)
    assert answers(study) == {("a", "ana", 0): given}
    standing = Reading.objects.get(is_counted=True)
    assert (standing.imported, standing.stale, standing.submission_id) == (False, False, "s1")


def test_an_invited_rater_and_a_predicted_image_stay(study):
    record = bring(study, "labels", LABELS)
    members.invite(study=study, role="rater", actor=make_user("manager"), member=study.members.get(name="D2"))
    predicted = bring(study, "predictions", "image,BCC\na,0.9\n", name="model")
    undo(record)
    assert (image_names(study), rater_names(study), study.prediction_sets.get().images) == ({"a"}, {"D2"}, 1)
    assert undo(predicted).predictions_removed == ["model"]
    assert (image_names(study), study.prediction_sets.count()) == (set(), 0)


def test_a_release_stays_whole(study):
    record, manager = bring(study, "labels", LABELS), client_for("manager")
    request_release(study=study, actor=make_user("manager"), validation_percent=0, test_percent=0)
    with pytest.raises(Conflict, match="still running"):
        undo(record)
    run_jobs()
    before = [body(manager.get(f"{S}releases/{path}")) for path in ("1.zip", "1/key.csv")]
    undone = undo(record)
    assert (undone.images_kept, undone.raters_kept, answers(study)) == (2, ["D1", "D2"], {})
    studies.set_protocol(study=study, protocol=GRADES, actor=None)
    run_jobs()
    assert [body(manager.get(f"{S}releases/{path}")) for path in ("1.zip", "1/key.csv")] == before
    assert manager.get("/studies/bcc/publish/releases/1/").status_code == 200


def test_an_ability_fit_keeps_its_images_so_that_a_withdrawal_still_finds_it():
    study = ability.read_study()
    ability.finish(ability.start(study))
    for record in study.imports.order_by("-pk"):
        undo(record)
    assessment = study.assessments.get()
    assert set(assessment.image_ids) == set(study.images.values_list("pk", flat=True)) != set()
    studies.set_protocol(study=study, protocol=GRADES, actor=None)
    run_jobs()
    assert client_for("manager").get(f"{S}ability/{assessment.pk}/").status_code == 200
    assert client_for("manager").get(f"/studies/bcc/ability/{assessment.pk}/", follow=True).status_code == 200


def test_a_decision_must_be_taken_back_first(study):
    add_pictures(study, ["a"])
    record = bring(study, "labels", LABELS)
    decision = {"image": study.images.get(name="a"), "question": "BCC", "reason": "Seen", "actor": make_user("manager")}
    decide(**decision, answer=1)
    with pytest.raises(Conflict, match="adjudicator"):
        undo(record)
    decide(**decision, answer=None)
    assert undo(record).readings_removed == 4


@pytest.mark.parametrize(("move", "cause"), [("close", "Reopen"), ("unblind", "unblinded")])
def test_a_study_that_has_ended_keeps_its_labels_but_not_a_wrong_reference(study, move, cause):
    labels, biopsies = bring(study, "labels", LABELS), bring(study, "reference", "image,BCC\na,1\n")
    studies.MOVES[move](study=study, actor=None)
    refusal = client_for("manager").post(f"{S}imports/{labels.pk}/undo/")
    assert (refusal.status_code, cause in refusal.json()["detail"], len(answers(study))) == (409, True, 4)
    assert undo(biopsies).references_restored == 1


def test_an_undo_that_would_do_something_else_does_nothing(study):
    record = bring(study, "labels", LABELS)
    seen = undoing.plan_undo(record)
    add_pictures(study, ["a"])
    with pytest.raises(Conflict, match="what you saw"):
        undo(record, expected=seen.digest)
    assert len(answers(study)) == 4


def test_results_that_applied_when_their_picture_came_are_undone_too(study):
    bring(study, "reference", "image,BCC\nscans/A1,1\n")
    wrong = bring(study, "reference", "image,BCC\nscans/A1,0\nscans/b2,0\nnever,0\n")
    add_pictures(study, ["a1", "b2"])
    assert known(study, "reference") == {name: {"BCC": "0"} for name in ("a1", "b2", "never")}
    assert undo(wrong).references_restored == 3
    assert (known(study, "reference"), PendingDetails.objects.count()) == ({"a1": {"BCC": "1"}}, 0)


def test_waiting_rows_that_contradict_each_other_go_on_waiting(study):
    bring(study, "reference", "image,BCC\nx/one,1\n")
    bring(study, "reference", "image,BCC\ny/one,0\n")
    add_pictures(study, ["one"])
    assert set(known(study, "reference")) == {"x/one", "y/one"}


def test_a_result_that_a_person_has_confirmed_stays(study):
    add_pictures(study, ["a", "b"])
    record = bring(study, "reference", "image,BCC\na,1\nb,1\n")
    details.set_references(study=study, references={"a": {"BCC": "1"}}, actor=None)
    undone = undo(record)
    assert (undone.references_restored, undone.references_kept) == (1, 1)
    assert known(study, "reference") == {"a": {"BCC": "1"}}


def test_an_undo_follows_a_renamed_answer():
    study = make_study(protocol=GRADES, pictures=1)
    bring(study, "reference", "image,grade\nimage1,low\n")
    record = bring(study, "reference", "image,grade\nimage1,high\n")
    renamed = Protocol((Question("level", kind="nominal", levels=("mild", "severe")),))
    studies.set_protocol(study=study, protocol=renamed, actor=None, keys={"grade": "level"})
    undo(record)
    assert known(study, "reference") == {"image1": {"level": "mild"}}


@pytest.mark.parametrize("undone", [0, 1])
@pytest.mark.parametrize("second", [{"PN": 1}, {"UL": 0}], ids=["equal", "combined"])
def test_each_import_of_two_merged_raters_can_be_undone(study, undone, second):
    ((question, answer),) = second.items()
    records = [
        bring(study, "labels", "image,rater,PN\na,Ash,1\n"),
        bring(study, "labels", f"image,rater,{question}\na,Birch,{answer}\n"),
    ]
    merging.merge_raters(duplicate=study.members.get(name="Birch"), into=study.members.get(name="Ash"), actor=None)
    undo(records[undone])
    assert answers(study) == {("a", "Ash", 0): [second, {"PN": 1}][undone]}
    assert list(Reading.objects.values_list("revision", "stale")) == [(1, False)]
    undo(records[1 - undone])
    assert (answers(study), rater_names(study), image_names(study)) == ({}, set(), set())


def test_undoing_a_correction_keeps_what_a_merged_rater_added(study):
    bring(study, "labels", "image,rater,PN\na,Ash,1\n")
    correction = bring(study, "labels", "image,rater,PN\na,Ash,0\n")
    other = bring(study, "labels", "image,rater,UL\na,Birch,1\n")
    merging.merge_raters(duplicate=study.members.get(name="Birch"), into=study.members.get(name="Ash"), actor=None)
    undo(correction)
    assert answers(study) == {("a", "Ash", 0): {"PN": 1, "UL": 1}}
    bring(study, "labels", "image,rater,UL\na,Ash,1\n")
    with pytest.raises(Conflict, match="later import"):
        undo(other)
