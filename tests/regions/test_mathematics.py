"""Masks, overlaps and STAPLE, against pycocotools, NumPy, scikit-learn and SimpleITK."""

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.ndimage import gaussian_filter
from sklearn.metrics import cohen_kappa_score

from concordance.errors import InputError
from concordance.regions.agreement import Located, mean_over_images, region_agreement
from concordance.regions.localisation import localisation, pointing
from concordance.regions.masks import Mask
from concordance.regions.overlay import Overlay
from concordance.report import regions
from tests.regions.support import box, rle


def blobs(rng, raters, size=(40, 56)):
    truth = gaussian_filter(rng.normal(size=size), 5)
    seen = [truth + gaussian_filter(rng.normal(size=size), 3) * rng.uniform(0.2, 0.6) for _ in range(raters)]
    return [each > np.quantile(each, rng.uniform(0.6, 0.85)) for each in seen]


def overlay(arrays):
    return Overlay({f"r{place:02}": Mask.of_array(each) for place, each in enumerate(arrays)})


@pytest.mark.parametrize("seed", range(20))
def test_a_mask_is_encoded_as_pycocotools_does(seed):
    rng = np.random.default_rng(seed)
    marked = rng.random(rng.integers(1, 70, 2)) < rng.choice([0, 0.02, 0.5, 0.98, 1])
    assert Mask.of_array(marked).to_rle() == rle(marked)
    assert np.array_equal(Mask.of_rle(rle(marked)).to_array(), marked)
    assert Mask.of_rle(rle(marked)).area == marked.sum()


@pytest.mark.parametrize(
    "encoded",
    [
        {"size": [4, 4], "counts": [3, 3]},
        {"size": [4, 4], "counts": [20, -4]},
        {"size": [4, 4], "counts": "é"},
        {"size": [4, 4], "counts": "oooooooooooo0"},
        {"size": [4, 0], "counts": [0]},
        {"size": [10**6, 10**6], "counts": [10**12]},
        {"counts": [16]},
        [1, 2],
    ],
)
def test_a_bad_encoding_is_refused(encoded):
    with pytest.raises(InputError):
        Mask.of_rle(encoded)


@pytest.mark.parametrize("seed", range(8))
def test_overlaps_and_consensus_equal_those_of_whole_arrays(seed):
    arrays = blobs(np.random.default_rng(seed), raters=3 + seed)
    found, pair = overlay(arrays), next(overlay(arrays).overlap().pairs())
    both = (arrays[0] & arrays[1]).sum()
    assert pair.dice == pytest.approx(2 * both / (arrays[0].sum() + arrays[1].sum()))
    assert pair.iou == pytest.approx(both / (arrays[0] | arrays[1]).sum())
    assert pair.corrected == pytest.approx(cohen_kappa_score(arrays[0].ravel(), arrays[1].ravel()))
    assert np.array_equal(found.consensus("majority").to_array(), np.mean(arrays, axis=0) > 0.5)
    assert np.array_equal(found.vote_shares(), np.rint(255 * np.mean(arrays, axis=0)))
    theirs = sitk.STAPLEImageFilter()
    inside = sitk.GetArrayFromImage(theirs.Execute([sitk.GetImageFromArray(each.astype("u1")) for each in arrays]))
    assert np.array_equal(found.consensus("staple").to_array(), inside > 0.5)
    assert found.overlap().sensitivity == pytest.approx(theirs.GetSensitivity(), abs=2e-3)


def test_more_raters_than_bits_in_a_word():
    arrays = blobs(np.random.default_rng(0), raters=70)
    assert np.array_equal(overlay(arrays).consensus().to_array(), np.mean(arrays, axis=0) > 0.5)


def test_marks_of_the_whole_frame_have_no_figure_beyond_chance():
    found = region_agreement([Located("a", "q", overlay([np.ones((4, 4))] * 3).overlap())], {"q": "Q"})
    assert (found.overall.dice.value, found.overall.chance_corrected.value) == (1, None)
    assert "too few images" in regions.sentences(found)[0]


def test_intervals_cover_the_mean_although_an_images_pairs_go_together():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        values = [
            (str(n), rng.beta(20 * mean, 20 * (1 - mean)))
            for n, mean in enumerate(rng.beta(3, 3, 12))
            for _ in range(6)
        ]
        low, high = mean_over_images(values).ci
        covered += low < 0.5 < high
    assert 183 <= covered <= 198


def test_heat_is_held_against_the_masks_share_of_the_picture():
    mask, heat = Mask.of_array(box(0, 0, 18, 36)), np.array([[3.0, 1, 0, 0]])
    assert pointing(heat, mask) == pytest.approx((0.875, 1, 0.375))
    assert pointing(np.zeros((3, 5)), mask) == pytest.approx((0.375,) * 3)
    assert localisation([("a", pointing(heat, mask))]).gain.value == pytest.approx(0.5)
