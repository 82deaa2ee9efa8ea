"""The preview says what a manager would otherwise find out too late."""

import pytest

from tests.factories import add_pictures, make_study
from tests.imports.previewing import controls, drop, press, shown, text_of

pytestmark = pytest.mark.django_db

PLAN = "//*[@id='plan']"


@pytest.fixture(autouse=True)
def study():
    study = make_study()
    add_pictures(study, ["a", "b"])
    return study


def test_a_table_of_details_and_biopsies_points_to_the_part_that_is_not_imported_yet():
    table = "img_id,patient_id,diagnostic\na,P1,BCC\nb,P2,NEV\n"
    page = drop(table)
    assert "seems to hold diagnoses too" in shown(page)
    page = press(page, "update", purpose="reference")
    assert "seems to hold details too" in shown(page)
    press(page, "import")
    assert "seems to hold" not in shown(drop(table))
    assert "seems to hold" not in shown(drop("image,BCC\na,1\n", "biopsies.csv"))


def test_rows_without_a_result_are_named():
    plan = shown(drop("image,diagnosis\na,BCC\nb,awaiting histology\n"), PLAN)
    assert "Images for which the table gives no result: 1 (b)" in plan
    assert "already have" not in plan


def test_a_rater_who_is_left_out_by_a_remembered_choice_is_named_in_the_plan():
    page = drop("image,rater,PN\na,Ash,1\na,Trial,0\n")
    press(press(page, "update", {"“Trial” is read as": "Leave them out"}), "import")
    assert "Raters left out: 1 (Trial)" in shown(drop("image,rater,PN\nb,Ash,1\nb,Trial,0\n"), PLAN)


def test_a_column_shows_the_question_that_its_word_stands_for():
    page = drop("image,Ash_mesh,Ash_ulcer,Birch_mesh,Birch_ulcer\na,1,0,1,0\nb,0,1,0,1\n")
    page = press(page, "update", {'"mesh"': "Pigment network"})
    (selected,) = controls(page)["Question: Ash_mesh"].xpath("option[@selected]")
    assert text_of(selected) == "Pigment network"
