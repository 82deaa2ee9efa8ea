from collections import Counter

import numpy as np
import pytest

from concordance.learning.stratifying import stratified_splits

SHARES = {"validation": 0.15, "test": 0.15}


def scene(seed):
    rng = np.random.default_rng(seed)
    groups = [f"patient:{number}" for number in rng.integers(150, size=300)]
    answers = (rng.random((300, 4)) < [0, 0.05, 0.3, 0.5]).astype(np.int16)
    answers[[groups.index(name) for name in sorted(set(groups))[:3]], 0] = 1
    answers[rng.random(300) < 0.1, 1:] = -1
    return groups, answers


@pytest.mark.parametrize("seed", range(12))
def test_a_rare_answer_reaches_every_split_and_no_group_is_divided(seed):
    groups, answers = scene(seed)
    splits = np.array(stratified_splits(groups, answers, seed=seed, **SHARES))
    assert len(set(zip(groups, splits, strict=True))) == len(set(groups))
    assert all(len(set(splits[given == 1])) == 3 for given in answers.T)
    assert 36 <= Counter(splits)["test"] <= 54
    assert (splits[answers[:, 2] == 1] == "test").mean() == pytest.approx(0.15, abs=0.04)

    order = np.random.default_rng(seed).permutation(300)
    assert stratified_splits([groups[at] for at in order], answers[order], seed=seed, **SHARES) == list(splits[order])


def test_earlier_groups_stay_and_a_share_of_nothing_stays_empty():
    groups, answers = scene(0)
    earlier = stratified_splits(groups[:100], answers[:100], seed=0, **SHARES)
    assert stratified_splits(groups, answers, seed=0, earlier=earlier + [None] * 200, **SHARES)[:100] == earlier
    assert set(stratified_splits(groups, answers, seed=0, validation=0, test=0.2)) == {"train", "test"}


def test_an_answer_of_two_groups_is_trained_and_tested_on():
    answers = np.array([[1], [1], *[[0]] * 30])
    assert sorted(stratified_splits(list(map(str, range(32))), answers, seed=0, **SHARES)[:2]) == ["test", "train"]
