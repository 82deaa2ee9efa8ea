"""Everything that a study's results depend on, read at one revision, as arrays."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.db.models import Count, Q, QuerySet
from numpy.typing import NDArray

from annotations.database import NumberList, consistent_read
from annotations.studies import codewords, selectors
from annotations.studies.counted_readings import UNFLAGGED, uncorrected_readings
from annotations.studies.half_stored import require_whole
from annotations.studies.models import Case, Mode, Reading, Reference, Round, Study
from annotations.studies.rounds import standing_in
from concordance.agreement import retest
from concordance.agreement.retest import Uncorrected
from concordance.labels import Codes, Labels, LabelSet
from concordance.protocol import Protocol
from concordance.protocol.remarks import Confidence
from concordance.tables import natural_key


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The readings of `counted_readings.IN_STATISTICS`. `labels.images` is in number order, as are the arrays here."""

    study: Study
    labels: Labels
    reference: LabelSet | None
    seniority: dict[str, float]
    member_ids: list[int]
    image_ids: NDArray[np.int64]
    numbers: NDArray[np.int64]
    wanted: NDArray[np.int64]
    agreement_images: NDArray[np.bool_] | None  # in an adaptive study, the share that everyone reads
    uncorrected: list[Uncorrected]
    confidence: dict[str, NDArray[np.int8]]  # by the question that it is about, for each reading; 0 where there is none

    @cached_property
    def as_first_given(self) -> Codes:
        return retest.as_first_given(self.labels, self.uncorrected)


def take_snapshot(
    study_id: int, of_round: Round | None = None, *, of_numbers: Collection[int] | None = None
) -> Snapshot:
    """By default, of the round that gives the ground truth, and of every image."""
    with consistent_read():
        study = Study.objects.get(pk=study_id)
        require_whole(study)
        raters = sorted(
            selectors.raters_of(study).filter(excluded_reason=""), key=lambda member: natural_key(member.name)
        )
        images = Case.objects.analysed().filter(study=study).order_by("number")
        if of_numbers is not None:
            images = images.filter(number__in=of_numbers)
        columns = (
            list(zip(*images.values_list("name", "pk", "number", "wanted", "everyone_draw"), strict=True)) or [()] * 5
        )
        among = Q(assignment__member__study=study) if of_numbers is None else Q(assignment__image__in=columns[1])
        rows, packs = _read_readings(Reading.objects.filter(UNFLAGGED, standing_in(study, of_round), among))
        uncorrected = uncorrected_readings(study, among) if rows[:, 2].any() and of_round is None else []
        references = Reference.objects.filter(image__in=images.order_by(), is_current=True)
        known = list(references.order_by("image__number").values_list("image__name", "answers"))

    protocol, width = study.protocol, len(study.protocol.questions)
    image_ids, numbers, wanted = (np.array(column, dtype=np.int64) for column in columns[1:4])
    member_ids = [member.pk for member in raters]
    image, rater = _positions(rows[:, 0], image_ids), _positions(rows[:, 1], np.array(member_ids, dtype=np.int64))
    kept = np.flatnonzero((image >= 0) & (rater >= 0) & _follows_a_first(rows))
    kept = kept[np.lexsort((rows[kept, 2], rater[kept], image[kept]))]
    patterns = np.array([codewords.unpack(protocol, pack) for pack in packs], protocol.code_type).reshape(-1, width)
    labels = Labels(
        protocol,
        images=columns[0],
        raters=tuple(member.name for member in raters),
        image=image[kept],
        rater=rater[kept],
        occasion=rows[kept, 2].astype(np.int32),
        answers=patterns[rows[kept, 3]],
    )
    codes = np.array([codewords.reference_codes(protocol, answers) for _, answers in known], protocol.code_type)
    return Snapshot(
        study=study,
        labels=labels,
        reference=LabelSet(protocol, tuple(name for name, _ in known), codes) if (codes >= 0).any() else None,
        seniority={member.name: member.years for member in raters if member.years is not None},
        member_ids=member_ids,
        image_ids=image_ids,
        numbers=numbers,
        wanted=wanted,
        agreement_images=np.array(columns[4]) < study.everyone_percent if study.mode == Mode.ADAPTIVE else None,
        uncorrected=uncorrected,
        confidence={key: grades[rows[kept, 3]] for key, grades in _confidence(protocol, packs).items()},
    )


def _confidence(protocol: Protocol, packs: list[tuple[int, int, int, str]]) -> dict[str, NDArray[np.int8]]:
    asked = [remark for remark in protocol.remarks.values() if isinstance(remark, Confidence)]
    said = [codewords.remarks_in(protocol, pack) for pack in packs] if asked else []
    return {remark.about: np.array([each.get(remark.key, 0) for each in said], dtype=np.int8) for remark in asked}


def _read_readings(readings: QuerySet[Reading]) -> tuple[NDArray[np.int64], list[tuple[int, int, int, str]]]:
    """Rows of (image id, member id, occasion, pattern), and the distinct patterns, so each is unpacked once."""
    listed = NumberList("assignment__image", "assignment__member", "assignment__occasion")
    groups = list(readings.values_list(*codewords.Packed._fields).annotate(count=Count("*"), rows=listed))
    rows = np.fromstring(",".join(group[-1] for group in groups), dtype=np.int64, sep=",").reshape(-1, 3)
    patterns = np.repeat(np.arange(len(groups)), [group[-2] for group in groups])
    return np.column_stack([rows, patterns]), [group[:-2] for group in groups]


def _follows_a_first(rows: NDArray[np.int64]) -> NDArray[np.bool_]:
    """False for a repeat whose first reading was flagged later. Quicker here than in the database."""
    kept = rows[:, 2] == 0
    if not kept.all():
        pair = rows[:, 0] * (rows[:, 1].max() + 1) + rows[:, 1]
        kept[~kept] = np.isin(pair[~kept], pair[kept])
    return kept


def _positions(ids: NDArray[np.int64], known: NDArray[np.int64]) -> NDArray[np.int32]:
    """Where each id stands in `known`, or -1."""
    if not len(known):
        return np.full(len(ids), -1, dtype=np.int32)
    order = np.argsort(known)
    found = order[np.searchsorted(known, ids, sorter=order).clip(max=len(known) - 1)]
    return np.where(known[found] == ids, found, -1).astype(np.int32)
