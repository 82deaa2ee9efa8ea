"""Bring a result up to the newest readings without a fit, by recounting only the images that were read."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
from django.db import transaction
from django.utils import timezone

from annotations.consensus import final_consensus
from annotations.consensus.computation import final_truth, material_of
from annotations.consensus.models import Result, ResultPart
from annotations.consensus.picture_scores import Pictures, stored_pictures
from annotations.consensus.result_chunks import Chunk, chunk_index, decode_chunk, encode_chunk, joined, whole_chunk
from annotations.consensus.selectors import running_of, stored_result
from annotations.consensus.steering import steer
from annotations.database import consistent_read, take_lock
from annotations.studies.models import Study
from annotations.studies.services.revisions import STUDY_LOCK, images_changed
from annotations.studies.snapshot import Snapshot, take_snapshot
from concordance.analysis.running import Running
from concordance.truth.inference import methods_beside

MOST_IMAGES_AT_ONCE = 10_000

Parts = dict[tuple[int, bool], bytes | memoryview]  # by index, and whether it is recent


@dataclass(frozen=True, eq=False)
class Followed:
    """A result at `revision`, with the parts of it that are yet to be stored."""

    revision: int
    running: Running
    parts: Parts = field(default_factory=dict)

    def columns(self) -> dict[str, object]:
        overview = json.dumps(self.running.overview.to_dict(), allow_nan=False, separators=(",", ":"))
        counts = self.running.to_bytes()
        return {"revision": self.revision, "computed_at": timezone.now(), "statistics_json": overview, "counts": counts}

    def rows(self, study: Study) -> list[ResultPart]:
        return [
            ResultPart(result_id=study.pk, index=index, is_recent=is_recent, data=data)
            for (index, is_recent), data in self.parts.items()
        ]


@dataclass(frozen=True, eq=False)
class News:
    """The images that have been read since some revision, as they now stand."""

    snapshot: Snapshot
    decisions: list[final_consensus.Decided]
    pictures: Pictures

    @classmethod
    def since(cls, revision: int, study_id: int) -> "News | None":
        """None if more than readings has changed."""
        with consistent_read():
            study = Study.objects.filter(pk=study_id).first()
            numbers = images_changed(study, since=revision) if study else None
            if study is None or numbers is None or len(numbers) > MOST_IMAGES_AT_ONCE:
                return None
            snapshot = take_snapshot(study_id, of_numbers=numbers)
            decisions = final_consensus.standing_decisions(study).filter(image__in=snapshot.image_ids.tolist())
            return cls(snapshot, final_consensus.decided(decisions), stored_pictures(snapshot))

    @property
    def indices(self) -> set[int]:
        return set(map(chunk_index, self.snapshot.numbers.tolist()))


def follow(study_id: int) -> bool:
    """False if only a fit can bring the stored result up to date."""
    while True:
        with consistent_read():
            study = Study.objects.filter(pk=study_id).first()
            result = stored_result(study).defer("review", "protocol_json").first() if study else None
            if study is None or result is None:
                return False
            if result.revision >= study.revision:
                return True
            if (news := News.since(result.revision, study_id)) is None:
                return False
            parts = ResultPart.objects.filter(result=result, index__in=news.indices)
            stored = {(index, recent): data for index, recent, data in parts.values_list("index", "is_recent", "data")}
        followed = take_in(news, Followed(result.revision, running_of(study, result)), stored)
        if followed is None:
            return False
        if _store(study, result, followed):
            return True


def take_in(news: News, earlier: Followed, stored: Parts) -> Followed | None:
    """`stored` and `earlier` between them hold the parts that the news is about. None if it needs a fit."""
    snapshot, running, parts = news.snapshot, earlier.running, stored | earlier.parts
    if not running.can_follow or snapshot.labels.raters != running.raters:
        return None
    if not len(snapshot.numbers):
        return replace(earlier, revision=snapshot.study.revision)
    recent = {index: decode_chunk(parts[index, True]) for index in news.indices if (index, True) in parts}
    fitted = [decode_chunk(parts[index, False]) for index in sorted(news.indices) if (index, False) in parts]
    if not fitted:
        return None
    were = _among(snapshot.numbers, fitted)
    if recent:
        were = were.updated(_among(snapshot.numbers, recent.values()))
    if not np.array_equal(were.image_ids, snapshot.image_ids):
        return None

    labels = replace(snapshot.labels, image=were.image, rater=were.rater, occasion=were.occasion, answers=were.answers)
    before = material_of(replace(snapshot, labels=labels), as_given=were.answers - were.corrections)
    truths = {name: were.truths[name] for name in methods_beside(before.method)}
    running, consensus = running.followed(before, truths, material_of(snapshot, pictures=news.pictures))
    truth, certainty = final_truth(snapshot, consensus, news.decisions)
    steer(snapshot, truth, certainty)
    changed = {
        (index, True): encode_chunk(recent[index].updated(chunk) if index in recent else chunk)
        for index, chunk in whole_chunk(snapshot, consensus, certainty).by_index()
    }
    return Followed(snapshot.study.revision, running, earlier.parts | changed)


def _among(numbers: np.ndarray, chunks: Collection[Chunk]) -> Chunk:
    return joined([chunk.of_rows(np.flatnonzero(np.isin(chunk.numbers, numbers))) for chunk in chunks])


def _store(study: Study, earlier: Result, followed: Followed) -> bool:
    """False if a fit, a withdrawal or another worker has replaced `earlier` meanwhile."""
    columns, rows = followed.columns(), followed.rows(study)
    unchanged = stored_result(study).filter(revision=earlier.revision, fitted_revision=earlier.fitted_revision)
    with transaction.atomic():
        take_lock(STUDY_LOCK, study.pk, shared=True)
        if not unchanged.update(**columns):
            return False
        ResultPart.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["result", "index", "is_recent"], update_fields=["data"]
        )
    return True
