"""The adjudicator's queue, and what they are shown of one disputed answer. No rater is named."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from annotations.consensus import final_consensus, selectors
from annotations.consensus.models import Decision, Result
from annotations.studies import codewords
from annotations.studies.counted_readings import VOTES
from annotations.studies.models import Case, Reading
from annotations.studies.rounds import standing_in
from annotations.studies.selectors import Access
from concordance.labels import UNANSWERED
from concordance.protocol import Question
from concordance.truth.adaptive import WITHOUT_MAJORITY
from concordance.truth.inference import STATUSES, by_people_alone


@dataclass(frozen=True)
class Queue:
    """`waiting` is its head, as (image id, question key). `total` and `leading`, by status, count all of it."""

    waiting: list[tuple[int, str]]
    total: int
    leading: dict[str, int]
    contradicted: set[int]


@dataclass(frozen=True)
class Dispute:
    """`votes` are by answer code. `inferred` is negative for a tie, or before the first result. `certainty` is its."""

    image: Case
    question: Question
    votes: Counter[int]
    inferred: int
    certainty: float
    status: str
    decisions: list[Decision]
    is_by_picture: bool


@dataclass(frozen=True)
class Doubt:
    """The raters' answer, which the picture speaks against. `chance` is the probability that it is wrong."""

    image: Case
    question: Question
    given: int
    rival: int
    final: int
    chance: float


def _decided_among(access: Access, images: Collection[int]) -> set[tuple[int, str]]:
    standing = final_consensus.standing_decisions(access.study)
    return set(standing.filter(image__in=images).values_list("image", "question"))


def doubts_for(access: Access, result: Result | None) -> list[Doubt]:
    """Less what has been decided or excluded since the list was made."""
    access.require("adjudicates")
    stored = result.review["doubted"] if result else []
    images = Case.objects.analysed().in_bulk({pk for pk, *_ in stored})
    decided = _decided_among(access, images)
    return [
        Doubt(images[pk], access.study.protocol.question(key), *rest)
        for pk, key, *rest in stored
        if pk in images and (pk, key) not in decided
    ]


def queue_for(access: Access, result: Result | None) -> Queue:
    """The stored queue, less what has been decided or excluded since it was made."""
    access.require("adjudicates")
    if result is None:
        return Queue([], 0, {}, set())
    review = result.review
    stored = [(image_id, key) for image_id, key in review["queue"]]
    images = set(Case.objects.analysed().filter(pk__in={pk for pk, _ in stored}).values_list("pk", flat=True))
    standing = final_consensus.standing_decisions(access.study)
    decided = _decided_among(access, images)
    gone = [position for position, entry in enumerate(stored) if entry in decided or entry[0] not in images]
    leading, start = {}, 0
    for status, count in zip(WITHOUT_MAJORITY, review["leading"], strict=True):
        leading[STATUSES[status]] = count - sum(start <= position < start + count for position in gone)
        start += count
    return Queue(
        waiting=[entry for entry in stored if entry not in decided and entry[0] in images],
        total=review["disputed"] - len(gone),
        leading=leading,
        contradicted=set(standing.filter(pk__in=review["contradicted"]).values_list("pk", flat=True)),
    )


def dispute_for(access: Access, result: Result | None, image: Case, key: str) -> Dispute:
    access.require("adjudicates")
    protocol = access.study.protocol
    column = protocol.index(key)
    readings = Reading.objects.filter(VOTES, standing_in(access.study), assignment__image=image)
    votes = Counter(codewords.unpack(protocol, reading.packed)[column] for reading in readings)
    del votes[UNANSWERED]
    inferred, certainty, status, is_by_picture = UNANSWERED, 0.0, "unread", False
    chunk = next(selectors.chunks_of(result, from_number=image.number), None) if result else None
    if result and chunk and image.pk in chunk.image_ids:
        truth, cell = chunk.truths[result.method], (chunk.image_ids.tolist().index(image.pk), column)
        inferred, certainty = int(truth.answers[cell]), float(chunk.certainty[cell])
        status = STATUSES[truth.status[cell]]
        is_by_picture = inferred != chunk.truths[by_people_alone(result.method)].answers[cell]
    decisions = selectors.decisions_for(access).filter(image=image, question=key).select_related("author")
    return Dispute(
        image,
        protocol.questions[column],
        votes,
        inferred,
        certainty,
        status,
        list(decisions.order_by("-pk")),
        is_by_picture,
    )
