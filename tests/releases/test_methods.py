from datetime import timedelta

import pytest
from django.db.models import F

from annotations.accounts.services import audit
from annotations.releases.methods import methods_of
from annotations.releases.models import Pseudonym
from annotations.releases.published_snapshot import take_published_snapshot
from annotations.studies.erasure.erasing import erase
from annotations.studies.models import Assignment, Reading
from annotations.studies.services import images, members, studies
from annotations.studies.services.revisions import locked
from frontend.publishing import grras
from tests import factories
from tests.factories import add_member, make_user, next_assignment, read_all, submit
from tests.releases.scenes import eventful_study

pytestmark = pytest.mark.django_db


def told(study, **options):
    return {
        section.title: section for section in methods_of(take_published_snapshot(study.pk, real_names=True), **options)
    }


def asked(section):
    return " ".join(section.to_add)


def test_nothing_is_claimed_for_imported_readings():
    sections = told(factories.reconstructed_study())
    assert (
        sections["Reading"].facts
        == "816 readings were imported from a table. Each analysed image was read by 4 raters."
    )
    assert sections["Blinding"].facts == (
        "The platform has no record of whether the imported readings were blind or independent."
    )
    assert "independently" in asked(sections["Blinding"])
    assert "experience of 4 raters" in asked(sections["Raters"])
    assert "Partial verification: 91 of 204" in sections["Statistics"].facts


def test_an_eventful_study_is_told_as_it_went():
    study = eventful_study(size=8, method="majority")
    Assignment.objects.filter(occasion=0).update(stage_at=F("stage_at") - timedelta(days=15))
    everything = " ".join(section.facts for section in told(study).values())
    for fact in (
        "Of 8 images in the study, 7 had a reading",
        "They came from 5 lesions and 3 patients.",
        "4 raters contributed 28 first readings",
        "a median of 7 years (range 7 to 31), among the 3 for whom it was recorded",
        "4 raters read from a training set of 1 image, and 4 completed it",
        "28 repeat readings of 7 images. They came back on the platform, not marked as repeats, after 15 days",
        "1 image was excluded. 1 rater was excluded.",
        "a tie went to the most experienced",
        "1 answer was decided by 1 adjudicator.",
        "weighted, linearly and quadratically",
        "some share a lesion or patient",
        "For Diagnosis, there are too few reference results to draw a conclusion",
        "first readings and 28 repeats",
    ):
        assert fact in everything


def test_a_reason_is_quoted_under_the_raters_pseudonym():
    published = take_published_snapshot(eventful_study(size=7).pk)
    (section,) = (section for section in methods_of(published, with_reasons=True) if section.title == "Exclusions")
    otto = published.rater_names[published.study.members.get(name="otto.dropped").pk]
    assert f"1 rater was excluded: “{otto} used a secret phone” (1)." in section.facts
    assert "flagged the image as unusable in 1 reading, which gave no vote. 1 reading was left out" in section.facts


def test_changes_of_design_during_reading_are_told_and_earlier_ones_are_not():
    study, manager = factories.make_study(pictures=3), make_user("manager")
    studies.update_study(study=study, actor=manager, mode="fixed", readings_per_image=1)
    read_all(add_member(study, "ann"))
    studies.update_study(study=study, actor=manager, readings_per_image=2, viewer_tools=False, method="majority")
    read_all(add_member(study, "bob"))
    studies.update_study(study=study, actor=manager, readings_per_image=9)
    sections = told(study)
    reading = sections["Reading"].facts
    assert "Each image was offered to 1 rater," in reading
    assert "the number of readings per image changed from 1 to 2." in reading
    assert "allowed for 3 of these readings, and switched off for 3." in reading
    assert reading.count("changed") == 2
    assert "when readings already existed" in sections["Ground truth"].facts


def test_a_managers_look_and_readings_after_unblinding_are_told():
    study, manager = factories.make_study(pictures=3), make_user("manager")
    both = add_member(study, "manager")
    first = next_assignment(both)
    submit(first)
    members.record_look(both)
    read_all(both)
    read_all(add_member(study, "ann"))
    studies.unblind_study(study=study, actor=manager)
    submit(first, PN=1)
    facts = told(study)["Blinding"].facts
    assert "manager opened results or other hidden data before making 2 of 3 readings" in facts
    assert "1 later submission was left out" in facts
    assert "ann" not in facts.split()


def test_a_model_is_not_claimed_where_the_majority_stood_in():
    study = factories.make_study()
    factories.import_labels(study, "image,rater,PN\na,ann,1\na,bob,0\n")
    facts = told(study)["Ground truth"].facts
    assert "inferred by majority vote" in facts
    assert "inferred by the Dawid" not in facts
    assert "nobody had a casting vote" in facts
    assert "1 tie was left without an answer" in facts


def test_raters_are_told_of_in_the_order_of_their_pseudonyms():
    study = factories.make_study(pictures=1)
    for name, number in (("ann", 2), ("bob", 1)):
        member = add_member(study, name)
        Pseudonym.objects.create(study=study, member=member, number=number)
        members.record_look(member)
        read_all(member)
    facts = " ".join(section.facts for section in methods_of(take_published_snapshot(study.pk)))
    assert facts.index("R1 opened") < facts.index("R2 opened")


def votes(*images):
    """Each string holds the raters' answers to PN on one image."""
    rows = (f"i{image},r{rater},{vote}\n" for image, cast in enumerate(images) for rater, vote in enumerate(cast))
    return "image,rater,PN\n" + "".join(rows)


def test_a_degenerate_fit_is_not_blamed_on_too_few_raters():
    study = factories.make_study(method="dawid-skene")
    factories.import_labels(study, votes(*["00000"] * 18, "00001", "01000"))
    facts = told(study)["Ground truth"].facts
    assert "inferred by majority vote. Dawid-Skene was chosen, but could not be used." in facts
    assert "needs two answers that each win the vote" in facts
    assert not any(claim in facts for claim in ("too few raters", "three raters", "The model", "did not converge"))


def test_auto_is_described_with_the_split_votes_that_it_settled():
    study = factories.make_study()
    factories.import_labels(study, votes(*["0000"] * 10, "1111", "0011", "0101"))
    facts = told(study)["Ground truth"].facts
    assert "inferred by Auto, which mixes the odds of the vote count" in facts
    assert "2 answers were chosen from a split vote" in facts


def test_a_flagged_reading_with_answers_is_in_no_count_of_readings():
    study = factories.make_study(pictures=2)
    read_all(add_member(study, "ann"))
    read_all(add_member(study, "bob"))
    Reading.objects.filter(assignment__member__name="bob").update(flag="blurred")
    sections = told(study)
    assert "1 rater contributed 2 first readings." in sections["Raters"].facts
    assert "2 readings were made" in sections["Reading"].facts
    assert "read by 1 rater, not counting readings that were left out" in sections["Reading"].facts
    assert "no answer" not in sections["Exclusions"].facts


def test_a_recalled_image_is_not_said_to_have_lost_its_consent():
    study = factories.make_study(pictures=3)
    first, second, _ = study.images.all()
    images.withdraw_images(study=study, images=[first], actor=None)
    with locked(study.pk) as fresh:
        erase(fresh, [second.pk], bar_pictures=False)
        audit(None, "images.recalled", study.subject, number=second.number)
    facts = told(study)["Exclusions"].facts
    assert "1 image was erased because consent was withdrawn. 1 image was erased because the clinic closed" in facts


def adaptive_study(raters=("ann", "bob", "cem")):
    study = factories.make_study(pictures=8, mode="adaptive", everyone_percent=25)
    for number in range(1, 9):
        study.images.filter(number=number).update(everyone_draw=number * 10, wanted=99 if number < 3 else 2)
    for name in raters:
        read_all(add_member(study, name), lambda image, name=name: {"PN": int(name == "ann")})
        factories.run_jobs()
    return study


@pytest.mark.parametrize(
    ("change", "left_out"),
    [({}, True), ({"everyone_percent": 15}, True), ({"everyone_percent": 60}, False), ({"mode": "fixed"}, False)],
)
def test_disputed_images_are_said_to_be_left_out_of_agreement_only_while_they_are(change, left_out):
    study = adaptive_study()
    studies.update_study(study=study, actor=make_user("manager"), **change)
    sections = told(study)
    assert "raters who read later were given mostly disputed images, and could tell so" in sections["Reading"].facts
    assert ("thus leaves out the images" in sections["Statistics"].facts) == left_out
    assert ("does not leave out the images" in sections["Statistics"].facts) != left_out
    assert (take_published_snapshot(study.pk).analysis.questions["PN"].fleiss_kappa.n <= 2) == left_out


def test_no_late_rater_is_claimed_where_there_was_none():
    assert "were given mostly" not in told(adaptive_study(["ann", "bob"]))["Reading"].facts
    study = factories.make_study("later", pictures=2)
    read_all(add_member(study, "ann"))
    studies.update_study(study=study, actor=make_user("manager"), mode="adaptive")
    assert "disputed" not in " ".join(section.facts for section in told(study).values())


def test_the_checklist_points_only_to_what_the_report_holds():
    study = factories.make_study()
    factories.import_labels(study, votes("1"))
    covered = {line.topic: line.covered for line in grras.checklist(take_published_snapshot(study.pk))}
    assert covered["Characteristics of raters and subjects"] == covered["Detailed results"] == ""
