"""Marks in three forms: COCO's encoding in the API, a `Mask` in `concordance`, and a `Drawing` in the database."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotations.studies import codewords
from annotations.studies.models import Case, Drawing, Reading, RegionDecision, Study
from concordance.errors import InputError
from concordance.protocol import Protocol
from concordance.regions.masks import Mask, Size, in_words

Counts = dict[str, str]  # by question


def parse_marks(protocol: Protocol, marks: Mapping[str, Any]) -> tuple[Counts, set[Size]]:
    """In one spelling, so that equal marks are equal text, and without those that are empty."""
    counts, sizes = {}, set()
    for key, rle in marks.items():
        if not protocol.question(key).answers.are_drawn:
            raise InputError(_("%s is not a question that is drawn.") % key)
        try:
            mask = Mask.of_rle(rle)
        except InputError as error:
            raise InputError(f"{key}: {error}") from None
        if mask.area:
            counts[key] = mask.to_rle()["counts"]
            sizes.add(mask.size)
    return counts, sizes


def frame_of(image: Case) -> Size | None:
    """The size of its picture or, while it has none, of the marks that it has."""
    if file := image.first_file:
        return file.height, file.width
    return image.drawings.values_list("height", "width").first()


def require_frame(sizes: set[Size], frame: Size | None, name: str = "") -> None:
    """`name` is the image's, for someone who may know it."""
    for size in sorted(sizes):
        frame = frame or size
        if size != frame:
            words = {"marks": in_words(size), "picture": in_words(frame)}
            cause = _("The marks are %(marks)s, but the picture is %(picture)s.") % words
            turned = _("Pictures are stored upright, so turn the marks too.") if size == frame[::-1] else ""
            raise InputError(f"{name}: {cause} {turned}".strip(": "))


def present_among(protocol: Protocol, codes: Sequence[int], counts: Mapping[str, str]) -> Counts:
    return {key: text for key, text in counts.items() if key in protocol.keys and codes[protocol.index(key)] == 1}


def counts_of(protocol: Protocol, reading: Reading) -> Counts:
    if reading.drawing is None:
        return {}
    return present_among(protocol, codewords.unpack(protocol, reading.packed), reading.drawing.marks)


def rles_of(protocol: Protocol, reading: Reading) -> dict[str, dict[str, Any]]:
    size = list(reading.drawing.size) if reading.drawing else []
    return {key: {"size": size, "counts": text} for key, text in counts_of(protocol, reading).items()}


def rle_of(decision: RegionDecision) -> dict[str, Any]:
    return {"size": list(decision.size), "counts": decision.counts}


def standing_regions(study: Study) -> QuerySet[RegionDecision]:
    keys = [question.key for question in study.protocol.drawn]
    return RegionDecision.objects.filter(image__study=study, question__in=keys, is_current=True).exclude(counts="")


def store_drawing(image_id: int, size: Size, counts: Counts) -> Drawing:
    return Drawing.objects.create(image_id=image_id, height=size[0], width=size[1], marks=counts)


def joint_drawing(protocol: Protocol, readings: Sequence[Reading]) -> Drawing | None:
    """Saved, with the marks of all these readings of one image. Of one feature's, the last counts."""
    drawings = [reading.drawing for reading in readings if reading.drawing]
    if len(drawings) < 2:
        return next(iter(drawings), None)
    counts = {key: text for reading in readings for key, text in counts_of(protocol, reading).items()}
    return store_drawing(drawings[0].image_id, drawings[0].size, counts)


def unmarked(study: Study) -> list[str]:
    """The drawn questions that have no mark and no decided mask, and so may stop being drawn."""
    drawings, decided = Drawing.objects.filter(image__study=study), standing_regions(study)
    keys = [question.key for question in study.protocol.drawn]
    return [
        key
        for key in keys
        if not (drawings.filter(marks__has_key=key).exists() or decided.filter(question=key).exists())
    ]
