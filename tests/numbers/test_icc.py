"""The ICC against Shrout and Fleiss's example, an analysis of variance by dense least squares, and simulation."""

import numpy as np
import pytest
from scipy import stats

from concordance.agreement import icc as module
from concordance.agreement.icc import icc

# Table 2 of Shrout and Fleiss (1979): six targets, four judges.
EXAMPLE = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], dtype=float)


def icc_of(table, *, named=True):
    table = np.array(table, dtype=float)
    image, rater = np.nonzero(~np.isnan(table))
    return icc(image, rater if named else None, table[image, rater])


def simulated(rng, images, raters, each):
    """The true ICC is 4 / (4 + 0.25 + 0.75) = 0.8."""
    table = rng.normal(0, 2, (images, 1)) + rng.normal(0, 0.5, raters) + rng.normal(0, 0.75**0.5, (images, raters))
    return np.where(rng.random(table.shape).argsort(axis=1) < each, table, np.nan)


def test_the_published_example():
    two_way, one_way = icc_of(EXAMPLE), icc_of(EXAMPLE, named=False)
    assert (two_way.form, round(two_way.estimate.value, 2)) == ("ICC(2,1)", 0.29)
    assert (one_way.form, round(one_way.estimate.value, 2)) == ("ICC(1,1)", 0.17)
    # As other packages print it.
    assert (two_way.estimate.value, *two_way.estimate.ci) == pytest.approx((0.2897638, 0.01878651, 0.76108437))
    f = stats.f_oneway(*EXAMPLE).statistic
    limits = np.array([f / stats.f.ppf(0.975, 5, 18), f * stats.f.ppf(0.975, 18, 5)])
    assert one_way.estimate.ci == pytest.approx((limits - 1) / (limits + 3))


@pytest.mark.parametrize("panels", [1, 2])
def test_an_incomplete_design_matches_variance_components_by_projection(panels):
    rng = np.random.default_rng(1)
    table = np.full((20 * panels, 5 * panels), np.nan)
    for panel in range(panels):
        table[20 * panel : 20 * panel + 20, 5 * panel : 5 * panel + 5] = simulated(rng, 20, 5, 3)
    table[0, np.flatnonzero(~np.isnan(table[0]))[0]] = np.nan
    image, rater = np.nonzero(~np.isnan(table))
    y, by_image, by_rater = table[image, rater], np.eye(len(table))[image], np.eye(table.shape[1])[rater]
    both, images, raters = (x @ np.linalg.pinv(x, 1e-10) for x in (np.hstack([by_image, by_rater]), by_image, by_rater))
    forms = (both - raters, both - images, np.eye(len(y)) - both)
    expected = [[np.trace(z.T @ form @ z) for z in (by_image, by_rater, np.eye(len(y)))] for form in forms]
    variances = np.linalg.solve(expected, [y @ form @ y for form in forms])
    found = icc_of(table)
    assert (found.form, found.estimate.value) == ("ICC(2,1)", pytest.approx(variances[0] / variances.sum()))


def test_other_raters_for_each_image_give_the_one_way_form():
    nested = icc(np.repeat(np.arange(6), 4), np.arange(24), EXAMPLE.ravel())
    assert nested == icc_of(EXAMPLE, named=False)


@pytest.mark.parametrize(("raters", "each"), [(4, 4), (8, 2)])
def test_the_interval_covers_the_true_value(raters, each):
    rng = np.random.default_rng(2)
    intervals = [icc_of(simulated(rng, 40, raters, each)).estimate.ci for _ in range(300)]
    assert 0.91 <= np.mean([low <= 0.8 <= high for low, high in intervals]) <= 0.99


@pytest.mark.parametrize(
    ("table", "value", "reason"),
    [
        ([[np.nan]], None, module.TOO_FEW),
        ([[1], [2], [3]], None, module.TOO_FEW),
        ([[1, 2], [3, np.nan]], None, module.TOO_FEW),
        ([[0.1, 0.1, 0.1]] * 3, None, module.CONSTANT),
        ([[0.1] * 3, [0.7] * 3, [0.3] * 3], 1, module.NO_ERROR),
        ([[1, 2], [1, 2], [1, 2]], 0, module.ALIKE),
        ([[1, 2], [2, 1]], None, module.NO_SPREAD),
    ],
)
def test_tiny_and_constant_data_give_a_reason(table, value, reason):
    found = icc_of(table).estimate
    assert (found.value, found.ci, found.reason) == (value, None, reason)


def test_any_small_table_gives_finite_figures_or_a_reason():
    rng = np.random.default_rng(3)
    for _ in range(400):
        table = rng.choice([0, 1, 1, 2, np.nan], rng.integers(1, 5, 2))
        found = icc_of(table).estimate
        assert found.reason or found.ci[0] <= found.value <= found.ci[1] <= 1, table
        assert found.value is None or np.isfinite(found.value), table


def test_neither_the_unit_nor_the_origin_matters():
    for table in (EXAMPLE * 1e-90, EXAMPLE + 1e12):
        assert icc_of(table).estimate.ci == pytest.approx(icc_of(EXAMPLE).estimate.ci)


def test_a_value_outside_the_range_of_a_correlation_is_undefined():
    found = icc(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), np.array([0.0, 3, 4, 0])).estimate
    assert found.value is None
    assert "too few" in found.reason
