from dataclasses import replace

import numpy as np
import pytest

from benchmarks import ground_truth_accuracy as benchmark
from benchmarks.simulated_raters import noisy_study
from concordance import METHODS, STATUSES, InputError, LabelSet, analyze, infer
from concordance.truth import auto
from tests.concordance.studies import codes, label_set, result, scale, study
from tests.shared_data import shared


def answers(consensus):
    return consensus.answers[:, 0].tolist()


def statuses(consensus):
    return [STATUSES[status] for status in consensus.status[:, 0]]


def test_every_status_and_its_probability():
    consensus = infer(study(A="-0111?", B="-1-11-", C="---10-"), "majority")
    assert statuses(consensus) == ["unread", "tie", "single", "unanimous", "inferred", "unread"]
    assert answers(consensus) == [-1, -1, 1, 1, 1, -1]
    assert consensus.probability[:, 0] == pytest.approx([np.nan, 0.5, 1, 1, 2 / 3, np.nan], nan_ok=True)
    assert (consensus.answers.dtype, consensus.status.dtype) == (np.int16, np.int8)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("votes", ["01", "10"])
def test_one_vote_each_way_is_a_tie(method, votes):
    assert statuses(infer(study(A=votes[0], B=votes[1]), method)) == ["tie"]


@pytest.mark.parametrize("method", METHODS)
def test_two_equal_camps_stay_tied(method):
    camps = {name: "000111" * 3 + ("01" if name < "F" else "10") for name in "AJBICHDGEF"}
    assert statuses(infer(study(**camps), method))[-3:] == ["unanimous", "tie", "tie"]


@pytest.mark.parametrize(
    ("seniority", "expected"),
    [
        ({"A": 1, "B": 2, "C": 9, "D": 3, "E": 30}, 1),
        ({"A": 9, "B": 9, "C": 2, "D": 3}, 0),
        ({"A": 9, "B": 2, "C": 9, "D": 3}, -1),
        ({"A": 9, "B": 2, "C": 1}, -1),
    ],
    ids=["the most senior voted for neither", "equals on one side", "equals on both sides", "one is unknown"],
)
def test_casting_vote(seniority, expected):
    labels = study(scale("nominal", "abc"), A="0", B="0", C="1", D="1", E="2")
    assert answers(infer(labels, "majority", seniority=seniority)) == [expected]
    counts = result(labels, seniority=seniority).consensus["majority"]
    assert (counts.ties, counts.casting_votes) == (expected < 0, expected >= 0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("votes", ["0", "01", "0110", "1" + "0" * 300, "0001112", "2" * 9])
def test_three_unanimous_raters_are_the_consensus(method, votes):
    consensus = infer(study(scale("nominal", "abc"), A=votes, B=votes, C=votes), method)
    assert answers(consensus) == codes(votes)
    assert set(statuses(consensus)) == {"unanimous"}


@pytest.mark.parametrize("method", METHODS)
def test_a_rater_without_readings_has_no_data(method):
    found = result(study(A="10110", B="-0110", C="--100", D="-----"), method=method)
    assert found.dawid_skene.converged
    assert found.raters["D"].reason == found.raters["D"].against_consensus.sensitivity.reason == "no data"
    assert found.raters["A"].against_consensus.n == 5


def test_two_raters_fall_back_to_the_majority_and_say_so():
    analysis = analyze(study(A="0110", B="0100", C="----"), seniority={"A": 9, "B": 1})
    assert "fewer than three raters" in analysis.questions["Q"].dawid_skene.reason
    assert [answers(consensus) for consensus in analysis.consensus.values()] == [[0, 1, 1, 0]] * 3


def test_repeats_are_not_votes():
    assert statuses(infer(study(A="1", B="0", repeats={"A": "1"}), "majority")) == ["tie"]


def test_unknown_method_is_refused():
    with pytest.raises(InputError, match="majority, dawid-skene, auto"):
        infer(study(A="0"), "mean")


def test_dawid_skene_matches_crowd_kit():
    from benchmarks.dawid_skene_speed import crowd_kit, ours

    labels, _ = noisy_study(150, 12, 3, [0.3])
    assert ours(labels, 15) == pytest.approx(crowd_kit(labels, 15), abs=1e-5)


@pytest.mark.parametrize("method", ["dawid-skene", "auto"])
def test_an_anchor_teaches_the_model_that_the_majority_is_wrong(method):
    truth = "01" * 30
    wrong = truth.translate(str.maketrans("01", "10"))
    labels = study(A=truth, B=wrong, C=wrong)
    assert answers(infer(labels, method)) == codes(wrong)
    anchored = infer(labels, method, anchor=label_set(truth[:54]))
    assert answers(anchored) == codes(truth)
    assert anchored.anchored


def test_an_anchored_consensus_is_scored_without_its_anchor():
    labels = study(A="0110", B="0110", C="0110")
    analysis = analyze(labels, reference=label_set("0101"), anchor=True)
    assert [answers(consensus) for consensus in analysis.consensus.values()] == [[0, 1, 0, 1]] * 3
    assert {score.accuracy.value for score in analysis.questions["Q"].consensus_accuracy.values()} == {0.5}
    assert "without the anchor" in analysis.questions["Q"].reference.note


def test_analyze_and_infer_give_the_same_consensus():
    labels, truth = noisy_study(60, 6, 3, [0.2, 0.5])
    reference = LabelSet(labels.protocol, labels.images[:9], truth[:9])
    for method, consensus in analyze(labels, reference=reference, anchor=True).consensus.items():
        assert np.array_equal(consensus.probability, infer(labels, method, anchor=reference).probability)


def test_auto_sees_through_raters_who_err_together():
    labels, truth = noisy_study(400, 7, 7, [0.4] * 10, copiers=3)
    accuracy = {method: benchmark.score(labels, truth, method).accuracy for method in METHODS}
    assert accuracy["auto"] > max(accuracy["majority"], accuracy["dawid-skene"])


def test_auto_still_works_past_its_limits_of_size(monkeypatch):
    labels, truth = noisy_study(300, 5, 5, [0.4])
    monkeypatch.setattr(auto, "MAX_POSTERIORS", 1)
    monkeypatch.setattr(auto, "MAX_WORK", 1)
    assert benchmark.score(labels, truth, "auto").accuracy > 0.95


def test_auto_is_the_same_in_blocks_of_any_size(monkeypatch):
    labels, truth = noisy_study(200, 9, 4, [0.3])
    anchor = LabelSet(labels.protocol, labels.images[::7], truth[::7])
    whole = infer(labels, "auto", anchor=anchor).probability
    monkeypatch.setattr(auto, "BLOCK_PATTERNS", 13)
    assert infer(labels, "auto", anchor=anchor).probability == pytest.approx(whole, abs=1e-6)


def test_a_level_that_nobody_gave_changes_no_consensus():
    labels, _ = noisy_study(50, 4, 4, [0.4])
    wider = replace(labels, protocol=study(scale("nominal", "01x")).protocol)
    for method in METHODS:
        assert infer(wider, method).probability == pytest.approx(infer(labels, method).probability)


def test_auto_meets_its_targets_on_the_crowd_sets():
    sets = [benchmark.with_reference(shared("crowd") / name) for name in benchmark.CROWD]
    ours, majority = (np.array([benchmark.score(*data, method) for data in sets]) for method in ("auto", "majority"))
    pooled = [benchmark.score(*data, "auto", pool_repeats=True).accuracy for data in sets]
    assert np.mean(pooled) >= benchmark.MEAN_TARGET
    assert (ours[:, 0] >= majority[:, 0] - benchmark.SHORTFALL_TARGET).all()
    assert ours[:, 1].mean() < majority[:, 1].mean()


def test_auto_is_no_worse_than_the_majority_of_doctors():
    found = [
        [benchmark.score(labels, truth, method).accuracy for method in METHODS]
        for _, labels, truth in benchmark.doctors(shared(""))
    ]
    assert found[0][:2] == pytest.approx([0.847, 0.864], abs=5e-4)
    assert all(ours >= majority for majority, _, ours in found)
