"""COCO's JSON, with a rater on each annotation."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pycocotools import mask as coco

from concordance.errors import InputError
from concordance.regions.files.found import FoundMarks, about
from concordance.regions.masks import Mask, Size, checked_size, in_words, union
from concordance.report.language import gettext as _
from concordance.tables.names import image_key

RATER_KEYS = ("rater", "annotator", "reader")


class CocoImage(NamedTuple):
    """`answers` says, by rater and question, whether the feature is present: COCO itself cannot say that it is not."""

    name: str
    file_name: str
    size: Size
    answers: Mapping[str, Mapping[str, int]]


class CocoMark(NamedTuple):
    image: str
    question: str
    rle: dict[str, Any]
    area: int
    about: Mapping[str, str]

    @classmethod
    def of(cls, image: str, question: str, mask: Mask, **about: str) -> "CocoMark":
        return cls(image, question, mask.to_rle(), mask.area, about)


def is_coco(data: Any) -> bool:
    return isinstance(data, dict) and data.keys() >= {"images", "annotations", "categories"}


def read_coco(data: dict[str, Any]) -> FoundMarks:
    found = FoundMarks("COCO")
    questions = {category["id"]: category["name"] for category in data["categories"]}
    images = {image["id"]: image for image in data["images"]}
    names = {number: str(image.get("name") or image_key(image["file_name"])) for number, image in images.items()}
    for place, annotation in enumerate(data["annotations"], start=1):
        with about(_("annotation %s") % annotation.get("id", place)):
            name, image = names[annotation["image_id"]], images[annotation["image_id"]]
            with about(name):
                mask = _mask_of(annotation.get("segmentation"), checked_size((image["height"], image["width"])))
            found.add(name, _rater_of(annotation), questions[annotation["category_id"]], mask)
    for number, image in images.items():
        found.unlisted_is_absent &= "answers" not in image
        for rater, answers in image.get("answers", {}).items():
            for question in (key for key, answer in answers.items() if answer == 0):
                found.add(names[number], rater, question, Mask.empty((image["height"], image["width"])))
    return found


def _rater_of(annotation: dict[str, Any]) -> str:
    attributes = annotation.get("attributes")
    fields = {**(attributes if isinstance(attributes, dict) else {}), **annotation}
    for key in RATER_KEYS:
        if isinstance(fields.get(key), str | int):
            return str(fields[key])
    raise InputError(_('It does not say who drew it. Give each annotation a "rater".'))


def _mask_of(segmentation: Any, size: Size) -> Mask:
    if not segmentation:
        raise InputError(_("An annotation has no segmentation. A box alone does not outline a region."))
    if isinstance(segmentation, list):
        return union([Mask.of_polygon(size, polygon) for polygon in segmentation])
    mask = Mask.of_rle(segmentation)
    if mask.size != size:
        raise InputError(
            _("The mask is %(in_words)s, but the image is %(other)s.")
            % {"in_words": in_words(mask.size), "other": in_words(size)}
        )
    return mask


def coco_json(images: Sequence[CocoImage], questions: Mapping[str, str], marks: Iterable[CocoMark]) -> dict[str, Any]:
    """`questions` has each one's label by its key."""
    image_ids = {image.name: number for number, image in enumerate(images, start=1)}
    category_ids = {key: number for number, key in enumerate(questions, start=1)}
    annotations = []
    for number, mark in enumerate(marks, start=1):
        annotations.append(
            {
                "id": number,
                "image_id": image_ids[mark.image],
                "category_id": category_ids[mark.question],
                **mark.about,
                "segmentation": mark.rle,
                "area": mark.area,
                "bbox": coco.toBbox(mark.rle).tolist(),
                "iscrowd": 0,
            }
        )
    return {
        "info": {},
        "licenses": [],
        "images": [
            {
                "id": image_ids[image.name],
                "name": image.name,
                "file_name": image.file_name,
                "height": image.size[0],
                "width": image.size[1],
                "answers": image.answers,
            }
            for image in images
        ],
        "categories": [{"id": category_ids[key], "name": key, "label": label} for key, label in questions.items()],
        "annotations": annotations,
    }
