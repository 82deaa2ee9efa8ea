"""Divide a release's images among training, validation and test."""

from collections.abc import Sequence
from functools import partial

from annotations.releases.models import Release
from annotations.releases.selectors import contents_of
from concordance.labels import Codes
from concordance.learning.splits import SPLITS, assign_splits, refuse_collapsed
from concordance.learning.stratifying import stratified_splits


def splits_of(
    release: Release, image_ids: Sequence[int], groups: Sequence[str], answers: Codes | None = None
) -> list[str]:
    """Images stay where the last release with the same options had them. Raises `CollapsedSplit`.

    `answers` are what to stratify by.
    """
    validation, test = release.validation_percent / 100, release.test_percent / 100
    before = _last_splits(release)
    earlier = [before.get(pk) for pk in image_ids]
    assign = (
        partial(stratified_splits, answers=answers) if release.stratified and answers is not None else assign_splits
    )
    splits = assign(groups, seed=release.study.seed, validation=validation, test=test, earlier=earlier)
    refuse_collapsed(groups, splits, validation=validation, test=test)
    return splits


def _last_splits(release: Release) -> dict[int, str]:
    alike = release.study.releases.filter(
        validation_percent=release.validation_percent, test_percent=release.test_percent, stratified=release.stratified
    )
    last = alike.exclude(built_at=None).order_by("-built_at", "-number").first()
    if last is None:
        return {}
    _, arrays = contents_of(last)
    return {pk: SPLITS[split] for pk, split in zip(arrays.image_ids.tolist(), arrays.splits.tolist(), strict=True)}
