from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from concordance.errors import InputError
from concordance.learning.splits import (
    SPLITS,
    CollapsedSplit,
    assign_folds,
    assign_splits,
    distinct_lesions,
    linked_groups,
    refuse_collapsed,
)

names = st.sampled_from(["", None, *"abcdefgh"])


def test_a_chain_of_lesions_and_patients_makes_one_group():
    groups = linked_groups(["1", "2", "3", "4", "5"], ["a", "a", "b", "", None], ["", "p", "p", "", " "])
    assert groups == ["patient:p", "patient:p", "patient:p", "image:4", "image:5"]


def test_a_lesion_and_a_patient_of_the_same_name_are_not_linked():
    assert len(set(linked_groups(["1", "2"], ["7", ""], ["", "7"]))) == 2


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(names, names), min_size=1, max_size=20), st.randoms(use_true_random=False))
def test_no_lesion_or_patient_is_divided_in_any_row_order(pairs, random):
    def place(rows):
        images, lesions, patients = zip(*rows, strict=True)
        groups = linked_groups(images, lesions, patients)
        strata = [int(image) % 2 for image in images]
        places = zip(assign_splits(groups), assign_folds(groups), assign_folds(groups, strata=strata), strict=True)
        return dict(zip(images, places, strict=True))

    rows = [(str(number), *pair) for number, pair in enumerate(pairs)]
    places = place(rows)
    assert place(random.sample(rows, len(rows))) == places
    for image, lesion, patient in rows:
        owners = {row[2] for row in rows if row[1] == lesion and row[2]}
        for other, its_lesion, its_patient in rows:
            could_be_the_same = lesion and lesion == its_lesion and not patient and len(owners) <= 3
            if could_be_the_same or (patient and patient == its_patient):
                assert places[image] == places[other]


def test_a_lesion_belongs_to_its_patient():
    lesions, patients = ["1", "2"] * 100 + ["1", "x", "x"], [f"p{n // 2}" for n in range(200)] + ["", "p0", ""]
    groups = linked_groups([str(n) for n in range(203)], lesions, patients)
    assert (len(set(groups)), groups[-3:]) == (101, ["lesion:1", "patient:p0", "patient:p0"])
    assert len(set(distinct_lesions(lesions, patients))) == 202


def test_twins_join_their_patients():
    groups = linked_groups(["a", "b", "c", "d"], None, ["p", "q", "q", ""], twins=[["a", "b"]])
    assert groups == ["patient:p"] * 3 + ["image:d"]


@pytest.mark.parametrize("sizes", [[1] * 3, [1] * 4, [1] * 19, [10] * 3, [2] * 10, [12, 3, 2, 1, 1, 1]])
def test_chance_never_empties_a_split_of_a_pilot(sizes):
    groups = [f"patient:{group}" for group, size in enumerate(sizes) for _ in range(size)]
    for seed in range(200):
        splits = assign_splits(groups, seed=seed)
        assert set(splits) == set(SPLITS)
        refuse_collapsed(groups, splits, validation=0.15, test=0.15)


def test_a_growing_pilot_keeps_its_splits():
    for seed in range(50):
        splits = []
        for size in (3, 4, 7, 19, 20, 60):
            earlier = splits + [None] * (size - len(splits))
            splits, before = assign_splits([str(n) for n in range(size)], seed=seed, earlier=earlier), splits
            assert splits[: len(before)] == before


def test_an_earlier_collapse_is_not_kept_and_joined_groups_leave_the_test_split():
    groups = [str(n) for n in range(100)]
    assert Counter(assign_splits(groups, earlier=["train"] * 100)) == {"train": 70, "validation": 15, "test": 15}
    earlier = assign_splits(groups)
    groups[tested := earlier.index("test")] = groups[earlier.index("train")]
    assert assign_splits(groups, earlier=earlier)[tested] == "train"


@pytest.mark.parametrize("sizes", [[100, 100], [194, *[1] * 6], [100, 98, 1, 1]])
def test_a_collapse_is_refused_whatever_the_seed(sizes):
    groups = [f"lesion:Smith{group}" for group, size in enumerate(sizes) for _ in range(size)]
    for seed in range(30):
        with pytest.raises(CollapsedSplit, match=f"linked by a lesion, has {sizes[0]}") as refusal:
            refuse_collapsed(groups, assign_splits(groups, seed=seed), validation=0.15, test=0.15)
        assert "Smith" not in str(refusal.value)


def test_adding_images_moves_none():
    images, lesions = [f"i{n}" for n in range(600)], [f"l{n % 350}" for n in range(600)]
    before, after = linked_groups(images[:300], lesions[:300]), linked_groups(images, lesions)
    assert assign_splits(after, seed=3)[:300] == assign_splits(before, seed=3)
    assert assign_folds(after, seed=3)[:300] == assign_folds(before, seed=3)


def test_shares_are_met_and_the_seed_matters():
    groups = linked_groups([str(n) for n in range(5000)])
    sizes = Counter(assign_splits(groups, validation=0.1, test=0.2))
    assert [sizes[name] / 5000 for name in ("train", "validation", "test")] == pytest.approx([0.7, 0.1, 0.2], abs=0.02)
    assert assign_splits(groups, seed=1) != assign_splits(groups, seed=2)


def test_stratified_folds_each_get_a_rare_class():
    rare = [n < 5 for n in range(100)]
    folds = assign_folds(linked_groups([str(n) for n in range(100)]), 5, strata=rare)
    assert sorted(folds[:5]) == [0, 1, 2, 3, 4]
    assert set(Counter(folds).values()) == {20}


@pytest.mark.parametrize(("validation", "test"), [(0.5, 0.5), (-0.1, 0.2), (float("nan"), 0.2)])
def test_impossible_shares_are_refused(validation, test):
    with pytest.raises(InputError, match="shares"):
        assign_splits(["a"], validation=validation, test=test)
