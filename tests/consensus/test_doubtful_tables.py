"""The commands on tables as people make them: each gives the right figure, or a question and the flag for it."""

import json
import re
import shlex

import pytest

from concordance.errors import InputError
from tests.commands import printed_by
from tests.shared_data import shared
from tests.tables import table, workbook


def analysis(*arguments):
    return json.loads(printed_by("analyze", *arguments, "--json"))


def kappas(*arguments):
    return {key: round(each["fleiss_kappa"]["value"], 3) for key, each in analysis(*arguments)["questions"].items()}


def sample(name):
    return shared(f"tables/{name}")


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("clean.csv", {"BCC": 0.598}),
        ("consensus_column.csv", {"label": 0.598}),
        ("missing_code.csv", {"BCC": 0.598}),
        ("question_text_row.csv", {"dx": 0.598}),
        ("crowd_batch.csv", {"label": 0.598}),
        ("rater_by_question.csv", {"network": 1, "ulcer": 1}),
        ("sheet_per_rater.xlsx", {"network": 1, "ulcer": 1}),
        ("two_header_rows.xlsx", {"network": 1, "ulcer": 1}),
        ("multi_select.csv", {"network": 1, "ulcer": 1, "vessels": 1}),
        ("vote_counts.csv", {"label": 0.7}),
    ],
)
def test_each_sample_gives_its_kappa(name, expected):
    assert kappas(sample(name)) == expected


def test_a_label_studio_export_is_read_without_its_bookkeeping():
    assert list(kappas(sample("tool_export_210.csv"))) == ["choice"]


def accuracy(labels, reference, *flags):
    (question,) = analysis(labels, "--reference", reference, *flags)["questions"].values()
    return question["accuracy"]


def test_a_biopsy_with_no_result_is_not_a_negative():
    ash = accuracy(sample("clean.csv"), sample("ref_no_result.csv"))["Ash"]
    assert (ash["accuracy"]["n"], ash["ppv"]["value"]) == (7, 1)


@pytest.mark.parametrize("name", ["ref_diagnosis_levels.csv", "ref_img_id.csv", "ref_one_hot.csv"])
@pytest.mark.parametrize("labels", ["clean.csv", "dx_labels.csv"])
def test_archives_references_score_like_the_plain_one(labels, name):
    plain, found = accuracy(sample("clean.csv"), sample("ref.csv")), accuracy(sample(labels), sample(name))
    assert [found[rater]["accuracy"]["value"] for rater in plain] == [
        each["accuracy"]["value"] for each in plain.values()
    ]


@pytest.mark.parametrize("word", ["BBC", "#REF!", "see report"])
def test_an_unknown_word_in_a_reference_is_asked_about(saved, word):
    reference = saved("ref.csv", table("image,diagnosis", "pic01,BCC", f"pic02,{word}", "pic05,nevus"))
    with pytest.raises(InputError, match=rf"(?s)Row 3, .*{re.escape(word)}.*--reference-value"):
        accuracy(sample("clean.csv"), reference)
    assert accuracy(sample("clean.csv"), reference, "--reference-value", f"{word}=missing")["Ash"]["accuracy"]["n"] == 2


def test_a_subtype_is_a_bcc_and_images_match_in_any_case_or_folder(saved):
    reference = saved("ref.csv", table("image,dx", "PIC01.JPG,sBCC", "scans/pic02.jpg,not performed", "pic05,nevus"))
    ash = accuracy(sample("clean.csv"), reference)["Ash"]
    assert (ash["accuracy"]["n"], ash["accuracy"]["value"]) == (2, 1)


@pytest.mark.parametrize(
    "predictions",
    [
        table("image,MEL,NV,BCC", "a,0.1,0.2,0.7", "b,0.2,0.7,0.1", "c,0.1,0.1,0.8"),
        table("image,p_MEL,p_NV,p_BCC", "a,10,20,70", "b,20,70,10", "c,10,10,80"),
        table("image,BCC", "a,70", "b,12.5", "c,80"),
        table("image,BCC", "a,70%", "b,12.5%", "c,80%"),
    ],
)
def test_predictions_may_be_a_probability_per_class_or_percentages(saved, predictions):
    truth = saved("truth.csv", table("image,BCC", "a,1", "b,0", "c,0"))
    compared = json.loads(printed_by("compare", saved("model.csv", predictions), truth, "--json"))
    assert compared["questions"]["BCC"]["table"] == [[1, 0], [1, 1]]


PRESENT_ONLY = table(
    "image,rater,question,answer", "a,A,dots,1", "a,B,dots,1", "a,B,veil,1", "b,A,veil,1", "b,B,veil,1"
)
SHEET = [["image", "rater", "dots"], ["a", "A", 1], ["a", "B", 0]]
DOUBTFUL = {
    "unlisted": PRESENT_ONLY,
    "value": table("image,A,B", "a,1,0", "b,-1,1", "c,0,0"),
    "column": table("image,rater,dots,Seen on", "a,A,1,1/3/2026", "a,B,0,2/3/2026"),
    "repeats": table("image,rater,dots", "a,A,1", "a,A,0", "a,B,0"),
    "round-is": table("image,rater,occasion,dots", "a,A,pre,1", "a,A,post,0", "a,B,pre,0"),
    "rater-is": table("image,rater,dots", "a,José,1", "b,Jose,0", "a,B,0", "b,B,0"),
    "layout": table("image,north_red,north_blue,south_red,south_blue", "a,1,0,1,0", "b,0,0,1,1"),
    "sheets-are": workbook(One=SHEET, Two=SHEET),
}


@pytest.mark.parametrize("flag", DOUBTFUL)
def test_a_refusal_gives_flags_that_settle_it_as_they_are_typed(saved, flag):
    path = saved("labels", DOUBTFUL[flag])
    with pytest.raises(InputError, match=f"--{flag}") as refusal:
        analysis(path)
    blocks = re.split(r"Give(?: one of)?:\n", str(refusal.value))[1:]
    choices = [re.findall(r"^  (--.*?)  \(", block, re.MULTILINE) for block in blocks]
    last = flag == "sheets-are"
    flags = [word for at, each in enumerate(choices) for word in shlex.split(each[-1 if last else at % len(each)])]
    assert analysis(path, *flags)["questions"]


def test_what_is_unlisted_is_absent_only_when_that_is_said(saved):
    dots = analysis(saved("labels.csv", PRESENT_ONLY), "--unlisted", "absent")["questions"]["dots"]
    assert dots["fleiss_kappa"]["value"] == 1


def test_a_dry_run_shows_the_reading_and_writes_no_result(saved, tmp_path):
    shown = printed_by("analyze", sample("consensus_column.csv"), "--dry-run", "--consensus", tmp_path / "truth.csv")
    assert 'Column "majority": Not read' in shown
    assert 'Column "Ash": Answers, rater Ash' in shown
    assert not (tmp_path / "truth.csv").exists()
    (proposal,) = json.loads(printed_by("analyze", sample("missing_code.csv"), "--dry-run", "--json"))["tables"]
    assert proposal["mapping"]["values"]["BCC"]["-1"] == ""


def test_a_saved_mapping_reads_the_next_table(saved, tmp_path):
    mapping, first = tmp_path / "mapping.json", saved("first.csv", DOUBTFUL["value"])
    analysis(first, "--value", "label:-1=missing", "--save-mapping", mapping)
    second = saved("second.csv", table("image,A,B", "d,1,1", "e,0,0", "f,0,-1"))
    assert kappas(second, "--mapping", mapping) == {"label": 1}
    with pytest.raises(InputError, match="would be overwritten"):
        analysis(first, "--mapping", mapping, "--save-mapping", second)
