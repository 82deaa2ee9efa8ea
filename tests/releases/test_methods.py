from datetime import timedelta

import pytest
from django.db.models import F

from annotations.releases.edition import take_edition
from annotations.releases.methods import methods_of
from annotations.releases.models import Pseudonym
from annotations.studies.models import Assignment
from annotations.studies.services import members, studies
from tests import factories
from tests.factories import add_member, make_user, next_assignment, read_all, submit
from tests.releases.scenes import eventful_study

pytestmark = pytest.mark.django_db


def told(study, **options):
    return {section.title: section for section in methods_of(take_edition(study.pk, real_names=True), **options)}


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
    ):
        assert fact in everything


def test_a_reason_is_quoted_under_the_raters_pseudonym():
    edition = take_edition(eventful_study(size=7).pk)
    (section,) = (section for section in methods_of(edition, with_reasons=True) if section.title == "Exclusions")
    otto = edition.rater_names[edition.study.members.get(name="otto.dropped").pk]
    assert f"1 rater was excluded: “{otto} used a secret phone” (1)." in section.facts
    assert "flagged the image as unusable in 1 reading. 2 readings were left out" in section.facts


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
    facts = " ".join(section.facts for section in methods_of(take_edition(study.pk)))
    assert facts.index("R1 opened") < facts.index("R2 opened")
