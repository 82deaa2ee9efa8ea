"""What people see of regions. Only those who see results are told which rater drew which mark."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.http import Http404

from annotations.consensus import selectors as results
from annotations.consensus.selectors import Freshness
from annotations.consensus.sources import Sources
from annotations.database import consistent_read
from annotations.jobs.models import Job
from annotations.jobs.selectors import failing_jobs
from annotations.regions.models import ImageOverlap, RegionResult
from annotations.regions.votes import masks_of, overlay_of, votes_of
from annotations.studies.marks import rle_of, standing_regions
from annotations.studies.models import Case, RegionDecision, Study
from annotations.studies.selectors import Access
from annotations.studies.services.revisions import REGIONS_JOB
from concordance.from_json import from_json
from concordance.protocol import Question
from concordance.regions.agreement import RegionAgreement, region_agreement
from concordance.regions.masks import Mask
from concordance.regions.overlay import Overlap, Overlay

IMPORT_JOB = "regions.import"

Order = Literal["disagreement", "agreement", "number"]


def drawn_question(study: Study, position: int) -> Question:
    """`position` counts from 1 among all the study's questions, as other addresses do."""
    questions = study.protocol.questions
    if not (1 <= position <= len(questions) and questions[position - 1].answers.are_drawn):
        raise Http404
    return questions[position - 1]


def position_of(study: Study, key: str) -> int:
    return study.protocol.index(key) + 1


def freshness(study: Study) -> Freshness:
    """Of the regions and of the answers beside them, whichever is older."""
    own = RegionResult.objects.filter(study=study).values_list("revision", "computed_at").first() or (0, None)
    answers = results.freshness(study, results.result_summary(study))
    if answers.revision < own[0] or not study.protocol.drawn:
        return answers
    failed = failing_jobs().filter(kind=REGIONS_JOB, key=str(study.pk)).first() if own[0] < study.revision else None
    fitted_revision, failed = min(own[0], answers.fitted_revision), failed or answers.failed_job
    return replace(answers, revision=own[0], fitted_revision=fitted_revision, computed_at=own[1], failed_job=failed)


def agreement_for(access: Access) -> RegionAgreement:
    """Before a worker's first result, that of no marks."""
    access.require("sees_results")
    labels = {question.key: question.title for question in access.study.protocol.drawn}
    text = RegionResult.objects.filter(study=access.study).values_list("agreement_json", flat=True).first()
    stored = from_json(RegionAgreement, json.loads(text)) if text else None
    return stored if stored and list(stored.questions) == list(labels) else region_agreement([], labels)


def overlaps_for(access: Access, *, question: str = "", order: Order = "disagreement") -> QuerySet[ImageOverlap]:
    """Each has the id of its `decision`, or None."""
    access.require("sees_images")
    keys = [each.key for each in access.study.protocol.drawn if question in ("", each.key)]
    decided = standing_regions(access.study).filter(image=OuterRef("image"), question=OuterRef("question"))
    found = ImageOverlap.objects.filter(
        study=access.study, question__in=keys, image__excluded_reason="", image__is_training=False
    )
    by_dice = {"disagreement": [F("dice").asc(nulls_last=True)], "agreement": [F("dice").desc(nulls_last=True)]}
    found = found.annotate(decision=Subquery(decided.values("pk"))).select_related("image").defer("facts")
    return found.order_by(*by_dice.get(order, ()), "image__number", "question")


def queue_for(access: Access) -> QuerySet[ImageOverlap]:
    """The least alike first: features that two or more marked, who are at least half of those who answered."""
    access.require("adjudicates")
    return overlaps_for(access).filter(decision=None, marked__gte=2, answered__lte=2 * F("marked"))  # type: ignore[misc]


def last_decision_by(access: Access) -> RegionDecision | None:
    own = standing_regions(access.study).filter(author=access.user, image__is_training=False)
    return own.select_related("image").order_by("pk").last()


@dataclass(frozen=True)
class Feature:
    """One question on one image, as it stands now. `masks` are by member id."""

    image: Case
    question: Question
    position: int
    answered: int
    masks: dict[int, Mask]
    decision: RegionDecision | None

    @cached_property
    def overlay(self) -> Overlay | None:
        return overlay_of(self.masks) if self.masks else None

    @cached_property
    def overlap(self) -> Overlap | None:
        return self.overlay.overlap() if self.overlay else None

    @cached_property
    def marks_digest(self) -> str:
        """It changes when a mark of this feature does."""
        marks = [(member, mask.to_rle()["counts"]) for member, mask in sorted(self.masks.items())]
        return hashlib.sha256(repr(marks).encode()).hexdigest()[:16]

    @property
    def decided_mask(self) -> Mask | None:
        return Mask.of_rle(rle_of(self.decision)) if self.decision else None


def features_on(image: Case, only: Question | None = None) -> list[Feature]:
    """The caller decides who may see them."""
    study = image.study
    with consistent_read():
        votes = votes_of(study, [image.pk]).get(image.pk, [])
        masks = masks_of(votes, only.key if only else None)
        decisions = {
            each.question: each for each in standing_regions(study).filter(image=image).select_related("author")
        }
    return [
        Feature(
            image=image,
            question=question,
            position=position_of(study, question.key),
            answered=sum(question.key in vote.answers for vote in votes),
            masks=masks.get(question.key, {}),
            decision=decisions.get(question.key),
        )
        for question in ([only] if only else study.protocol.drawn)
    ]


def feature_on(image: Case, question: Question) -> Feature:
    return features_on(image, question)[0]


def rater_names(access: Access) -> dict[int, str]:
    access.require("sees_results")
    return dict(access.study.members.values_list("pk", "name"))


def final_answers(
    study: Study, numbers: list[int] | None = None, *, by_people: bool = False
) -> dict[int, dict[str, int]]:
    """By image id and drawn question, the stored consensus after adjudication. It is negative where there is none.

    All of them are for an export, and so are the settled ones.
    """
    result = results.result_summary(study)
    if result is None:
        return {}
    sources, columns = (
        Sources(study, result),
        {each.key: study.protocol.index(each.key) for each in study.protocol.drawn},
    )
    return {
        image: {key: codes[column] for key, column in columns.items()}
        for chunk in (
            results.chunks_of(result, as_fitted=True) if numbers is None else results.chunks_holding(result, numbers)
        )
        for image, codes in zip(
            chunk.image_ids.tolist(), sources.final_truth(chunk, by_people=by_people).answers.tolist(), strict=True
        )
    }


def imports_for(access: Access) -> QuerySet[Job]:
    access.require("manages")
    return Job.objects.filter(kind=IMPORT_JOB, subject=access.study.subject).order_by("-pk")
