import csv

import numpy as np
import pytest
from django.core.files.storage import default_storage
from PIL import Image

from annotations.images.models import ImageFile
from annotations.studies.near_duplicates import complete_fingerprints, near_duplicate_groups
from annotations.studies.services import images
from benchmarks.near_duplicates import COPIES, fingerprint, through_one_dermatoscope
from concordance.pictures import fingerprints
from tests import factories
from tests.erasure.support import drawing, offer, resaved
from tests.shared_data import shared


@pytest.fixture(scope="module")
def lesions():
    """One photograph each of 120 lesions."""
    folder = shared("images/ham10000")
    with (folder / "metadata.csv").open() as file:
        names = {row["lesion_id"]: row["image_id"] for row in csv.DictReader(file)}
    return [Image.open(folder / "images" / f"{name}.jpg").convert("RGB") for name in list(names.values())[:120]]


@pytest.mark.parametrize("taken", [lambda picture: picture, through_one_dermatoscope])
def test_each_copy_joins_its_original_and_no_other_lesion(lesions, taken):
    pictures, ways = [taken(picture) for picture in lesions], list(COPIES.values())
    copies = [fingerprint(picture, *ways[at % len(ways)]) for at, picture in enumerate(pictures[:30])]
    originals = [fingerprint(picture, 1, "JPEG", 95) for picture in pictures]
    assert fingerprints.groups_of_copies(originals + copies) == [[at, 120 + at] for at in range(30)]
    assert [fingerprints.copies_of(copy, originals).tolist() for copy in copies] == [[at] for at in range(30)]


def test_plain_pictures_match_nothing():
    plain = [Image.new("RGB", (200, 150), colour) for colour in ("black", "white", "pink", "tan")]
    prints = [fingerprint(picture) for picture in (*plain, *map(through_one_dermatoscope, plain))]
    assert fingerprints.groups_of_copies(prints) == []


def test_sorting_finds_what_comparing_every_pair_would():
    random = np.random.default_rng(1)
    cells = random.random((3000, 2, fingerprints.CELLS)) < 0.5
    cells[2000:] = cells[:1000] ^ (random.random(cells[:1000].shape) < 0.01)
    prints = [np.packbits(one).tobytes() for one in cells]
    apart = [fingerprints.disagreement(prints[at], [prints[2000 + at]])[0] for at in range(1000)]
    expected = [[at, 2000 + at] for at in range(1000) if apart[at] <= fingerprints.MOST_DISAGREEMENT]
    assert len(expected) > 990
    assert fingerprints.groups_of_copies(prints) == expected


@pytest.mark.django_db
def test_a_studys_groups_follow_its_pictures_also_those_stored_without_a_fingerprint():
    study = factories.make_study(pictures=1)
    assert near_duplicate_groups(study) == ()
    for name, content in (("a", drawing()), ("b", drawing(1)), ("c", resaved(drawing(), "JPEG", 0.5))):
        offer(study, content, name)
    offer(factories.make_study("other"), resaved(drawing(1), "PNG"))
    ids = dict(study.images.values_list("name", "pk"))
    assert near_duplicate_groups(study) == ((ids["a"], ids["c"]),)

    ImageFile.objects.update(fingerprint=None)
    default_storage.delete(study.images.get(name="image1").first_file.thumbnail_path)
    complete_fingerprints()
    assert near_duplicate_groups(study) == ((ids["a"], ids["c"]),)
    images.withdraw_images(study=study, images=study.images.filter(name="c"), actor=None)
    assert near_duplicate_groups(study) == ()
