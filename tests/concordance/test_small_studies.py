"""The consensus where readings are few, or an answer is rare."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given

from benchmarks import pilots
from benchmarks.ground_truth_accuracy import with_reference
from benchmarks.simulated_raters import noisy_study
from concordance import BCC_PROTOCOL, METHODS, STATUSES, analyze, infer, read_labels
from concordance.truth.adaptive import readings_wanted
from concordance.truth.inference import certainty_of
from concordance.truth.vote_odds import vote_odds
from concordance.votes import collect_votes
from tests.concordance.studies import codes, label_set, result, scale, study
from tests.concordance.test_properties import quick, studies
from tests.shared_data import shared


def statuses(consensus):
    return [STATUSES[status] for status in consensus.status[:, 0]]


def test_auto_is_the_default():
    labels = study(A="01", B="01", C="00")
    assert analyze(labels).method == infer(labels).method == "auto"


@pytest.mark.parametrize("method", METHODS)
def test_five_stray_marks_leave_a_rare_criterion_absent(method):
    consensus = infer(read_labels(shared("tables/rare_pilot.csv")).labels, method)
    assert consensus.answers.ravel().tolist() == [0] * 20
    assert statuses(consensus).count("unanimous") == 15
    assert (consensus.probability[consensus.status == STATUSES.index("inferred")] < 0.99).all()


def test_a_degenerate_fit_says_why_and_keeps_its_figures():
    analysis = analyze(read_labels(shared("tables/rare_pilot.csv")).labels, method="dawid-skene")
    fit = analysis.questions["SW"].dawid_skene
    assert "so the majority is used" in fit.reason
    assert fit.log_likelihood < 0
    assert [fit.reason in found.text for found in analysis.findings if found.kind == "majority_stands_in"] == [True]


def test_a_fit_that_invents_a_class_gives_way_to_the_majority():
    """Nothing is truly present, yet stray marks win the vote often enough for a fit to be tried."""
    labels, _ = noisy_study(600, 3, 3, [0] * 10, seed=3, difficulty=0.3)
    analysis = analyze(labels, method="dawid-skene")
    reasons = [question.dawid_skene.reason or "" for question in analysis.questions.values()]
    confused = ["confused the answers" in reason for reason in reasons]
    assert any(confused)
    by_model, by_vote = (analysis.consensus[method].answers[:, confused] for method in ("dawid-skene", "majority"))
    assert np.array_equal(by_model, by_vote)


def test_dawid_skene_stands_on_the_papers_study():
    analysis = analyze(read_labels(shared("bcc-concordance/labels.csv")).labels)
    assert [question.dawid_skene.reason for question in analysis.questions.values()] == [None] * 8


@pytest.mark.parametrize("method", ["dawid-skene", "auto"])
def test_three_raters_who_are_always_wrong_still_bind_when_unanimous(method):
    truth = "01" * 150
    wrong = truth.translate(str.maketrans("01", "10"))
    reliable, contrary = dict.fromkeys("ABCD", truth + "--"), dict.fromkeys("XY", wrong + "11")
    consensus = infer(study(**reliable, **contrary, Z=wrong + "1-"), method)
    assert (consensus.answers[-2:, 0].tolist(), statuses(consensus)[-2:]) == ([1, 0], ["unanimous", "overruled"])
    assert 0.5 < consensus.probability[-2, 0] < 0.9
    assert consensus.posteriors[0].sum(axis=1) == pytest.approx(1)


@quick
@given(studies())
def test_a_status_says_how_the_answer_stands_to_the_first_readings(labels):
    for consensus in analyze(labels, seniority={"A": 2, "B": 1}).consensus.values():
        for image, (answer, status) in enumerate(zip(consensus.answers[:, 0], statuses(consensus), strict=True)):
            votes = [v for v in labels.answers[(labels.image == image) & (labels.occasion == 0), 0].tolist() if v >= 0]
            most = [v for v in set(votes) if votes.count(v) == max(map(votes.count, votes))]
            if len(votes) >= 3 and len(set(votes)) == 1:
                assert answer == votes[0]
            if not votes or answer < 0:
                assert status == ("tie" if votes else "unread")
            elif answer not in most:
                assert status == "overruled"
            elif len(most) > 1:
                assert status == "split"
            else:
                assert status == ("inferred" if len(set(votes)) > 1 else "unanimous" if len(votes) > 1 else "single")


@quick
@given(studies())
def test_repeats_change_no_consensus(labels):
    first = labels.occasion == 0
    without = replace(
        labels, **{name: getattr(labels, name)[first] for name in ("image", "rater", "occasion", "answers")}
    )
    for method in METHODS:
        assert np.array_equal(infer(labels, method).probability, infer(without, method).probability, equal_nan=True)


def test_one_repeat_flips_nothing_in_the_papers_study():
    table = shared("bcc-concordance/labels.csv").read_bytes()
    before, after = (
        analyze(read_labels(content, protocol=BCC_PROTOCOL, repeats=True).labels)
        for content in (table, table + b"lesion_001,D2,0,1,0,0,0,1,0,1\n")
    )
    assert after.repeats == 1
    assert all(np.array_equal(before.consensus[m].probability, after.consensus[m].probability) for m in METHODS)


def test_the_odds_of_a_vote_count_by_hand():
    """Agreement (3 + 1/3 + 5 × 0.68) / 9 gives an accuracy of 0.8522, and 1 wins 7/3 images to 0's 5/3."""
    votes = collect_votes(study(A="1100", B="1100", C="1101"), 0)
    per_vote, rarity = np.log(0.85224 / 0.14776), np.log((7 / 3 + 1) / (5 / 3 + 1))
    logits = np.array([3 * per_vote + rarity] * 2 + [-3 * per_vote + rarity, -per_vote + rarity]) / 1.4
    assert votes.per_image(vote_odds(votes), np.nan)[:, 1] == pytest.approx(1 / (1 + np.exp(-logits)), abs=1e-4)


@pytest.mark.parametrize("raters", [{"A": "0" * 9}, {"A": "0" * 9, "B": "0" * 9}, dict.fromkeys("ABC", "000")])
def test_the_default_is_never_certain_of_a_few_votes(raters):
    assert (infer(study(**raters)).probability < 0.999).all()


@pytest.mark.parametrize("difficulty", pilots.DIFFICULTIES.values())
def test_simulated_pilots_match_the_majority_with_honest_probabilities(difficulty):
    designs = product((10, 30, 100), pilots.RATERS, (0, 0.1, 0.4))
    drawn = [each for design in designs for each in pilots.simulated(*design, difficulty, studies=6, seed=1)]
    ours, majority = (pilots.tally(drawn, method) for method in ("auto", "majority"))
    assert ours.accuracy >= majority.accuracy - pilots.SHORTFALL_TARGET
    assert ours.sure > ours.answers / 4
    assert ours.wrong_when_sure < pilots.SURE_BUT_WRONG_TARGET


def test_subsamples_of_dermx_match_the_majority():
    dermx = with_reference(shared("dermatologists") / "dermx", "diagnosis")
    drawn = [each for design in product((10, 50), pilots.RATERS) for each in pilots.subsamples(dermx, *design, 15, 1)]
    assert pilots.tally(drawn, "auto").accuracy >= pilots.tally(drawn, "majority").accuracy - pilots.SHORTFALL_TARGET


@pytest.mark.parametrize("method", METHODS)
def test_a_split_vote_gets_another_reader_however_little_certainty_is_asked(method):
    labels = study(A="01" * 15 + "1", B="01" * 15 + "-", C="01" * 15 + "-", D="10" * 15 + "0")
    found = analyze(labels, seniority={"A": 9, "D": 1}).consensus
    certainty = certainty_of(found[method], found["auto"])
    assert found[method].answers[-1, 0] == 1
    assert readings_wanted(labels, found[method].status, certainty, least=2, enough=0.5).tolist() == [4] * 30 + [3]


def test_two_votes_are_not_certain_merely_because_the_majority_was_chosen():
    labels = study(A="0101010101", B="0110100111", C="-011001100")
    found = analyze(labels).consensus
    certainty = certainty_of(found["majority"], found["auto"])
    assert found["majority"].probability[0, 0] == 1
    assert readings_wanted(labels, found["majority"].status, certainty, least=2, enough=0.95)[0] == 3


def test_methods_are_scored_on_the_same_images():
    labels = study(scale("nominal", "abc"), A="00120", B="00211", C="0-0--")
    scores = result(labels, reference=label_set("01112", scale("nominal", "abc"))).consensus_accuracy
    majority = scores["majority"]
    assert {score.n for score in scores.values()} == {5}
    assert (majority.ties, majority.confusion.sum()) == (3, 2)
    assert majority.accuracy.value == pytest.approx((1 + 0 + 1 / 3 + 1 / 2 + 0) / 5)
    assert majority.by_level["b"].sensitivity.value == pytest.approx((0 + 1 / 3 + 1 / 2) / 3)
    assert (majority.by_level["a"].ppv.value, majority.by_level["a"].ppv.n) == (0.5, 2)


def test_dermx_is_scored_whole_by_every_method():
    labels, truth = with_reference(shared("dermatologists") / "dermx", "diagnosis")
    reference = replace(infer(labels, "majority").label_set(), answers=truth)
    scores = analyze(labels, reference=reference).questions["diagnosis"].consensus_accuracy
    assert len({score.n for score in scores.values()}) == 1
    found = [scores[method].accuracy.value for method in ("majority", "dawid-skene")]
    assert found == pytest.approx([0.847, 0.864], abs=5e-4)


def test_a_rater_with_four_readings_does_not_sway_the_mean_of_pairs():
    panel = {"A": "0011" * 10, "B": "0011" * 9 + "0111", "C": "0011" * 9 + "0001"}
    alone, joined = result(study(**panel)).cohen_summary, result(study(**panel, D="1100")).cohen_summary
    assert joined == replace(alone, left_out=3)
    assert (joined.pairs, joined.least, joined.most) == (3, 40, 40)


def test_agreement_with_the_consensus_leaves_out_the_doubtful_images_of_a_late_rater():
    labels = study(A="000111", B="000100", C="00-111", Late="0---00")
    random_share = np.array(codes("111100"), dtype=bool)
    analysis = analyze(labels, agreement_images=random_share, reference=label_set("000111"))
    late = analysis.questions["Q"].raters["Late"].against_consensus
    assert (late.n, late.accuracy.value) == (1, 1)
    assert {row.n for row in analysis.truth_hamming.raters if row.a == "Late"} == {1}
    assert "harder ones" in analysis.questions["Q"].reference.note
