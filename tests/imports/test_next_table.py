"""What one import leaves behind must not make the next table say something else."""

import pytest

from annotations.errors import Conflict
from annotations.studies.models import Import
from annotations.studies.removal.deleting import delete_image
from annotations.studies.services.merging import merge_raters
from concordance.errors import InputError
from tests.factories import add_member, add_pictures, make_study
from tests.imports.support import answers, bring, preview, rater_names, undo

pytestmark = pytest.mark.django_db

HEADER = "image,rater,PN\n"


@pytest.fixture
def study():
    study = make_study()
    add_pictures(study, ["pic01", "pic02"])
    return study


def read_by(study, rater):
    return {image for image, name, _occasion in answers(study) if name == rater}


@pytest.mark.parametrize(
    ("written", "chosen", "next_time"),
    [
        ("scan one", {"images": {"scan one": "pic01"}}, "pic01"),
        ("1", {"images": {"1": "pic01"}}, "1"),
        ("pic02", {"images": {"pic02": "pic01"}}, "pic02"),
        ("pic02", {"images": {"pic02": ""}}, "pic02"),
        ("pic02", {"rows": {"2": False}}, "pic02"),
    ],
    ids=["a spelling", "a number", "another image's name", "an image left out", "a row left out"],
)
def test_only_a_lasting_match_of_an_image_is_remembered(study, written, chosen, next_time):
    bring(study, "labels", f"{HEADER}{written},Ash,1\nother,Ash,0\n", chosen)
    bring(study, "labels", f"{HEADER}{written},Birch,1\nother,Birch,0\n")
    assert read_by(study, "Birch") == {next_time, "other"}


def test_a_doubled_row_is_no_repeat_because_an_earlier_table_had_repeats(study):
    bring(study, "labels", f"{HEADER}pic01,Ash,1\npic01,Ash,0\n", {"repeats": True})
    with pytest.raises(InputError, match="pic02"):
        bring(study, "labels", f"{HEADER}pic02,Ash,1\npic02,Ash,0\n")


def test_a_merged_rater_does_not_come_back_with_the_next_table(study):
    table = f"{HEADER}pic01,Reader one,1\npic01,Birch,0\n"
    bring(study, "labels", table)
    merge_raters(duplicate=study.members.get(name="Reader one"), into=add_member(study, "rita"), actor=None)
    report = bring(study, "labels", f"{table}pic02,Reader one,0\n").report
    assert (report["added"], report["unchanged"], report["new_raters"]) == (1, 2, [])
    assert read_by(study, "rita") == {"pic01", "pic02"}
    assert "Reader one" not in rater_names(study)


def test_lower_vote_counts_are_not_mixed_with_the_earlier_ones(study):
    mapping, header = {"layout": "vote-counts"}, "image,BCC,nevus\n"
    first = bring(study, "labels", f"{header}pic01,1,4\npic02,3,2\n", mapping)
    assert preview(study, "labels", f"{header}pic01,4,1\npic02,3,3\n", mapping).plan.conflicts == []
    lower = f"{header}pic01,3,0\npic02,3,2\n"
    with pytest.raises(Conflict, match=r"more votes on pic01\."):
        bring(study, "labels", lower, mapping)
    undo(first)
    bring(study, "labels", lower, mapping)
    assert [given["BCC"] for (image, *_), given in answers(study).items() if image == "pic01"] == [1, 1, 1]


def test_a_replaced_answer_is_not_buried_among_filled_blanks(study):
    rows = [f"case{number:02},Ash" for number in range(60)]
    bring(study, "labels", HEADER + "".join(f"{row},1\n" for row in rows))
    second = "image,rater,PN,UL\n" + "".join(f"{row},{int(row != rows[-1])},1\n" for row in rows)
    plan = preview(study, "labels", second).plan.readings
    assert (plan.corrected, plan.completed) == (60, 59)
    assert [(each.image, each.before, each.after) for each in plan.examples] == [("case59", "Yes", "No")]


def test_no_record_names_an_image_that_was_deleted_or_undone(study):
    def records():
        return str(list(Import.objects.values())).lower()

    bring(study, "reference", "image,BCC\nscans/PIC01.jpg,1\n")
    labels = bring(study, "labels", f"{HEADER}typo77,Ash,1\n", {"images": {"typo77": "smith77"}})
    assert "pic01" in records()
    assert "smith77" in records()
    delete_image(image=study.images.get(name="pic01"), actor=None)
    undo(labels)
    assert "pic01" not in records()
    assert "smith77" not in records()
