import csv
from collections import Counter

import pytest

from concordance import BCC_PROTOCOL
from concordance.tables import ImageMetadata, read_label_set, read_labels, read_metadata
from tests.shared_data import shared
from tests.tables import answers, readings

CROWD = ["CF", "MS", "SP", "ZC_all", "ZC_in", "adult", "bird", "dog", "senti_1k", "trec"]
WITH_REFERENCE = [*(f"crowd/{name}" for name in CROWD), "dermatologists/dermx"]
CLASSICS = ["abstractors", "anaesthesia", "carcinoma", "fleiss1971", "krippendorff"]


def plain_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(map(tuple, csv.reader(file)))[1:]


@pytest.mark.parametrize(
    "name", [*WITH_REFERENCE, "dermatologists/isic-easy", *(f"classics/{name}" for name in CLASSICS)]
)
def test_a_long_table_is_read_answer_for_answer(name):
    path = shared(f"{name}.csv")
    read = read_labels(path, repeats=True)
    found = Counter(
        (image, rater, key, text)
        for image, rater, _, *texts in readings(read)
        for key, text in zip(read.labels.protocol.keys, texts, strict=True)
        if text
    )
    assert found == Counter(plain_rows(path))


@pytest.mark.parametrize("name", WITH_REFERENCE)
def test_a_reference_is_read_answer_for_answer(name):
    path = shared(f"{name}-reference.csv")
    assert answers(read_label_set(path).label_set) == {image: [answer] for image, _, answer in plain_rows(path)}


def test_the_reconstructed_study_is_read_row_for_row():
    path = shared("bcc-concordance/labels.csv")
    expected = [(image, rater, 0, *texts) for image, rater, *texts in plain_rows(path)]
    assert readings(read_labels(path)) == readings(read_labels(path, protocol=BCC_PROTOCOL)) == expected


def test_the_radiologists_have_a_truth_column_and_no_image_names():
    path = shared("radiologists/ground_truth_and_results.csv")
    read = read_labels(path, truth_column="GT")
    assert read.labels.answers.reshape(150, 6).tolist() == [list(map(int, row[1:])) for row in plain_rows(path)]
    assert read.truth.answers.ravel().tolist() == [int(row[0]) for row in plain_rows(path)]
    assert answers(read_labels(path).truth) == answers(read.truth)


def test_ham10000_serves_as_metadata_reference_and_training_table():
    path = shared("images/ham10000/metadata.csv")
    assert read_metadata(path).rows["ISIC_0024331"] == ImageMetadata(
        "HAM_0004662", "", 65, "male", "lower extremity", {"dx": "bcc", "dx_type": "histo"}
    )
    assert Counter(read_label_set(path, protocol=BCC_PROTOCOL).label_set.answers[:, -1].tolist()) == {1: 420, 0: 810}
    training = read_label_set(path, keep=["lesion_id"])
    assert (training.label_set.protocol.keys, len(set(training.kept["lesion_id"]))) == (("dx",), 827)


def test_isic_features_serve_as_metadata_and_training_table():
    path = shared("images/isic-features/labels.csv")
    row = read_metadata(path).rows["ISIC_0000000"]
    assert (row.age, row.sex, row.fields["diagnosis"]) == (55, "female", "nevus")
    label_set = read_label_set(path).label_set
    assert (len(label_set.images), len(label_set.protocol.criteria)) == (458, 5)
