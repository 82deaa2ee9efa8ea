"""The `regions` command, on each form of marks."""

import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw

from concordance.errors import InputError
from concordance.regions.files.reading import read_marks
from tests.commands import printed_by
from tests.factories import picture
from tests.regions.support import SIZE, box, in_png, png, rle
from tests.shared_data import shared

ANA, BEN = box(0, 0, 10, 10), box(5, 0, 15, 10)


def saved(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return folder


def brush(marked):
    """Label Studio's packing of RGBA bytes, with every run given 16 bits for its length."""
    values = np.repeat(255 * marked.ravel(), 4)
    starts = np.flatnonzero(np.diff(values, prepend=-1))
    bits = f"{len(values):032b}{7:05b}" + "".join(f"{size - 1:04b}" for size in (3, 4, 8, 16))
    for start, length in zip(starts, np.diff(starts, append=len(values)), strict=True):
        bits += f"111{length - 1:016b}{values[start]:08b}"
    return np.packbits([int(bit) for bit in bits]).tolist()


def label_studio(first, second):
    frame = {"original_height": SIZE[0], "original_width": SIZE[1], "from_name": "tag"}
    annotations = [{"completed_by": who, "result": [frame | result]} for who, result in enumerate((first, second), 1)]
    return [{"id": 1, "data": {"image": "/data/upload/1/0a1b2c3d-lesion.jpg"}, "annotations": annotations}]


def coco(*annotations):
    return {
        "images": [{"id": 7, "file_name": "lesion.jpg", "height": SIZE[0], "width": SIZE[1]}],
        "categories": [{"id": 2, "name": "dots"}],
        "annotations": [{"image_id": 7, "category_id": 2, **each} for each in annotations],
    }


CORNERS = [(5, 0), (15, 0), (15, 10), (5, 10)]
FORMS = {
    "png": {"lesion/ana/dots.png": png(ANA), "lesion/ben/dots.png": png(BEN.astype("u1"))},
    "coco": {
        "marks.json": coco(
            {"rater": "ana", "segmentation": rle(ANA)},
            {"attributes": {"rater": "ben"}, "segmentation": [np.ravel(CORNERS).tolist()]},
        )
    },
    "label studio": {
        "export.json": label_studio(
            {"type": "brushlabels", "value": {"rle": brush(ANA), "brushlabels": ["dots"]}},
            {
                "type": "polygonlabels",
                "value": {"points": [[x / 0.48, y / 0.36] for x, y in CORNERS], "polygonlabels": ["dots"]},
            },
        )
    },
}


FORMS["magic wand"] = {
    "export.json": label_studio(
        *({"type": "magicwand", "from_name": "dots", "value": {"rle": brush(each)}} for each in (ANA, BEN))
    )
}


def paletted(indices, colours):
    picture = Image.fromarray(indices.astype("u1")).convert("P")
    picture.putpalette(colours)
    return picture


@pytest.mark.parametrize(
    "picture",
    [
        paletted(~ANA, [255, 255, 255, 0, 0, 0]),
        paletted(ANA, [0, 0, 0, 128, 0, 0]),
        Image.fromarray(ANA.astype("u2")),
        Image.fromarray(np.dstack([ANA * 255] * 3 + [~box(40, 30, 41, 31) * 255]).astype("u1")),
        Image.fromarray(np.dstack([ANA * 0] * 3 + [ANA * 255]).astype("u1")),
    ],
)
def test_a_png_is_read_as_it_looks(picture, tmp_path):
    (tmp_path / "a" / "ana").mkdir(parents=True)
    picture.save(tmp_path / "a" / "ana" / "dots.png")
    assert np.array_equal(read_marks(tmp_path).marks["a"]["ana"]["dots"].to_array(), ANA)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_result(form, tmp_path):
    folder = saved(tmp_path / "marks", FORMS[form])
    for path in (folder, shutil.make_archive(tmp_path / "packed", "zip", folder)):
        (found,) = json.loads(printed_by("regions", path, "--json", "--masks", tmp_path / "out"))["images"]
        assert (found["image"], found["question"], found["mean_dice"]) == ("lesion", "dots", 0.5)
        assert np.array_equal(in_png((tmp_path / "out/lesion/dots.png").read_bytes()), 255 * (ANA & BEN))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a/ana/dots.png": png(ANA), "a/ben/dots.png": png(BEN.T)}, "a/ben/dots.png: The mask is 36 × 48 pixels"),
        ({"a/ana/dots.png": b"text"}, "a/ana/dots.png: It is not a PNG"),
        ({"a/ana/dots.png": picture(0)}, "too many colours"),
        ({"dots.png": png(ANA)}, "IMAGE/RATER/QUESTION.png"),
        ({"m.json": coco({"segmentation": rle(ANA)})}, "who drew it"),
        ({"m.json": coco({"rater": "ana", "segmentation": rle(ANA.T)})}, "lesion: The mask is 36 × 48"),
        ({"m.json": coco({"rater": "ana", "bbox": [0, 0, 4, 4]})}, "A box alone"),
        ({"m.json": label_studio(*[{"type": "rectanglelabels"}] * 2)}, "Only brushes and polygons"),
        ({"m.json": label_studio(*[{"type": "brush", "value": {"rle": 10**9}}] * 2)}, "not laid out"),
        ({"m.json": b"{"}, "not valid JSON"),
    ],
)
def test_a_doubtful_file_is_refused_by_name(files, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        printed_by("regions", saved(tmp_path, files))


def test_accents_stored_apart_and_sizes_with_a_point_are_read_as_usual(tmp_path):
    data = coco({"rater": "Begon\u0303a", "segmentation": rle(ANA)})
    data["images"][0] |= {"height": 36.0, "width": 48.0}
    assert read_marks(saved(tmp_path, {"m.json": data})).marks["lesion"]["Bego\u00f1a"]["dots"].to_rle() == rle(ANA)


def test_the_isic_experts_give_the_expected_figures():
    folder = shared("regions/isic-easy")
    found = json.loads(printed_by("regions", folder, "--json"))
    assert (found["overall"]["pairs"], round(found["overall"]["dice"]["value"], 4)) == (657, 0.4822)
    rows = {(row["image"], row["question"]): row for row in found["images"]}
    expected = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    assert len(expected) > 100
    for wanted in expected:
        row = rows[wanted["image"], wanted["question"]]
        assert row["mean_dice"] == pytest.approx(float(wanted["mean_dice"]), abs=1e-6)
        assert row["majority_pixels"] == int(wanted["majority_pixels"])
        staple = pytest.approx(int(wanted["staple_pixels"]), rel=0.01) if wanted["staple_pixels"] else None
        assert row["staple_pixels"] == staple


def test_darwins_polygons_cover_what_pillow_fills():
    folder = shared("regions/dermx")
    found, checked = read_marks(folder), 0
    assert (len(found.marks), len(found.raters)) == (15, 8)
    for path in sorted(folder.rglob("*.json"))[::6]:
        data, (rater, _, image) = json.loads(path.read_text()), path.stem.partition("_")
        for name, mask in found.marks[image][rater].items():
            shapes = [each for each in data["annotations"] if each["name"] == name and "tag" not in each]
            if all("polygon" in each for each in shapes) and mask.area > 5000:
                picture = Image.new("1", mask.size[::-1])
                for each in shapes:
                    ImageDraw.Draw(picture).polygon([(p["x"], p["y"]) for p in each["polygon"]["path"]], fill=1)
                assert (mask.to_array() & picture).sum() > 0.97 * mask.area > 0.75 * np.sum(picture)
                checked += 1
    assert checked > 5
