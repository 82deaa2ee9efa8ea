"""What a release holds besides readings, consensus and splits, as read from its own ZIP, for comparing releases."""

import csv
import hashlib
import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

from django.core.files.storage import default_storage

from annotations.releases.models import Contents, Release
from concordance.tables.writing import unescaped

REFERENCE = "reference:"  # and a question's key, as the name of an image's fact
DETAILS = ("age", "sex", "site", "lesion", "patient")
MASK_FACTS = ("marks", "masks")  # the raters', and the consensus
NUMBERED_FILES = ("README.md", "croissant.json", "release.json")  # they state the number, so always differ


@dataclass(frozen=True)
class Inventory:
    """`images` has each image's facts by its id, without blanks or its name. `files` and `methods` are digests."""

    images: dict[str, dict[str, str]]
    settings: dict[str, Any]
    files: dict[str, str]
    methods: dict[str, str]

    def encode(self) -> str:
        return json.dumps(vars(self), ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def decode(cls, text: str) -> "Inventory":
        return cls(**json.loads(text))


def inventory_of(release: Release, image_ids: Sequence[int]) -> Inventory | None:
    """None if the release was stored without one, and its ZIP is gone."""
    if stored := Contents.objects.values_list("inventory", flat=True).get(release=release):
        return Inventory.decode(stored)
    if not release.path:
        return None
    try:
        with default_storage.open(release.path) as file:
            return read_inventory(file, image_ids)
    except FileNotFoundError:
        return None


def read_inventory(file: IO[bytes], image_ids: Sequence[int]) -> Inventory:
    """`image_ids` follow the rows of images.csv."""
    with zipfile.ZipFile(file) as archive:
        lines = (line.partition("  ") for line in archive.read("SHA256SUMS").decode().splitlines())
        digests = {path: digest for digest, _gap, path in lines}
        methods = archive.read("README.md").decode().rpartition("\n## Methods\n")[2]
        return Inventory(
            images=_image_facts(archive, image_ids, digests),
            settings=_settings(archive),
            files={path: digest for path, digest in digests.items() if "/" not in path and path not in NUMBERED_FILES},
            methods={
                title: hashlib.sha256(text.encode()).hexdigest()
                for title, text in re.findall(r"^\*\*(.+?)\.\*\* (.*)", methods, re.MULTILINE)
            },
        )


def _rows(archive: zipfile.ZipFile, name: str) -> Iterator[dict[str, str]]:
    if name in archive.namelist():
        with io.TextIOWrapper(archive.open(name), encoding="utf-8", newline="") as text:
            rows = csv.reader(text)
            header = list(map(unescaped, next(rows)))
            for row in rows:
                yield dict(zip(header, map(unescaped, row) if "'" in "".join(row) else row, strict=True))


def _image_facts(
    archive: zipfile.ZipFile, image_ids: Sequence[int], digests: dict[str, str]
) -> dict[str, dict[str, str]]:
    references = {row.pop("image"): row for row in _rows(archive, "reference.csv")}
    files = defaultdict(list)
    for row in _rows(archive, "image_files.csv"):  # only if an image has several
        files[row["image"]].append(row["file"])
    images, drawn = {}, {name: _mask_digests(archive, f"{name}.json") for name in MASK_FACTS}
    for pk, about, owners in zip(image_ids, _rows(archive, "images.csv"), _rows(archive, "splits.csv"), strict=True):
        row = about | owners
        pictures = [digests.get(path, "") for path in files.get(row["image"], [row["file"]])]
        facts = {name: row[name] for name in DETAILS} | {"picture": " ".join(pictures)}
        facts |= {REFERENCE + key: answer for key, answer in references.get(row["image"], {}).items()}
        facts |= {name: digests_by_image.get(row["image"], "") for name, digests_by_image in drawn.items()}
        images[str(pk)] = {name: value for name, value in facts.items() if value}
    return images


def _mask_digests(archive: zipfile.ZipFile, name: str) -> dict[str, str]:
    """By image, of all its masks in a COCO file."""
    if name not in archive.namelist():
        return {}
    coco, masks = json.loads(archive.read(name)), defaultdict(list)
    images, questions = ({each["id"]: each["name"] for each in coco[part]} for part in ("images", "categories"))
    for each in coco["annotations"]:
        masks[images[each["image_id"]]].append(
            (each["rater"], questions[each["category_id"]], each["segmentation"]["counts"])
        )
    return {image: hashlib.sha256(repr(sorted(own)).encode()).hexdigest() for image, own in masks.items()}


def _settings(archive: zipfile.ZipFile) -> dict[str, Any]:
    identity, settings = (json.loads(archive.read(name)) for name in ("release.json", "settings.json"))
    compared = settings["agreement_images"]
    return {
        "title": identity["title"],
        "software": identity["software"],
        "seniority": settings["seniority"],
        "agreement_images": None if compared is None else len(compared),
    }
