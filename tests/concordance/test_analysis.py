import json
import re
from dataclasses import fields, is_dataclass
from itertools import combinations

import numpy as np
import pytest

import concordance
from benchmarks.simulated_raters import graded_answers, labels_of, noisy_study, one_question
from concordance import Protocol, Question, analyze, rater_label_set, results
from concordance.agreement import comparison
from concordance.agreement.bands import band
from tests.concordance.studies import label_set, result, scale, shared_analysis, study
from tests.shared_data import ROOT, shared


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("question", [Question("Q", criterion=True), scale("ordinal", "01x"), scale("nominal", "0")])
@pytest.mark.parametrize("raters", [{}, {"A": "--"}, {"A": "0"}, {"A": "?", "B": "?"}, {"A": "0-", "B": "-0"}])
def test_studies_with_next_to_nothing_say_why(question, raters):
    found = analyze(study(question, **raters), reference=label_set("0"), anchor=True).to_dict()
    json.dumps(found, allow_nan=False)
    assert (
        found["questions"]["Q"]["fleiss_kappa"]["reason"]
        == "No image that agreement covers has answers from two raters."
    )


def test_a_constant_question_leaves_the_others_alone():
    labels, _ = noisy_study(40, 3, 3, [0.3, 0.5])
    before = analyze(labels).to_dict()["questions"]["Q2"]
    labels.answers[:, 0] = 0
    assert analyze(labels).to_dict()["questions"]["Q2"] == before


def test_hamming_distances_match_a_direct_count():
    labels, _ = noisy_study(80, 6, 3, [0.3, 0.5, 0.2])
    labels.answers[::7, 1] = -2
    found = analyze(labels)
    words = {rater: rater_label_set(labels, rater).answers for rater in labels.raters}
    words |= {method: consensus.answers for method, consensus in found.consensus.items()}
    rows = [*found.hamming, *found.truth_hamming.raters, *found.truth_hamming.methods]
    assert len(rows) == len(list(combinations(words, 2)))
    for row in rows:
        a, b = words[row.a], words[row.b]
        distances = (a != b).sum(axis=1)[((a >= 0) & (b >= 0)).all(axis=1)]
        assert list(row.histogram) == np.bincount(distances, minlength=4).tolist()
        assert (row.mean, row.std) == pytest.approx((distances.mean(), distances.std()))


def test_the_longest_codeword_keeps_every_bit():
    protocol = Protocol(tuple(Question(f"Q{number}", criterion=True) for number in range(63)))
    assert analyze(labels_of(np.array([[[0] * 63, [1] * 63]]), protocol)).hamming[0].mean == 63


def test_only_pairs_that_share_images_are_listed():
    found = analyze(study(A="01--", B="0110", C="--11"))
    assert [(pair.a, pair.b) for pair in found.hamming] == [("A", "B"), ("B", "C")]
    assert found.readings_per_rater == {"A": 2, "B": 4, "C": 2}


def test_a_long_list_of_pairs_keeps_the_busiest_and_the_mean_keeps_all(monkeypatch):
    labels = study(A="0101--", B="011010", C="011011")
    everyone = result(labels).cohen_summary
    monkeypatch.setattr("concordance.analysis.roster.MAX_LISTED_PAIRS", 1)
    found = analyze(labels)
    assert [(pair.a, pair.b, pair.kappa.n) for pair in found.questions["Q"].cohen_kappa] == [("B", "C", 6)]
    assert [(pair.a, pair.b, pair.n) for pair in found.hamming] == [("B", "C", 6)]
    assert (found.pairs.total, found.pairs.listed, found.questions["Q"].cohen_summary) == (3, 1, everyone)
    assert "share the most images" in found.pairs.rule


def named_raters(seed, leans):
    answers = graded_answers(np.random.default_rng(seed), 204, (0.8, 0.2), 0.7, leans)
    return [(f.kind, f.rater) for f in analyze(labels_of(answers[..., None], one_question(2))).findings if f.rater]


@pytest.mark.parametrize(("lean", "kind"), [(1.0, "over_calling"), (-1.0, "under_calling")])
def test_a_leaning_rater_is_named_and_nobody_else(lean, kind):
    found = named_raters(0, (0, lean, 0, 0))
    assert (kind, "R2") in found
    assert {rater for _, rater in found} == {"R2"}


def test_alike_raters_are_seldom_singled_out():
    assert sum(bool(named_raters(seed, (0, 0, 0, 0))) for seed in range(40)) <= 2


def test_calling_rates_compare_the_same_images():
    calling = result(study(A="1110-1", B="1000--", C="10-01-")).raters["A"].calling["1"]
    assert (calling.rate.value, calling.rate.n, calling.others, calling.ratio) == (0.75, 4, 0.25, 3)


def test_bands_of_landis_and_koch():
    words = [band(kappa) for kappa in (-0.1, 0.2, 0.21, 0.6, 0.8, 0.81, None)]
    assert words == ["no", "slight", "fair", "moderate", "substantial", "almost perfect", None]


@pytest.mark.parametrize("name", ["dermatologists/dermx.csv", "dermatologists/isic-easy.csv", "crowd/CF.csv"])
def test_real_sets_give_strict_json_of_modest_size(name):
    assert len(json.dumps(shared_analysis(name).to_dict(), allow_nan=False)) < 3e6


def test_every_exported_name_loads():
    assert all(getattr(concordance, name) is not None for name in concordance.__all__)
    assert not hasattr(concordance, "missing")


def test_the_notebook_examples_print_what_they_show(monkeypatch, capsys):
    monkeypatch.chdir(shared("bcc-concordance"))
    page = (ROOT / "docs/statistician.md").read_text()
    examples = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", page, re.S)
    assert len(examples) >= 5
    names = {}
    for code, output in examples:
        exec(code, names)
        assert capsys.readouterr().out == output


@pytest.mark.parametrize("module", [results, comparison])
def test_every_field_of_the_json_is_documented(module):
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text()))
    shapes = [shape for shape in vars(module).values() if is_dataclass(shape) and shape.__module__ == module.__name__]
    assert {field.name for shape in shapes for field in fields(shape)} - documented == set()
