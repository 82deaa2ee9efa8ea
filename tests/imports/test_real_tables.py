"""Tables as people send them, through the API and the page into a study."""

import json

import pytest

from annotations.studies.models import Import
from annotations.studies.services import uploads
from tests.factories import add_member, add_pictures, client_for, make_study, run_jobs
from tests.imports.previewing import drop, press, questions, shown
from tests.imports.support import S, answers, bring, image_names, known, preview, rater_names, send, undo
from tests.shared_data import shared

pytestmark = pytest.mark.django_db

CODED = "image,rater,BCC\npic01,Ash,-1\npic02,Ash,1\n"
NO_ANSWER = {"values": {"BCC": {"-1": ""}}}


@pytest.fixture
def study():
    study = make_study()
    add_pictures(study, [f"pic{number:02}" for number in range(1, 11)])
    return study


def sample(name):
    return shared(f"tables/{name}").read_bytes()


def diagnosis():
    run_jobs()
    return client_for("manager").get(f"{S}agreement/").json()["questions"]["BCC"]


def test_a_word_for_no_result_leaves_the_earlier_biopsy(study):
    bring(study, "reference", sample("ref.csv"))
    before = known(study, "reference")
    bring(study, "reference", sample("ref_no_result.csv"))
    assert known(study, "reference") == before


@pytest.mark.parametrize("purpose", ["reference", "predictions"])
@pytest.mark.parametrize("word", ["BBC", "#REF!"])
def test_an_unknown_diagnosis_is_asked_about_and_the_answer_settles_it(study, purpose, word):
    table = f"image,diagnosis\npic01,{word}\npic02,nevus\n"
    refusal = send(purpose, table)
    (question,) = refusal.json()["questions"]
    assert (refusal.status_code, question["setting"], Import.objects.count()) == (400, ["values", "BCC", word], 0)
    assert "1" in [choice["value"] for choice in question["choices"]]
    assert send(purpose, table, mapping=json.dumps({"values": {"BCC": {word: "1"}}})).json()["import_id"]


def test_a_jobs_result_holds_the_questions(study, monkeypatch):
    monkeypatch.setattr(uploads, "LARGEST_TABLE_IN_REQUEST", 5)
    address = send("labels", CODED).json()["url"]
    run_jobs()
    job = client_for("manager").get(address).json()
    assert (job["state"], job["result"]["questions"][0]["setting"]) == ("failed", ["values", "BCC", "-1"])


def test_the_answer_is_remembered_until_its_import_is_undone(study):
    first = bring(study, "labels", CODED, NO_ANSWER)
    later = CODED.replace("Ash", "Birch")
    assert send("labels", later, dry_run=True).json()["remembered"] == first.pk
    assert not questions(drop(later))
    assert questions(press(drop(later), "afresh"))
    undo(first)
    assert send("labels", later).status_code == 400


def test_a_derived_column_gets_no_vote(study):
    bring(study, "labels", sample("consensus_column.csv"), {"columns": {"majority": "ignored"}}, question="BCC")
    assert diagnosis()["fleiss_kappa"]["value"] == pytest.approx(0.598, abs=1e-3)
    assert (
        "majority" not in preview(study, "labels", "image,A,B,majority\npic01,1,1,1\n", question="BCC").proposal.raters
    )


def test_names_meet_the_studys_members_and_pictures(study):
    add_member(study, "rita")
    add_pictures(study, ["ISIC_0024337"])
    before = image_names(study)
    bring(study, "labels", "image,rater,PN\nisic_0024337,Rita,1\nimages/pic01.jpg,Rita,0\n")
    assert (set(answers(study)), image_names(study)) == ({("ISIC_0024337", "rita", 0), ("pic01", "rita", 0)}, before)
    assert rater_names(study) == {"rita"}


def test_the_encoding_and_the_names_are_shown_and_can_be_corrected(study):
    page = drop("image,rater,PN\npic01,Иванова,1\npic02,Иванова,0\npic01,Кузнецов,1\n".encode("cp1251"))
    assert ("Detected: Windows-1251" in shown(page), "Иванова" in shown(page)) == (True, True)
    assert "Иванова" not in shown(press(page, "update", {"Text encoding": "Windows-1252"}))


@pytest.mark.parametrize("name", ["ref_diagnosis_levels.csv", "ref_img_id.csv", "ref_one_hot.csv"])
def test_the_layouts_of_public_data_sets_give_their_biopsies(study, name):
    bring(study, "reference", sample(name))
    found = known(study, "reference")
    assert (len(found), found["pic01"], found["pic05"]) == (10, {"BCC": "1"}, {"BCC": "0"})


@pytest.mark.parametrize(
    "table", ["image,MEL,NV,BCC\npic01,0.1,0.2,0.7\npic02,0.1,0.8,0.1\n", "image,BCC\npic01,70%\npic02,10%\n"]
)
def test_predictions_may_be_a_probability_per_class_or_percentages(study, table):
    assert send("predictions", table).json()["images"] == 2


def test_other_columns_are_private_fields_until_their_import_is_undone(study):
    record = bring(study, "metadata", "image,age,skin_tone\npic01,40-49,IV\n")
    image = client_for("manager").get(f"{S}images/").json()["results"][0]
    assert (image["private_fields"]["skin_tone"], "40-49" in image["private_fields"].values()) == ("IV", True)
    undo(record)
    assert known(study, "metadata") == {}


def test_true_answers_among_labels_become_the_reference(study):
    table = "image,rater,BCC,truth\npic01,Ash,0,1\nnew,Ash,0,0\n"
    record = bring(study, "labels", table, {"columns": {"truth": "truth"}})
    assert (known(study, "reference"), record.counts["references"]) == ({"pic01": {"BCC": "1"}, "new": {"BCC": "0"}}, 2)
    undo(record)
    assert (known(study, "reference"), answers(study), "new" in image_names(study)) == ({}, {}, False)


@pytest.mark.parametrize("purpose", ["labels", "reference", "metadata", "predictions"])
def test_every_sample_is_previewed_without_a_word_of_flags(study, purpose):
    for path in sorted(shared("tables").iterdir()):
        page = press(drop(path.read_bytes(), path.name), "update", purpose=purpose)
        assert shown(page, "//*[@id='plan' or @id='questions' or @role='alert']"), path.name
        assert [word for word in (" --", "(--", "in the mapping") if word in shown(page)] == [], path.name
