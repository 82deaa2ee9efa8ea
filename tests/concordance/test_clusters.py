from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from concordance.agreement.comparison import compare
from concordance.clusters import clustered_share, sign_flip_p
from concordance.intervals import wilson
from concordance.labels import LabelSet
from concordance.protocol import Protocol, Question


def compared(a, b, groups=None, levels=2):
    question = Question("Q") if levels == 2 else Question("Q", "nominal", tuple("xyz"))
    images = tuple(map(str, range(len(a))))
    sets = (LabelSet(Protocol((question,)), images, np.array(side, np.int16)[:, None]) for side in (a, b))
    return compare(*sets, groups).questions["Q"]


def test_the_standard_error_is_statsmodels_cluster_robust_one():
    from statsmodels.regression.linear_model import OLS
    from statsmodels.stats.proportion import proportion_confint

    random = np.random.default_rng(0)
    groups = random.integers(30, size=150)
    hits = random.random(150) < random.beta(2, 1, 30)[groups]
    robust = OLS(hits.astype(float), np.ones(150)).fit(cov_type="cluster", cov_kwds={"groups": groups}).bse[0]
    found = clustered_share(hits, groups)
    assert found.se == pytest.approx(robust * (149 / 150) ** 0.5)
    effective = hits.var() / found.se**2
    assert effective < 100
    assert found.ci == pytest.approx(proportion_confint(hits.mean() * effective, effective, method="wilson"))


@pytest.mark.parametrize(("right", "n"), [(0, 0), (0, 3), (7, 10), (1, 1)])
def test_with_a_group_for_each_image_it_is_wilsons(right, n):
    assert clustered_share(np.arange(n) < right, np.arange(n)) == wilson(right, n)


def test_forty_hits_on_two_lesions_count_as_two():
    assert clustered_share(np.ones(40, dtype=bool), np.arange(40) % 2).ci == pytest.approx(wilson(2, 2).ci)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(-5, 5), max_size=9))
def test_the_exact_test_counts_every_choice_of_signs(net):
    sums = [abs(np.dot(signs, net)) for signs in product((-1, 1), repeat=len(net))]
    assert sign_flip_p(np.array(net, dtype=int)) == pytest.approx(np.mean(np.array(sums) >= abs(sum(net))))


@pytest.mark.parametrize("levels", [2, 3])
def test_three_photographs_of_each_lesion_give_the_test_of_one(levels):
    from statsmodels.stats.contingency_tables import SquareTable, mcnemar

    random = np.random.default_rng(1)
    a, b = random.integers(levels, size=60), random.integers(levels, size=60) * (random.random(60) < 0.7)
    once, thrice = compared(a, b, levels=levels), compared(np.tile(a, 3), np.tile(b, 3), [*range(60)] * 3, levels)
    theirs = mcnemar(once.table, exact=False) if levels == 2 else SquareTable(once.table, False).homogeneity()
    for found in (once, thrice):
        assert (found.chi2, found.p) == pytest.approx((theirs.statistic, theirs.pvalue))
    assert thrice.p_exact == (pytest.approx(mcnemar(once.table).pvalue) if levels == 2 else None)
    assert thrice.percent_agreement.ci == pytest.approx(once.percent_agreement.ci)


@pytest.mark.parametrize("levels", [2, 3])
def test_five_lesions_show_no_difference_however_many_photographs(levels):
    assert compared([1] * 49, [0] * 49, np.arange(49) % 5, levels).p > 0.05


def test_differences_that_cancel_within_a_lesion_are_none():
    assert compared([0, 1], [1, 0], [0, 0]).p == compared([0, 1], [1, 0], [0, 0], 3).p == 1


def test_equal_sets_are_called_different_one_time_in_twenty():
    random, groups = np.random.default_rng(2), np.repeat(np.arange(40), np.arange(40) % 8 + 1)
    pairs = [random.random((2, len(groups))) < random.beta(0.3, 0.3, (2, 40))[:, groups] for _ in range(200)]
    assert np.mean([compared(a, b).p < 0.05 for a, b in pairs]) > 0.2
    assert np.mean([compared(a, b, groups).p < 0.05 for a, b in pairs]) <= 0.07
