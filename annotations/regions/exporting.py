"""Masks as PNG files and COCO. The export and a release write the same files, under their own names."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from annotations.consensus.scheduling import catch_up
from annotations.database import consistent_read
from annotations.regions.selectors import final_answers
from annotations.regions.votes import Votes, masks_of, overlay_of, votes_of
from annotations.studies.marks import rle_of, standing_regions
from annotations.studies.models import Case, Picture, Study
from concordance.protocol import Protocol
from concordance.regions.files.coco import CocoImage, CocoMark, coco_json
from concordance.regions.files.png import RATERS_FOLDER, file_name, grey_png, mask_png
from concordance.regions.masks import Mask, Size
from concordance.regions.overlay import Overlay
from concordance.tables import csv_chunks

FILES = {
    "masks/": "PNG masks, in which 255 is marked: `raters/IMAGE/RATER/QUESTION.png`, and `IMAGE/QUESTION.png` under "
    "`majority/`, `staple/`, `votes/` (the share of those who marked it) and `consensus/`. An empty one means absent.",
    "masks.csv": "A row per image and drawn feature. `source` says what its mask in `consensus/` is: `adjudicated`, "
    "`majority`, `absent`, or `none` where it is undecided or the marks share no majority.",
    "masks.json": "The masks of `consensus/`, as COCO.",
    "marks.json": "Each rater's marks, as COCO.",
}
COLUMNS = ("image", "question", "answered", "marked", "mean_dice", "majority_pixels", "staple_pixels", "source", "file")

_EMPTY_SIZES_KEPT = 8


@dataclass(frozen=True)
class Marked:
    """A study's votes and decided masks at one revision. Read it inside `consistent_read()`."""

    votes: Votes
    decided: Mapping[tuple[int, str], dict[str, Any]]
    frames: Mapping[int, Size]

    @classmethod
    def of(cls, study: Study) -> "Marked":
        if not study.protocol.drawn:
            return cls({}, {}, {})
        firsts = Picture.objects.filter(study=study, position=0).values_list("case", "file__height", "file__width")
        drawn = Case.objects.filter(study=study, picture_count=0).exclude(drawings=None)
        sizes = [*drawn.values_list("pk", "drawings__height", "drawings__width").distinct(), *firsts]
        decided = {(each.image_id, each.question): rle_of(each) for each in standing_regions(study)}
        return cls(votes_of(study), decided, {image: (height, width) for image, height, width in sizes})

    def final_mask(self, image: int, key: str, answer: int, overlay: Overlay | None) -> tuple[str, Mask | None]:
        """With its source. A mask never goes against the final `answer` on whether the feature is present."""
        if answer == 0:
            return "absent", Mask.empty(self.frames[image])
        if answer == 1 and (image, key) in self.decided:
            return "adjudicated", Mask.of_rle(self.decided[image, key])
        majority = overlay.consensus() if overlay and answer == 1 else None
        return ("majority", majority) if majority and majority.area else ("none", None)


@dataclass(frozen=True)
class ImageNames:
    name: str
    folder: str
    picture: str


@dataclass
class MaskFiles:
    """`images` are by id, in order, and `raters` by member id. `answers` are the final ones, by image and question."""

    protocol: Protocol
    marked: Marked
    images: Mapping[int, ImageNames]
    raters: Mapping[int, str]
    answers: Mapping[int, Mapping[str, int]]
    _rows: list[tuple[Any, ...]] = field(default_factory=list)
    _marks: list[CocoMark] = field(default_factory=list)
    _finals: list[CocoMark] = field(default_factory=list)

    @classmethod
    def of(cls, study: Study) -> "MaskFiles":
        """Under the study's own names."""
        catch_up(study)
        with consistent_read():
            marked, answers = Marked.of(study), final_answers(study)
            names = list(Case.objects.analysed().filter(study=study).order_by("number").values_list("pk", "name"))
            raters = dict(study.members.values_list("pk", "name"))
        images = {pk: ImageNames(name, file_name(name, portable=True), name) for pk, name in names}
        return cls(study.protocol, marked, images, raters, answers)

    @property
    def image_ids(self) -> list[int]:
        return [pk for pk in self.images if pk in self.marked.votes and pk in self.marked.frames]

    def files(self) -> Iterator[tuple[str, bytes]]:
        """One image is in memory at a time, but for the encoded masks that the COCO files need."""
        for image in self.image_ids:
            yield from self._masks_on(image)
        yield "masks.csv", b"".join(csv_chunks([COLUMNS, *self._rows]))
        finals = {
            pk: {"consensus": {k: a for k, a in self.answers.get(pk, {}).items() if a >= 0}} for pk in self.image_ids
        }
        yield "masks.json", self._coco(self._finals, finals)
        yield "marks.json", self._coco(self._marks, self._raters_answers())

    def raters_coco(self) -> bytes:
        marks = [
            CocoMark.of(self.images[image].name, key, mask, rater=self.raters[member])
            for image in self.image_ids
            for key, masks in sorted(masks_of(self.marked.votes[image]).items())
            for member, mask in masks.items()
        ]
        return self._coco(marks, self._raters_answers())

    def _raters_answers(self) -> dict[int, dict[str, Mapping[str, int]]]:
        votes = self.marked.votes
        return {
            pk: {self.raters[each.member]: each.answers for each in votes[pk] if each.answers} for pk in self.image_ids
        }

    def _masks_on(self, image: int) -> Iterator[tuple[str, bytes]]:
        names, votes = self.images[image], self.marked.votes[image]
        masks, empty = masks_of(votes), Mask.empty(self.marked.frames[image])
        for question in self.protocol.drawn:
            key, own = question.key, masks.get(question.key, {})
            for vote in sorted(votes, key=lambda vote: self.raters[vote.member]):
                rater, mask = self.raters[vote.member], own.get(vote.member)
                if mask:
                    self._marks.append(CocoMark.of(names.name, key, mask, rater=rater))
                if mask or vote.answers.get(key) == 0:
                    path = mask_path(RATERS_FOLDER, f"{names.folder}/{file_name(rater, portable=True)}", key)
                    yield path, _png(mask or empty)
            overlay = overlay_of(own) if own else None
            if overlay:
                yield mask_path("majority", names.folder, key), _png(overlay.consensus("majority"))
                yield mask_path("votes", names.folder, key), grey_png(overlay.vote_shares())
            if overlay and overlay.has_staple:
                yield mask_path("staple", names.folder, key), _png(overlay.consensus("staple"))
            source, final = self.marked.final_mask(image, key, self.answers.get(image, {}).get(key, -1), overlay)
            path = mask_path("consensus", names.folder, key) if final else ""
            if final:
                yield path, _png(final)
            if final and final.area:
                self._finals.append(CocoMark.of(names.name, key, final, rater="consensus", source=source))
            found = overlay.overlap() if overlay else None
            figures = (
                (found.mean_dice and round(found.mean_dice, 6), found.majority_pixels, found.staple_pixels)
                if found
                else (None,) * 3
            )
            answered = sum(key in vote.answers for vote in votes)
            self._rows.append((names.name, key, answered, len(own), *figures, source, path))

    def _coco(self, marks: list[CocoMark], answers: Mapping[int, Mapping[str, Mapping[str, int]]]) -> bytes:
        images = [
            CocoImage(self.images[pk].name, self.images[pk].picture, self.marked.frames[pk], answers[pk])
            for pk in self.image_ids
        ]
        questions = {question.key: question.written_title for question in self.protocol.drawn}
        return json.dumps(coco_json(images, questions, marks), sort_keys=True, separators=(",", ":")).encode()


def mask_path(kind: str, folder: str, key: str) -> str:
    return f"masks/{kind}/{folder}/{file_name(key, portable=True)}.png"


def _png(mask: Mask) -> bytes:
    return mask_png(mask) if mask.area else _empty_png(mask.size)


@lru_cache(maxsize=_EMPTY_SIZES_KEPT)
def _empty_png(size: Size) -> bytes:
    return mask_png(Mask.empty(size))
