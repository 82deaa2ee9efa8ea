import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from concordance.ability import Ability, cautions, compare_all, compare_raters, conclusions, rank_models
from concordance.ability.intervals import hdi
from concordance.errors import InputError
from concordance.report.ability.sentences import multiple_comparisons
from concordance.report.numbers import probability
from tests.ability.simulated import ability, score
from tests.shared_data import ROOT


def test_importing_loads_no_sampler():
    code = "import sys, concordance.ability; print({'jax', 'numpyro', 'arviz'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


def test_hdi_of_an_exponential_starts_at_zero():
    assert hdi(stats.expon.ppf(np.linspace(0, 1, 10_000, endpoint=False))) == pytest.approx(
        [0, -np.log(0.06)], abs=1e-3
    )


def test_probability_of_direction_matches_the_normal_curve():
    result = ability(((0.8, 0.5), (0.75, 0.5)))
    pair = compare_raters(result, "R2", "R1", "0")
    assert pair.probability_of_direction == pytest.approx(stats.norm.cdf(0.05 / (0.03 * 2**0.5)), abs=0.02)
    assert pair.difference == pytest.approx(-0.05, abs=0.005)
    assert pair.better is None
    assert compare_raters(result, "R2", "R1", "0", threshold=0.8).better == "R1"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("R1", "R1", "0"), {}, "two different raters"),
        (("R1", "R9", "0"), {}, "no answers from R9"),
        (("R1", "R2", "7"), {}, "no class 7"),
        (("R1", "R2", "0"), {"threshold": float("nan")}, "threshold"),
    ],
)
def test_bad_comparisons_are_refused(arguments, options, message):
    with pytest.raises(InputError, match=message):
        compare_raters(ability(), *arguments, **options)


def test_a_rater_who_met_no_case_of_a_class_is_not_judged_on_it():
    result = ability()
    result.counts[1, 1] = 0
    assert [(pair.a, pair.b) for pair in compare_all(result) if pair.true_class == "1"] == [("R1", "R3")]
    assert "cannot be told apart" in conclusions(result)[2]
    assert conclusions(result)[2].endswith("Too few cases to compare: R2.")


def test_sentences_name_a_difference_only_where_it_is_sure():
    _, absent, present = conclusions(ability())
    assert "cannot be told apart" in absent
    assert "R1 is better than R2, with probability over 99%: right in 80% of cases" in present
    assert present.endswith("Also shown: R3 over R2.")


@pytest.mark.parametrize("fault", [{"max_rhat": 1.1}, {"min_ess": 40.0}, {"divergences": 300}])
def test_a_fit_that_did_not_converge_concludes_nothing(fault):
    result = ability(score=score(**fault))
    [sentence] = conclusions(result)
    assert "did not converge" in sentence
    assert not any(pair.better for pair in compare_all(result))


def test_cautions_name_a_flattering_truth_and_raters_without_data():
    flattery, no_data = cautions(ability(truth_source="consensus", unscored=("R4",)))
    assert "flatters" in flattery
    assert no_data.startswith("No data: R4")


def test_the_note_counts_the_comparisons():
    note = multiple_comparisons(ability())
    assert "makes 9 comparisons" in note


def test_a_probability_is_never_rounded_across_its_threshold():
    assert [probability(p, 0.94) for p in (0.9399, 0.94, 0.8, 1.0)] == ["93.99%", "94%", "80%", "over 99%"]
    assert probability(0.995, 0.9987) == "99.5%"


def test_a_result_survives_json():
    stored = json.loads(json.dumps(ability().to_dict(), allow_nan=False))
    assert Ability.from_dict(stored).to_dict() == stored


def test_models_rank_by_waic_but_only_cross_validation_recommends():
    def validated(model, waic, points, **changes):
        return score(
            model, waic=waic, folds=5, kfold=sum(points), kfold_pointwise=points, kfold_max_rhat=1.0, **changes
        )

    ranking = rank_models(
        [
            validated("original", 110, (1.0, 2.0, 3.0, 4.0)),
            validated("r-half-normal", 90, (2.0, 5.0, 4.0, 7.0), pareto_k_counts=(60, 30, 20, 10)),
            validated("a-gamma", 10, (0.0, 0.0, 0.0, 0.0), max_rhat=1.5),
        ]
    )
    assert [(row.score.model, row.waic_rank) for row in ranking.rows] == [
        ("r-half-normal", 1),
        ("original", 2),
        ("a-gamma", None),
    ]
    assert (ranking.recommended, ranking.rows[0].kfold_gap, ranking.rows[0].kfold_gap_se) == ("original", 8, 2)
    assert "Neither wAIC nor LOO can be trusted for 2PL-MDNRM r (half-normal)" in ranking.sentences[1]
    assert rank_models([score("original"), score("b-gamma")]).recommended is None
