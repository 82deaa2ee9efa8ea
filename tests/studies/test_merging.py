"""Two raters who are one person become one, and no reading is lost."""

import pytest

from annotations.errors import Conflict
from annotations.releases.pseudonyms import pseudonym_numbers
from annotations.releases.selectors import pseudonym_key
from annotations.releases.services import request_release
from annotations.studies import codewords
from annotations.studies.duplicate_raters import likely_duplicates
from annotations.studies.models import Assignment, Member, Reading, Stage
from annotations.studies.selectors import access_to, invitation_for
from annotations.studies.services import members, studies
from annotations.studies.services.merging import merge_raters
from tests import factories
from tests.factories import add_member, client_for, import_labels, make_study, next_assignment, run_jobs

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return make_study(pictures=3)


def label(study, *rows, columns="PN"):
    import_labels(study, f"image,rater,{columns}\n" + "\n".join(rows))


def merge(study, duplicate="Ash", into="Birch", **options):
    pair = {"duplicate": study.members.get(name=duplicate), "into": study.members.get(name=into)}
    return merge_raters(**pair, actor=None, **options)


def votes(study, question="PN"):
    """The answers that count, by rater, image and occasion."""
    protocol, found = study.protocol, {}
    for reading in Reading.objects.filter(is_counted=True, assignment__member__study=study):
        slot = reading.assignment
        codes = codewords.unpack(protocol, reading.packed)
        found[slot.member.name, slot.image.name, slot.occasion] = codes[protocol.index(question)]
    return found


def test_readings_move_and_equal_ones_become_one(study):
    label(study, "image1,Ash,1", "image2,Ash,0", "image2,Birch,0", "image3,Birch,1", "image1,Cedar,1")
    done = merge(study)
    assert (len(done.moved), done.agreeing) == (1, 1)
    assert votes(study) == {
        ("Birch", "image1", 0): 1,
        ("Birch", "image2", 0): 0,
        ("Birch", "image3", 0): 1,
        ("Cedar", "image1", 0): 1,
    }
    assert Reading.objects.count() == 5
    assert study.members.get(name="Birch").first_count == 3
    assert list(study.images.order_by("number").values_list("taken", flat=True)) == [2, 1, 1]
    run_jobs()
    assert sorted(type(study).objects.get().result.raters) == ["Birch", "Cedar"]


def test_differing_readings_are_refused_by_name_or_kept_as_repeats(study):
    label(study, "image1,Ash,1", "image2,Ash,1", "image1,Birch,0")
    before = votes(study)
    with pytest.raises(Conflict, match=r"differently on image1\."):
        merge(study)
    assert votes(study) == before
    merge(study, as_repeats=True)
    assert votes(study) == {("Birch", "image1", 0): 0, ("Birch", "image1", 1): 1, ("Birch", "image2", 0): 1}
    birch = study.members.get(name="Birch")
    assert (birch.first_count, birch.repeat_count) == (2, 1)


def test_a_differing_reading_goes_after_the_repeats_that_either_has(study):
    table = "image,rater,occasion,PN\nimage1,Ash,1,1\nimage1,Ash,2,0\nimage1,Birch,1,0\n"
    import_labels(study, table, with_repeats=True)
    merge(study, as_repeats=True)
    assert votes(study) == {("Birch", "image1", 0): 0, ("Birch", "image1", 1): 0, ("Birch", "image1", 2): 1}


def test_answers_to_different_questions_are_put_together(study):
    label(study, "image1,Ash,1")
    label(study, "image1,Birch,0", columns="UL")
    merge(study)
    assert (votes(study), votes(study, "UL")) == ({("Birch", "image1", 0): 1}, {("Birch", "image1", 0): 0})
    assert list(Reading.objects.order_by("revision").values_list("revision", flat=True)) == [1, 2, 3]


def test_a_rater_keeps_their_own_reading_and_can_still_correct_it(study):
    ana = add_member(study, "ana")
    assignment = next_assignment(ana)
    factories.submit(assignment, PN=1)
    label(study, f"{assignment.image.name},Ash,1")
    merge(study, into="ana")
    assert Reading.objects.get(is_current=True).imported is False
    assert factories.submit(assignment, PN=0).reading.revision == 3


def test_a_reading_on_its_way_still_arrives(study):
    ana = add_member(study, "ana")
    assignment = next_assignment(ana)
    label(study, f"{assignment.image.name},Ash,1")
    merge(study, into="ana")
    assert factories.submit(assignment, PN=0).applied
    assert len(factories.read_all(ana)) == 2
    assert (Member.objects.get(pk=ana.pk).first_count, Reading.objects.count()) == (3, 4)


def test_a_counted_reading_is_not_lost_behind_a_late_one(study):
    assignment = next_assignment(add_member(study, "ana"))
    label(study, f"{assignment.image.name},Ash,0")
    studies.unblind_study(study=study, actor=None)
    factories.submit(assignment)
    merge(study, into="ana")
    assert votes(study) == {("ana", assignment.image.name, 0): 0}


def test_blind_repeats_are_planned_once_for_the_rater_who_stays():
    study = make_study(pictures=2, repeat_percent=100)
    label(study, "image1,Ash,1", "image2,Ash,1", "image1,Birch,0")
    merge(study, as_repeats=True)
    repeats = Assignment.objects.filter(occasion=1).order_by("image__name")
    assert list(repeats.values_list("member__name", "stage")) == [("Birch", Stage.DONE), ("Birch", Stage.WAITING)]


@pytest.mark.parametrize(
    ("duplicate", "into", "cause"),
    [("ana", "ben", "both have logins"), ("ana", "Ash", "Merge Ash into them"), ("Ash", "Birch", "is excluded")],
)
def test_some_pairs_cannot_be_merged(study, duplicate, into, cause):
    label(study, "image1,Ash,1", "image2,Birch,1")
    members.exclude_rater(member=study.members.get(name="Birch"), reason="Rushed", actor=None)
    for name in ("ana", "ben"):
        add_member(study, name)
    with pytest.raises(Conflict, match=cause):
        merge(study, duplicate, into)


def test_an_invitation_and_experience_follow_the_person(study):
    label(study, "image1,Ash,1", "image2,Birch,1")
    ash = study.members.get(name="Ash")
    members.update_member(member=ash, actor=None, years=12)
    secret = members.invite(study=study, role="rater", actor=factories.make_user("manager"), member=ash)
    merge(study)
    invited = invitation_for(secret).member
    assert (invited.name, invited.years) == ("Birch", 12)


def test_a_released_pseudonym_is_never_given_to_another_rater(study):
    label(study, "image1,Ash,1", "image2,Birch,1")
    request_release(study=study, actor=None)
    run_jobs()
    merge(study)
    label(study, "image1,Cedar,1")
    request_release(study=study, actor=None)
    run_jobs()
    manager = factories.make_user("manager")
    assert pseudonym_key(access_to(manager, "bcc")) == [("R1", "Birch"), ("R2", "Birch"), ("R3", "Cedar")]
    assert len(pseudonym_numbers(study, [])) == 2
    assert study.releases.exclude(built_at=None).count() == 2


def test_the_api_tries_a_merge_and_then_makes_it(study):
    label(study, "image1,Ash,1", "image2,Ash,1", "image1,Birch,0")
    ash, birch = (study.members.get(name=name).pk for name in ("Ash", "Birch"))

    def post(**body):
        return client_for("manager").post(f"/api/v1/studies/bcc/members/{ash}/merge/", {"into": birch, **body}, "json")

    report = {"moved": 1, "agreeing": 0, "differing": ["image1"]}
    assert post(dry_run=True).json() == report
    assert [post(**body).status_code for body in ({}, {"into": ash}, {"into": 99999})] == [409, 400, 400]
    assert post(as_repeats=True).json() == report
    assert post().status_code == 404


def test_names_that_look_alike_are_pointed_out(study):
    add_member(study, "rita")
    names = ["Dr. Rita", "Ash Birch", "birch, ash", "José", "jose (2)", "D1", "D2", "D 12", "1-12", "11-2", "Ritu"]
    Member.objects.bulk_create(Member(study=study, name=name) for name in names)
    pairs = likely_duplicates(study.members.select_related("user"))
    assert [(one.name, other.name) for one, other in pairs] == [
        ("Dr. Rita", "rita"),
        ("birch, ash", "Ash Birch"),
        ("jose (2)", "José"),
    ]
