"""A study's readings and consensus as rows, produced one at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import Any, Literal

import numpy as np
from django.db import models
from django.db.models import BooleanField, Exists, ExpressionWrapper, When
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from annotations.consensus import final_consensus, scheduling, selectors
from annotations.consensus.formats import Export, Record
from annotations.consensus.models import Result, ResultPart
from annotations.consensus.result_chunks import Chunk, chunk_index, decode_chunk
from annotations.consensus.soft_labels import SoftLabels, one_hot_question, one_hot_rows, soft_columns
from annotations.database import consistent_read
from annotations.errors import Conflict
from annotations.studies import codewords
from annotations.studies.counted_readings import ANALYSED, IN_STATISTICS
from annotations.studies.half_stored import HalfStored
from annotations.studies.models import Case, Reading, Study
from annotations.studies.rounds import about_truth_round, has_rounds, rounds_of, standing_in
from concordance.errors import InputError
from concordance.labels import codeword
from concordance.protocol import Protocol
from concordance.tables.exported import HISTORY_COLUMNS
from concordance.truth.inference import IMAGE_AIDED, STATUSES, methods_beside
from concordance.truth.picture_evidence import NOT_LEARNED, TOO_FEW
from concordance.votes import count_votes

Scope = Literal["current", "counted", "history"]
READING_COLUMNS = ("codeword", "occasion", "revision", "blind", "surplus", "seconds", "submitted_at", "flag", "comment")
ROWS_AT_ONCE = 2000


def readings_export(study: Study, scope: Scope = "current") -> Export:
    """`current` and `counted` leave out training and exclusions; `history` is every revision of everything.

    The column `counted` says whether the statistics use that row.
    """
    protocol = study.protocol
    in_statistics = IN_STATISTICS & standing_in(study)
    counted = ExpressionWrapper(in_statistics, output_field=BooleanField())
    readings = Reading.objects.filter(assignment__member__study=study).annotate(counted=counted)
    timing: str | models.Case = "seconds"
    if scope == "history":
        readings = readings.exclude(assignment__image__in=study.holds.exclude(image=None).values("image"))
        timing = models.Case(When(revision=1, then="seconds"), default="correction_seconds")
        extra = ["is_current", "counted", "assignment__image__is_training"]
        extra += ["assignment__image__excluded_reason", "assignment__member__excluded_reason"]
    else:
        extra = ["counted"]
        readings = readings.filter(in_statistics) if scope == "counted" else readings.filter(ANALYSED, is_current=True)
    # The rows are read only as they are sent, and an import may have begun by then.
    importing = Exists(Study.objects.filter(pk=study.pk).exclude(import_moved_at=None))
    rows = readings.order_by(
        "assignment__image__number", "assignment__member", "assignment__round", "assignment__occasion", "revision"
    ).values_list(
        *("assignment__image__name", "assignment__member__name", *codewords.Packed._fields, "assignment__occasion"),
        *("revision", "blind", "surplus", timing, "submitted_at", "flag", "comment", "assignment__round", *extra),
        importing,
    )

    @lru_cache(maxsize=10_000)
    def unpack(packed: tuple[int, int, int, str]) -> tuple[tuple[int, ...], str, list[str | int | None]]:
        codes = codewords.unpack(protocol, packed)
        return (
            tuple(codes),
            codeword(protocol, codes),
            list(map(codewords.remarks_in(protocol, packed).get, protocol.remarks)),
        )

    round_cells = {each.pk: [each.key] * has_rounds(study) for each in rounds_of(study)}

    def records() -> Iterator[Record]:
        for row in rows.iterator(chunk_size=ROWS_AT_ONCE):
            if row[-1]:
                raise HalfStored
            codes, word, remarks = unpack(row[2:6])
            occasion, revision, blind, surplus, seconds, at = row[6:12]
            when = at.isoformat(timespec="seconds")
            yield (
                row[:2],
                codes,
                (
                    word,
                    occasion + 1,
                    revision,
                    blind,
                    surplus,
                    seconds,
                    when,
                    *row[12:14],
                    *remarks,
                    *round_cells[row[14]],
                    *row[15:-1],
                ),
            )

    tail = (*READING_COLUMNS, *protocol.remarks, *["round"] * has_rounds(study))
    tail += HISTORY_COLUMNS if scope == "history" else ("counted",)
    return Export("readings", protocol, {"study": study.slug, "scope": scope}, ("image", "rater"), tail, records())


def consensus_export(study: Study, method: str | None = None, *, adjudicated: bool = True) -> Export:
    """A row per image, by the study's method unless another is named.

    The result is first brought up to date, and is always a settled one.
    Each row names its revision, in case a worker did not get that far.
    """
    scheduling.catch_up(study)
    with consistent_read():
        result = selectors.stored_result(study).only("fitted_revision", "method").first()
        if result is None:
            raise Conflict(_("The consensus is still being computed. Try again in a few seconds."))
        fitted = ResultPart.objects.filter(result=result, is_recent=False)
        stored = list(fitted.order_by("index").values_list("index", "data"))
        decisions = defaultdict(list)
        if adjudicated:
            for number, image, question, answer in final_consensus.standing_decisions(study).values_list(
                "image__number", "image", "question", "answer"
            ):
                decisions[chunk_index(number)].append((image, question, answer))
    protocol, chosen, revision = study.protocol, method or result.method, result.fitted_revision
    if chosen not in methods_beside(result.method):
        raise Conflict(_("An image-aided consensus exists only where it is the study's method. Choose it in Design."))
    if chosen == IMAGE_AIDED:
        require_pictures_learned(study, result)
    of_round = about_truth_round(study)

    def records() -> Iterator[Record]:
        for index, data in stored:
            chunk = decode_chunk(data)
            truth = final_consensus.overrule(protocol, chunk.image_ids, chunk.truths[chosen], decisions[index])
            images = Case.objects.present().filter(study=study, number__range=chunk.numbers[[0, -1]].tolist())
            known = {pk: rest for pk, *rest in images.values_list("pk", "name", "lesion", "patient")}
            answered = consensus_records(protocol, truth, chunk.readings_per_image())
            soft = _soft_labels(protocol, chunk, chosen, truth).cells(len(chunk.image_ids))
            for pk, (codes, cells), by_answer in zip(chunk.image_ids.tolist(), answered, soft, strict=True):
                if pk in known:
                    name, lesion, patient = known[pk]
                    yield (name,), codes, (*cells, chosen, revision, lesion, patient, *of_round.values(), *by_answer)

    probabilities = [f"{question.key}_probability" for question in protocol.categorical]
    statuses = [f"{key}_status" for key in protocol.keys]
    tail = ("codeword", "readings", *probabilities, *statuses, "method", "revision", "lesion", "patient", *of_round)
    about = {"study": study.slug, "revision": revision, "method": chosen, "adjudicated": adjudicated, **of_round}
    return Export("consensus", protocol, about, ("image",), (*tail, *soft_columns(protocol)), records())


def require_pictures_learned(study: Study, result: Result) -> None:
    """Refuses a result that is plain `auto` only because the pictures have yet to be learned from."""
    fresh = selectors.freshness(Study.objects.get(pk=study.pk), result)
    if fresh.awaits_pictures and selectors.why_unaided(result) & {NOT_LEARNED, TOO_FEW}:
        if fresh.failed_job:
            raise Conflict(_("Nothing could be learned from the pictures. %s") % fresh.failed_job.error)
        raise Conflict(_("The pictures are still being looked at. Try again later, or export by another method."))


def _soft_labels(protocol: Protocol, chunk: Chunk, method: str, truth: final_consensus.Truth) -> SoftLabels:
    posteriors = chunk.posteriors(protocol, method)
    votes = {
        key: count_votes(chunk.image, chunk.occasion, chunk.answers[:, protocol.index(key)], each.shape)
        for key, each in posteriors.items()
    }
    return SoftLabels.of(protocol, truth, posteriors, votes)


def one_hot_export(study: Study, question: str | None = None, **options: Any) -> Iterator[Sequence[str]]:
    """The rows of ISIC's layout. `options` are those of `consensus_export`."""
    if (asked := one_hot_question(study.protocol, question)) is None:
        raise InputError(_("The study has no diagnosis. Name the question to lay out."))
    records, column = consensus_export(study, **options).records, study.protocol.index(asked.key)
    return one_hot_rows(asked, ((name, codes[column]) for (name,), codes, _rest in records))


def consensus_records(
    protocol: Protocol, truth: final_consensus.Truth, readings: NDArray[np.intp]
) -> Iterator[tuple[tuple[int, ...], tuple[Any, ...]]]:
    """Each image's answers, and the cells that follow them: codeword, readings, probabilities and statuses."""
    categorical = [protocol.index(question.key) for question in protocol.categorical]
    for start in range(0, len(readings), ROWS_AT_ONCE):
        rows, word = slice(start, start + ROWS_AT_ONCE), cache(partial(codeword, protocol))
        columns = (readings[rows], truth.answers[rows], truth.probability[rows].round(6), truth.status[rows])
        for count, codes, chances, statuses in zip(*(column.tolist() for column in columns), strict=True):
            certainty = [chances[at] if codes[at] >= 0 else None for at in categorical]
            answers = tuple(codes)
            yield answers, (word(answers) if count else "", count, *certainty, *map(STATUSES.__getitem__, statuses))
