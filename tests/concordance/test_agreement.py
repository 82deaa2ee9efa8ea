from itertools import combinations

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from benchmarks import interval_coverage
from benchmarks.simulated_raters import graded_answers, labels_of, one_question
from concordance import InputError, analyze, wilson
from concordance.agreement import coefficients, cohen
from tests.concordance.studies import result, scale, study


@pytest.fixture(scope="module")
def gappy():
    """Four grades from five raters, with a third of the answers missing."""
    answers = graded_answers(np.random.default_rng(0), 120, (0.4, 0.3, 0.2, 0.1), 0.7, (0, 0.5, 0, 0, -0.3), 0.33)
    return answers, result(labels_of(answers[..., None], one_question(4)))


def test_all_absent_has_no_kappa_and_full_agreement():
    found = result(study(A="000", B="000", C="000"))
    for estimate in (found.fleiss_kappa, found.krippendorff_alpha, found.cohen_kappa[0].kappa):
        assert (estimate.value, estimate.n, estimate.reason) == (None, 3, coefficients.NO_VARIATION)
    assert found.percent_agreement.value == found.gwet_ac1.value == found.negative_agreement.value == 1
    assert found.positive_agreement.value is None


def test_unequal_numbers_of_raters():
    found = result(study(A="0101", B="0101", C="0-11", D="---1"))
    assert found.fleiss_kappa.value == pytest.approx(23 / 35)
    assert found.krippendorff_alpha.value == pytest.approx(0.686, abs=5e-4)


@pytest.mark.parametrize("levels", ["0123", "dbca"])
def test_weights_follow_the_protocols_full_scale(levels):
    quadratic = result(study(scale("ordinal", levels), A="01330", B="11310")).weighted["quadratic"]
    assert quadratic.cohen_kappa[0].kappa.value == pytest.approx(0.6479, abs=5e-5)
    assert quadratic.cohen_summary.mean == pytest.approx(0.6479, abs=5e-5)


@pytest.mark.parametrize("weighting", [None, "linear", "quadratic"])
def test_cohen_matches_statsmodels(gappy, weighting):
    answers, found = gappy
    found = found.weighted[weighting] if weighting else found
    for (a, b), pair in zip(combinations(answers.T, 2), found.cohen_kappa, strict=True):
        both = (a >= 0) & (b >= 0)
        expected = cohens_kappa(np.bincount(4 * a[both] + b[both], minlength=16).reshape(4, 4), wt=weighting)
        assert (pair.kappa.value, pair.kappa.se, pair.kappa.n) == pytest.approx(
            (expected.kappa, expected.std_kappa, both.sum())
        )
    values, images = np.array([(pair.kappa.value, pair.kappa.n) for pair in found.cohen_kappa]).T
    summary, expected = found.cohen_summary, DescrStatsW(values, weights=images)
    effective_pairs = images.sum() ** 2 / (images**2).sum()
    assert (summary.mean, summary.std, summary.sample_std) == pytest.approx(
        (expected.mean, expected.std, expected.std * (effective_pairs / (effective_pairs - 1)) ** 0.5)
    )


def test_alpha_matches_the_krippendorff_package(gappy):
    answers, found = gappy
    table = np.where(answers < 0, np.nan, answers).T
    assert found.krippendorff_alpha.value == pytest.approx(krippendorff.alpha(table, level_of_measurement="nominal"))
    assert found.krippendorff_alpha_ordinal.value == pytest.approx(
        krippendorff.alpha(table, level_of_measurement="ordinal")
    )


def test_kappa_without_a_rater_is_that_of_the_smaller_study(gappy):
    answers, found = gappy
    for column, rater in enumerate(found.raters.values()):
        expected = result(labels_of(np.delete(answers, column, axis=1)[..., None], one_question(4))).fleiss_kappa
        without = rater.kappa_without
        assert (without.value, without.se, without.n) == pytest.approx((expected.value, expected.se, expected.n))
        assert without.ci == pytest.approx(expected.ci, abs=0.01)


def test_working_in_small_pieces_changes_nothing(gappy, monkeypatch):
    answers, whole = gappy
    monkeypatch.setattr(coefficients, "MAX_CELLS", 40)
    monkeypatch.setattr(cohen, "MAX_CELLS", 40)
    pieces = result(labels_of(answers[..., None], one_question(4)))
    assert [pair.kappa.value for pair in pieces.cohen_kappa] == pytest.approx(
        [pair.kappa.value for pair in whole.cohen_kappa]
    )
    for name, rater in whole.raters.items():
        assert pieces.raters[name].kappa_without.value == pytest.approx(rater.kappa_without.value)


def test_positive_and_negative_agreement_of_two_raters():
    found = result(study(A="1111000000", B="1100100000"))
    assert found.positive_agreement.value == pytest.approx(2 * 2 / (2 * 2 + 3))
    assert found.negative_agreement.value == pytest.approx(2 * 5 / (2 * 5 + 3))
    assert (found.percent_agreement.value, found.prevalence["1"].value) == pytest.approx((0.7, 0.35))


def test_perfect_agreement_in_a_small_study_is_not_certain():
    found = result(study(A="0011000000", B="0011000000"))
    for estimate in (found.fleiss_kappa, found.cohen_kappa[0].kappa, found.gwet_ac1, found.percent_agreement):
        assert estimate.value == estimate.ci[1] == 1
        assert estimate.ci[0] < 0.8


def test_cannot_assess_is_counted_and_is_not_absent():
    found = result(study(A="01?1", B="0101"))
    assert (found.percent_agreement.value, found.percent_agreement.n) == (1, 3)
    assert (found.cannot_assess, found.answers, found.raters["A"].cannot_assess) == (1, 7, 1)


def test_repeats_give_intra_rater_kappa_and_stay_out_of_agreement():
    once = result(study(A="001101", B="011100"))
    twice = result(study(A="001101", B="011100", repeats={"A": "101100"}))
    assert twice.fleiss_kappa == once.fleiss_kappa
    assert twice.raters["A"].intra_rater_kappa.value == pytest.approx(cohen_kappa_score(list("001101"), list("101100")))
    assert twice.raters["B"].intra_rater_kappa.value is None


def test_agreement_images_restrict_agreement_but_not_the_ground_truth():
    labels = study(A="0110011", B="0100101", C="0111110")
    part = analyze(labels, agreement_images=np.arange(7) < 4)
    expected = analyze(study(A="0110", B="0100", C="0111"))
    assert part.questions["Q"].fleiss_kappa == expected.questions["Q"].fleiss_kappa
    assert part.hamming == expected.hamming
    assert part.consensus["majority"].answers[:, 0].tolist() == [0, 1, 1, 0, 1, 1, 1]
    with pytest.raises(InputError, match="each of the 7 images"):
        analyze(labels, agreement_images=np.ones(3, dtype=bool))


@pytest.mark.parametrize(("successes", "n"), [(88, 91), (0, 7), (7, 7), (1, 1)])
def test_wilson_matches_statsmodels(successes, n):
    assert wilson(successes, n).ci == pytest.approx(proportion_confint(successes, n, method="wilson"))


def test_wilson_of_nothing_says_why():
    assert wilson(0, 0).to_dict() == {
        "value": None,
        "se": None,
        "ci": None,
        "n": 0,
        "reason": "There are no images to count.",
    }


@pytest.mark.parametrize("scenario", ["6%, fair", "3 grades, 6% above 0"])
def test_intervals_cover_for_a_rare_answer(scenario):
    found = interval_coverage.coverage(scenario, studies=300, population=300_000)
    assert {name: row[0] for name, row in found.items() if row[0] < interval_coverage.TARGET} == {}
