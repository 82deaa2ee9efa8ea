"""Read a study into the images, targets and split that a plan calls for, all at one revision."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
from django.utils.translation import gettext as _

from annotations.classifiers import plans
from annotations.classifiers.plans import Plan
from annotations.consensus import final_consensus
from annotations.consensus.computation import Inputs, read_inputs
from annotations.consensus.picture_learning import Lesson
from annotations.consensus.picture_scores import Pictures
from annotations.database import consistent_read
from annotations.images.models import ImageFile
from annotations.jobs.run import Run
from annotations.releases.models import Release
from annotations.releases.selectors import released_truth
from annotations.studies.models import Case, Study
from annotations.studies.split_groups import groups_of
from annotations.studies.workspace import learnable_pictures
from concordance.analysis.verdicts import CALIBRATED
from concordance.errors import InputError
from concordance.labels import UNANSWERED, LabelSet, rater_label_set
from concordance.learning.experiment import Dataset
from concordance.learning.splits import assign_folds, assign_splits, refuse_collapsed
from concordance.learning.targets import Targets, targets_for
from concordance.truth.inference import IMAGE_AIDED, Method, certainty_of, infer

# Of an answer that `auto` would not give. Its calibrated probability would teach the model `auto`'s answer instead.
DISPUTED_SURENESS = 2 / 3


@dataclass(frozen=True, eq=False)
class StudyData:
    """`images`, and the `files` that stand for them, follow the rows of `dataset`."""

    study: Study
    images: list[Case]
    files: list[ImageFile]
    dataset: Dataset


def read_study(study_id: int, plan: Plan, run: Run | None = None) -> StudyData:
    """A plan that trains on an image-aided truth needs the job's `run`, to learn it."""
    with consistent_read():
        inputs = read_inputs(study_id)
        study = inputs.snapshot.study
        plan.check(study)
        pictures = learnable_pictures(study)
        group_of = groups_of(study)
    images = [picture.case for picture in pictures]
    if not images:
        raise InputError(_("The study has no pictures to train on. Add them under Images."))

    sources = _Sources(inputs, [image.name for image in images])
    groups = [group_of[image.pk] for image in images]
    is_test = sources.held_out(plan, groups)
    truth = replace(sources, by_people=True).targets(plan.test_truth)
    if IMAGE_AIDED in (study.method if source == plans.CONSENSUS else source for source in (plan.a, plan.b)):
        assert run is not None
        tested = {group for group, test in zip(groups, is_test.tolist(), strict=True) if test}
        lesson = Lesson.of(inputs.snapshot, held_out={pk for pk, group in group_of.items() if group in tested})
        sources = replace(sources, pictures=lesson.learn(run)[0])
    a, b = sources.targets(plan.a), sources.targets(plan.b)
    # Both models learn from the same images, so that they differ in their labels alone.
    is_training = ~is_test & ~np.isnan(a.answers).all(axis=1) & ~np.isnan(b.answers).all(axis=1)
    if not is_test.any():
        raise InputError(_("No image falls in the test split. Hold out a larger share, or try another seed."))
    if not is_training.any():
        raise InputError(_("No picture outside the test split has labels from both ground truths."))

    from_reference = ~np.isnan(sources.targets(plans.REFERENCE).answers)
    from_reference &= plan.test_truth in (plans.REFERENCE, plans.REFERENCE_FIRST)
    rows = np.flatnonzero(is_training | is_test)
    dataset = Dataset(
        digests=[pictures[row].file.sha256 for row in rows],
        groups=np.array(groups)[rows].tolist(),
        is_test=is_test[rows],
        a=a[rows],
        b=b[rows],
        truth=truth[rows],
        from_reference=from_reference[rows],
    )
    return StudyData(study, [images[row] for row in rows], [pictures[row].file for row in rows], dataset)


@dataclass(frozen=True, eq=False)
class _Sources:
    inputs: Inputs
    names: list[str]
    pictures: Pictures | None = None
    by_people: bool = False  # leaves out what a model helped to label in a release

    def targets(self, source: str) -> Targets:
        if source == plans.REFERENCE_FIRST:
            return self.targets(plans.REFERENCE).filled_from(self.targets(plans.CONSENSUS))
        return targets_for(self._label_set(source), self.names, self.inputs.snapshot.labels.protocol)

    def held_out(self, plan: Plan, groups: list[str]) -> np.ndarray:
        share = plan.test_percent / 100 if plan.test_split == plans.RANDOM else 1 / plans.FOLDS
        drawn = assign_splits(groups, seed=plan.seed, validation=0, test=share)
        # Groups that are too large for a random split are too large for any other.
        refuse_collapsed(groups, drawn, validation=0, test=share)
        if plan.test_split == plans.RANDOM:
            return np.array(drawn) == "test"
        if plan.test_split.startswith(plans.FOLD):
            fold = int(plan.test_split.removeprefix(plans.FOLD)) - 1
            return np.array(assign_folds(groups, plans.FOLDS, seed=plan.seed)) == fold
        release = released_truth(self._release(plan.test_split))
        splits = dict(zip(release.labels.images, release.splits, strict=True))
        # Photographs added since the release follow their lesion or patient.
        tested = {group for name, group in zip(self.names, groups, strict=True) if splits.get(name) == "test"}
        return np.array([group in tested for group in groups])

    def _label_set(self, source: str) -> LabelSet:
        snapshot = self.inputs.snapshot
        labels = snapshot.labels
        if source.startswith(plans.RATER):
            return rater_label_set(labels, source.removeprefix(plans.RATER))
        if source.startswith(plans.RELEASE):
            return self._released_labels(source)
        if source == plans.REFERENCE:
            nothing = np.empty((0, len(labels.protocol.keys)), dtype=labels.protocol.code_type)
            return snapshot.reference or LabelSet(labels.protocol, (), nothing)
        if source == plans.CONSENSUS:
            return self._final_consensus
        found = self._calibrated(source, anchor=None)
        return LabelSet(labels.protocol, labels.images, found.answers, found.probability)

    def _calibrated(self, method: str, anchor: LabelSet | None) -> final_consensus.Truth:
        """A method's answers, as sure as they are likely to be right. Vote shares and Dawid-Skene are too sure."""
        labels, seniority = self.inputs.snapshot.labels, self.inputs.snapshot.seniority
        chosen = infer(labels, cast(Method, method), seniority=seniority, anchor=anchor, pictures=self.pictures)
        auto = chosen if method in CALIBRATED else infer(labels, "auto", seniority=seniority, anchor=anchor)
        sureness = np.where(chosen.answers == auto.answers, certainty_of(chosen, auto), DISPUTED_SURENESS)
        return final_consensus.Truth(chosen.answers, sureness, chosen.status)

    def _released_labels(self, source: str) -> LabelSet:
        """A release holds its own method's probabilities, and only some of those are calibrated."""
        release = self._release(source)
        released = released_truth(release)
        labels = released.labels
        if self.by_people and release.summary["method"] == IMAGE_AIDED:
            is_aided = np.array(released.splits)[:, None] == "train"
            labels = replace(labels, answers=np.where(is_aided, UNANSWERED, labels.answers))
        return labels if release.summary["method"] in CALIBRATED else replace(labels, probability=None)

    @cached_property
    def _final_consensus(self) -> LabelSet:
        snapshot = self.inputs.snapshot
        labels, anchor = snapshot.labels, snapshot.reference if snapshot.study.anchor else None
        inferred = self._calibrated(snapshot.study.method, anchor)
        truth = final_consensus.overrule(labels.protocol, snapshot.image_ids, inferred, self.inputs.decisions)
        return LabelSet(labels.protocol, labels.images, truth.answers, truth.probability)

    def _release(self, source: str) -> Release:
        releases = self.inputs.snapshot.study.releases
        return releases.get(number=int(source.removeprefix(plans.RELEASE)))
