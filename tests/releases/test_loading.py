"""A release in the libraries that people load it with, and the soft labels of exports."""

import csv
import io
import math
from collections import Counter

import numpy as np
import pytest
from django.urls import reverse

from annotations.consensus.services import decide
from annotations.studies import imports
from concordance import Protocol
from concordance.tables import read_label_set
from tests import factories
from tests.factories import body, client_for
from tests.regions.test_in_and_out import drawn_study
from tests.releases.support import build, opened, rows_of

pytestmark = pytest.mark.django_db

LEVELS = ["None", "NA", "007"]
QUESTIONS = [
    {"key": "dx", "kind": "nominal", "levels": LEVELS},
    {"key": "rare", "kind": "binary", "criterion": True},
    {"key": "size", "kind": "number"},
]
NAMES = ["001", "12.10", "2024-01-31", *map(str, range(100, 127))]


@pytest.fixture
def study():
    study = factories.make_study(protocol=Protocol.from_dict({"questions": QUESTIONS, "diagnosis": "dx"}))
    factories.add_pictures(study, [*NAMES, "unread"])
    rows = (
        f"{name},{rater},{LEVELS[(at + (rater == 'c' and at % 2)) % 3]},{int(at < 3)},{at + 0.5}\n"
        for at, name in enumerate(NAMES)
        for rater in "abc"
    )
    factories.import_labels(study, "image,rater,dx,rare,size\n" + "".join(rows))
    decide(
        image=study.images.get(name="101"),
        question="dx",
        answer="007",
        reason="Seen",
        actor=factories.make_user("manager"),
    )
    return study


def loaded(release, tmp_path):
    import datasets

    opened(release).extractall(tmp_path / "release")
    return datasets.load_dataset(str(tmp_path / "release"), cache_dir=str(tmp_path / "cache"))


@pytest.mark.slow
@pytest.mark.parametrize("with_pictures", [True, False])
def test_datasets_gives_pictures_typed_labels_and_the_releases_splits(study, tmp_path, with_pictures):
    release = build(study, include_images=with_pictures, rename_images=False)
    found, written = loaded(release, tmp_path), {row["image"]: row for row in rows_of(release, "consensus.csv")}
    assert {split: len(rows) for split, rows in found.items()} == release.summary["splits"]
    assert found["test"].features["dx"].names == LEVELS
    records = {row["image_id"]: (split, row) for split, rows in found.items() for row in rows}
    assert records.keys() == written.keys()
    for name, (split, row) in records.items():
        assert split == written[name]["split"]
        assert row["image"].size == (48, 36) if with_pictures else "image" not in row
        assert row["dx_votes"] == [int(written[name][f"dx_votes_{level}"]) for level in LEVELS]
        if name == "unread":
            assert (row["dx"], row["dx_probabilities"], row["size"], row["dx_status"]) == (-1, None, None, "unread")
            continue
        assert (LEVELS[row["dx"]], row["size"]) == (written[name]["dx"], float(written[name]["size"]))
        assert row["dx_probabilities"] == [float(written[name][f"dx_probability_{level}"]) for level in LEVELS]
    assert records["101"][1]["dx_probabilities"] == [0, 0, 1]


@pytest.mark.slow
def test_datasets_gives_the_masks_and_leaves_out_an_empty_split(tmp_path):
    release = build(drawn_study(pictures=3)[0], include_images=True, validation_percent=0, test_percent=0)
    found = loaded(release, tmp_path)
    assert list(found) == ["train"]
    assert [np.count_nonzero(row["dots_mask"]) for row in found["train"]] == [100] * 3


@pytest.mark.slow
def test_mlcroissant_keeps_numeric_names_and_an_answer_called_none(study, tmp_path):
    import mlcroissant

    opened(build(study, rename_images=False)).extractall(tmp_path)
    records = list(mlcroissant.Dataset(tmp_path / "croissant.json").records("consensus"))[:3]
    assert [(each["consensus/image"].decode(), each["consensus/dx"].decode()) for each in records] == list(
        zip(NAMES, LEVELS, strict=False)
    )


def exported(path):
    return body(client_for("manager").get(f"/api/v1/studies/bcc/{path}"))


@pytest.mark.parametrize("method", ["auto", "majority"])
def test_an_export_has_every_answers_probability_and_votes_and_still_reads_back(study, method):
    table = exported(f"consensus.csv?method={method}")
    rows = {row["image"]: row for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig")))}
    assert [rows["12.10"][f"dx_votes_{level}"] for level in LEVELS] == ["0", "2", "1"]
    assert (rows["unread"]["dx_probability_None"], rows["unread"]["dx_votes_None"]) == ("", "0")
    for name in NAMES:
        for key, levels in (("dx", LEVELS), ("rare", "01")):
            chances = {level: float(rows[name][f"{key}_probability_{level}"]) for level in levels}
            assert math.isclose(sum(chances.values()), 1, abs_tol=1e-5)
            assert chances[rows[name][key]] == float(rows[name][f"{key}_probability"])
    if method == "majority":
        assert rows["12.10"]["dx_probability_007"] == "0.333333"
    assert read_label_set(table, protocol=study.protocol).label_set.protocol.keys == ("dx", "rare", "size")


def test_isics_layout_has_its_names_and_order_and_no_row_for_a_tie():
    levels = ["akiec", "bcc", "bkl", "df", "mel", "nv", "vasc"]
    study = factories.make_study(protocol=Protocol.from_dict({"questions": [{**QUESTIONS[0], "levels": levels}]}))
    factories.import_labels(study, "image,rater,dx\nx,a,bcc\ny,a,mel\ny,b,nv\n")
    lines = ["image,MEL,NV,BCC,AKIEC,BKL,DF,VASC", "x,0.0,0.0,1.0,0.0,0.0,0.0,0.0"]
    assert exported("isic.csv").decode("utf-8-sig").splitlines() == lines
    assert opened(build(study, rename_images=False)).read("isic.csv").decode("utf-8-sig").splitlines() == lines
    assert client_for("manager").get("/api/v1/studies/bcc/isic.csv?question=other").status_code == 400


def test_a_stratified_release_tests_the_rare_criterion_and_its_page_counts_positives(study):
    imports.import_metadata(study=study, data=b"image,patient\n001,P\n100,P\n", actor=None)
    release = build(study, stratified=True, rename_images=False)
    rows = rows_of(release, "consensus.csv")
    positives = Counter(row["split"] for row in rows if row["rare"] == "1")
    assert positives == {"train": 1, "validation": 1, "test": 1}
    assert len({row["split"] for row in rows if row["patient"]}) == 1
    assert release.summary["answers_by_split"][-1] == {"question": "rare", "answer": "1", "images": positives}
    assert (
        "Positive images in each split"
        in client_for("manager").get(reverse("release", args=["bcc", 1])).content.decode()
    )
