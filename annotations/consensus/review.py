"""What an adjudicator should look at, worked out once per result."""

from typing import TypedDict

import numpy as np
from django.db.models import F

from annotations.consensus.final_consensus import Truth, standing_decisions
from annotations.database import batches
from annotations.studies import codewords
from annotations.studies.counted_readings import VOTES
from annotations.studies.models import Reading, Study
from annotations.studies.rounds import standing_in
from annotations.studies.snapshot import Snapshot
from concordance.analysis.whole_study import Fit
from concordance.intervals import Floats
from concordance.truth.adaptive import WITHOUT_MAJORITY, lacks_majority
from concordance.truth.inference import ADJUDICATED, INFERRED, UNREAD
from concordance.votes import vote_counts

QUEUE_LENGTH = 500  # each decision brings a recompute, which refills it
LEAST_DOUBT = 0.2

# Image id, question key, the raters' answer, its best rival, the final answer, and the chance that theirs is wrong.
Doubted = tuple[int, str, int, int, int, float]


class Review(TypedDict):
    queue: list[tuple[int, str]]  # image id and question key: the `leading` first, each kind from the least certain
    leading: list[int]  # how many there are of each of `WITHOUT_MAJORITY`
    disputed: int  # undecided answers on which raters differ, or that go against them
    contradicted: list[int]  # ids of decisions
    doubted: list[Doubted]


def contradicted_decisions(study: Study) -> list[int]:
    """Decisions that a vote goes against, unless that rater had already given that answer."""
    decision = "assignment__image__decisions__"
    later = Reading.objects.filter(
        VOTES,
        standing_in(study),
        **{f"{decision}in": standing_decisions(study), "submitted_at__gt": F(f"{decision}created_at")},
    )
    columns = (decision + name for name in ("pk", "question", "answer", "created_at"))
    protocol, against = study.protocol, []
    for pk, key, level, at, assignment, *packed in later.values_list(*columns, "assignment", *codewords.Packed._fields):
        code = codewords.unpack(protocol, codewords.Packed(*packed))[protocol.index(key)]
        if code >= 0 and protocol.question(key).answers.text(code) != level:
            against.append((pk, protocol.index(key), code, at, assignment))

    revisions = _revisions_of({assignment for *_, assignment in against})
    found = set()
    for pk, column, code, at, assignment in against:
        before = [reading for reading in revisions[assignment] if reading.submitted_at <= at]
        if not before or before[-1].flag or codewords.unpack(protocol, before[-1].packed)[column] != code:
            found.add(pk)
    return sorted(found)


def _revisions_of(assignments: set[int]) -> dict[int, list[Reading]]:
    revisions: dict[int, list[Reading]] = {assignment: [] for assignment in assignments}
    for batch in batches(assignments, 500):
        for reading in Reading.objects.filter(assignment__in=batch, stale=False).order_by("revision"):
            revisions[reading.assignment_id].append(reading)
    return revisions


def build_review(snapshot: Snapshot, final: Truth, certainty: Floats, contradicted: list[int], fit: Fit) -> Review:
    rows, columns = np.nonzero(np.isin(final.status, (*WITHOUT_MAJORITY, INFERRED)))
    status, certainty = final.status[rows, columns], certainty[rows, columns]
    unsupported = lacks_majority(status, certainty)
    kinds = [unsupported & (status == code) for code in WITHOUT_MAJORITY]
    rank = np.select(kinds, range(len(WITHOUT_MAJORITY)), default=len(WITHOUT_MAJORITY))
    keys = snapshot.labels.protocol.keys
    for column, question in enumerate(snapshot.labels.protocol.questions):
        if not question.answers.are_categories:  # with no probability they come last, the furthest apart first
            own = columns == column
            rank[own], certainty[own] = (
                len(WITHOUT_MAJORITY) + 1,
                -question.answers.spread(snapshot.labels, column)[rows[own]],
            )
    first = np.lexsort((certainty, rank))[:QUEUE_LENGTH]
    return Review(
        queue=[(int(snapshot.image_ids[rows[i]]), keys[columns[i]]) for i in first],
        leading=[int(kind.sum()) for kind in kinds],
        disputed=len(rows),
        contradicted=contradicted,
        doubted=_doubted(final, fit, snapshot.image_ids.tolist()),
    )


def _doubted(final: Truth, fit: Fit, image_ids: list[int]) -> list[Doubted]:
    """The raters' answers that the pictures speak against, even unanimous ones, the likeliest to be wrong first."""
    labels, auto, found = fit.material.labels, fit.consensus["auto"], []
    for key, picture in fit.material.pictures.items():
        column = labels.protocol.index(key)
        is_open = (auto.answers[:, column] >= 0) & ~np.isin(final.status[:, column], (ADJUDICATED, UNREAD))
        rows = np.flatnonzero(is_open & picture.has_say)
        # Not the consensus's own probabilities, which take the side of unanimous raters.
        rivals = picture.of_rows(rows).added_to(
            auto.posteriors[column][rows], vote_counts(labels, key).sum(axis=1)[rows]
        )
        given = np.arange(len(rows)), auto.answers[rows, column]
        wrong = 1 - rivals[given]
        rivals[given] = -1
        is_doubted = (wrong >= LEAST_DOUBT) & (picture.scores[rows][given] < 0)
        for at in np.flatnonzero(is_doubted)[np.argsort(-wrong[is_doubted], kind="stable")[:QUEUE_LENGTH]].tolist():
            answers = int(given[1][at]), int(rivals[at].argmax()), int(final.answers[rows[at], column])
            found.append((image_ids[rows[at]], key, *answers, round(float(wrong[at]), 4)))
    return sorted(found, key=lambda each: -each[-1])[:QUEUE_LENGTH]
