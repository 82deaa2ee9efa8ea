"""What a study shows across its rounds, against its reference, and by its fields."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from django.utils.translation import gettext as _

from annotations.jobs.models import Job
from annotations.rounds.choices import Choices, Field, choices_from, ratings_in, with_defaults
from annotations.rounds.material import Material, Scoring, read_material
from annotations.studies import fields
from annotations.studies.deferring import Task, outcome_or_job
from annotations.studies.models import AdviceKind, Study
from annotations.studies.rounds import truth_round
from annotations.studies.size import is_large
from concordance.from_json import from_json
from concordance.readers.accuracy import analyze_readers
from concordance.readers.agreement import Convergence, agreement_by, convergence
from concordance.readers.grouping import group_by
from concordance.readers.ratings import Ratings
from concordance.readers.results import ReaderStudy, Split, Subgroups
from concordance.readers.subgroups import accuracy_by
from concordance.report.readers.subgroups import convergence_section, subgroups_section
from concordance.report.section import Section
from concordance.to_json import to_json

FINDINGS_JOB = "rounds.findings"


@dataclass(frozen=True)
class RoundPair:
    first: str
    second: str
    saw_votes: bool
    questions: list[Convergence]


@dataclass(frozen=True)
class Findings:
    """`accuracy` is None until a case with a reference is read. Kappa by subgroup is that of the `truth_round`."""

    revision: int
    choices: Choices
    truth_round: str
    accuracy: ReaderStudy | None
    agreement: list[RoundPair]
    subgroups: list[Subgroups]

    def agreement_sections(self, study: Study) -> list[Section]:
        titles = {question.key: question.title for question in study.protocol.questions}
        return [
            convergence_section(pair.first, pair.second, pair.questions, titles, saw_votes=pair.saw_votes)
            for pair in self.agreement
        ]

    def subgroup_sections(self, study: Study) -> list[Section]:
        titles = {question.key: question.title for question in study.protocol.questions}
        return [subgroups_section(each, titles, fields.title_of(each.field)) for each in self.subgroups]


def findings_of(material: Material, choices: Choices, names: Mapping[int, str] | None = None) -> Findings:
    """`names` replace the raters' own, by member id. Call outside any transaction."""
    study, snapshot = material.study, material.of_truth_round
    names = {**dict(zip(snapshot.member_ids, snapshot.labels.raters, strict=True)), **(names or {})}
    with_reference = [each.key for each in study.protocol.categorical if (material.reference(each.key) >= 0).any()]
    choices, ratings, accuracy = with_defaults(choices, study.protocol, with_reference), None, None
    if choices.question:
        if not choices.rating and not Scoring(material, choices).is_answered and ratings_in(study.protocol):
            choices = replace(choices, rating=ratings_in(study.protocol)[0].key)
        ratings = Scoring(material, choices).ratings(names)
        accuracy = analyze_readers(ratings) if ratings.rounds else None
    read = [(each, own) for each, own in material.snapshots.items() if len(own.labels.image)]
    agreement = [
        RoundPair(first.key, second.key, second.advice == AdviceKind.VOTES, convergence(before.labels, after.labels))
        for (first, before), (second, after) in pairwise(read)
        if study.protocol.categorical
    ]
    raters = [names[pk] for pk in snapshot.member_ids]
    subgroups = [_by(material, each, ratings, accuracy, raters) for each in choices.by]
    return Findings(study.revision, choices, truth_round(study).key, accuracy, agreement, subgroups)


def _by(
    material: Material, field: Field, ratings: Ratings | None, accuracy: ReaderStudy | None, raters: list[str]
) -> Subgroups:
    snapshot, is_amount = material.of_truth_round, field.name == (fields.YEARS if field.of_raters else "age")
    grouping = group_by(field.name, material.values[field], cut=field.cut, is_amount=is_amount)
    splits: list[Split] = []
    if ratings and accuracy:
        splits += accuracy_by(ratings, grouping, accuracy.measures, raters if field.of_raters else None)
    splits += agreement_by(snapshot.labels, grouping, of_raters=field.of_raters, images=snapshot.agreement_images)
    return Subgroups(field.name, field.of_raters, grouping.unknown, grouping.left_out, splits)


def findings_json(study: Study, job_id: int | None, *, choices: Mapping[str, Any], models: list[int]) -> Any:
    """`models` only tell a kept outcome from one that is out of date."""
    chosen = choices_from(choices)
    return to_json(findings_of(read_material(study.pk, chosen.by), chosen))


def findings_or_job(study: Study, choices: Choices, *, any_revision: bool = False) -> Findings | Job:
    """A large study's are made by a job. With `any_revision` its last will do, since raters may never pause."""
    with_defaults(choices, study.protocol, ())
    params = {
        "choices": to_json(choices),
        "models": list(study.prediction_sets.order_by("pk").values_list("pk", flat=True)),
    }
    name = f"findings {hashlib.sha256(json.dumps([params, study.rounds_version]).encode()).hexdigest()[:16]}"
    task = Task(FINDINGS_JOB, name, _("Compare rounds and subgroups"), params)
    found = outcome_or_job(
        study, task, large=is_large(study), is_current=lambda kept: any_revision or kept.revision == study.revision
    )
    return found if isinstance(found, Job) else from_json(Findings, found)
