"""What changed from one release to another."""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from annotations.jobs.models import Job
from annotations.releases.arrays import Arrays
from annotations.releases.models import Release
from annotations.releases.prepared import prepare
from annotations.releases.pseudonyms import pseudonym
from annotations.releases.selectors import Holding, contents_of, require_built
from annotations.studies.models import StudyImage
from concordance.splits import SPLITS
from concordance.tables import answer_text
from concordance.truth import STATUSES

COMPARE_JOB = "releases.compare"
MOST_AT_ONCE = 20_000  # images and readings of a release that is compared within the request
MOST_LISTED = 500
SETTINGS = ("method", "anchor", "validation_percent", "test_percent", "pictures", "references")


@dataclass(frozen=True)
class Listing:
    """`listed` is the first `MOST_LISTED` of them."""

    count: int
    listed: list[dict[str, Any]]


@dataclass(frozen=True)
class Changes:
    """Answers and splits are compared on the images that both releases hold. Of a withdrawn image, nothing is shown."""

    before: int
    after: int
    images_added: Listing
    images_removed: Listing
    images_withdrawn: int
    raters_added: list[str]
    raters_removed: list[str]
    readings: dict[str, int]
    answers_changed: Listing
    sources_changed: int  # of answers that stayed the same
    splits_changed: Listing
    questions: list[dict[str, Any]]
    questions_changed: bool
    settings: dict[str, list[Any]]

    @property
    def nothing(self) -> bool:
        listings = (self.images_added, self.images_removed, self.answers_changed, self.splits_changed)
        others = (self.images_withdrawn, self.sources_changed, self.questions_changed, self.settings)
        return not any([*(listing.count for listing in listings), *self.readings.values(), *others])


def changes_or_job(before: Release, after: Release) -> Changes | Job:
    """Large releases are compared once, by a job."""
    for release in (before, after):
        require_built(release)
    if all(each.summary["images"] + each.summary["readings"] <= MOST_AT_ONCE for each in (before, after)):
        return changes_between(before, after)
    numbers = {"before": before.number, "after": after.number}
    title = _("Compare releases %(before)d and %(after)d") % numbers
    found = prepare(after.study, f"changes {before.number} {after.number}", COMPARE_JOB, params=numbers, title=title)
    if not found.content:
        return found.job
    stored = json.loads(found.content)
    listings = {field.name: Listing(**stored[field.name]) for field in fields(Changes) if field.type is Listing}
    return Changes(**stored | listings)


def changes_between(before: Release, after: Release) -> Changes:
    (old_protocol, old), (protocol, new) = contents_of(before), contents_of(after)
    held = Holding.objects.filter(release__in=[before, after]).values("studyimage")
    present = StudyImage.objects.present().filter(pk__in=held).values_list("pk", "number", "name")
    images = {pk: {"number": number, "image": name} for pk, number, name in present}
    known = np.fromiter(images, dtype=np.int64)
    ids, old_rows, rows = np.intersect1d(old.image_ids, new.image_ids, return_indices=True)
    ids, old_rows, rows = (array[np.isin(ids, known)] for array in (ids, old_rows, rows))
    questions = [question for question in protocol.questions if question in old_protocol.questions]
    old_columns, columns = ([p.index(question.key) for question in questions] for p in (old_protocol, protocol))
    was, now = np.ix_(old_rows, np.array(old_columns, dtype=np.intp)), np.ix_(rows, np.array(columns, dtype=np.intp))
    answers, statuses = (old.answers[was], new.answers[now]), (old.status[was], new.status[now])
    differs, moved = answers[0] != answers[1], np.flatnonzero(old.splits[old_rows] != new.splits[rows])

    def only_in(one: Arrays, other: Arrays) -> Listing:
        only = np.intersect1d(np.setdiff1d(one.image_ids, other.image_ids), known)
        return Listing(len(only), [images[pk] for pk in only[:MOST_LISTED].tolist()])

    def answer_change(row: int, column: int) -> dict[str, Any]:
        sides = {
            side: {
                "answer": answer_text(questions[column], answers[at][row, column]),
                "status": STATUSES[statuses[at][row, column]],
            }
            for at, side in enumerate(("before", "after"))
        }
        return {**images[ids[row]], "question": questions[column].key, **sides}

    def split_change(row: int) -> dict[str, Any]:
        return {**images[ids[row]], "before": SPLITS[old.splits[old_rows[row]]], "after": SPLITS[new.splits[rows[row]]]}

    return Changes(
        before=before.number,
        after=after.number,
        images_added=only_in(new, old),
        images_removed=only_in(old, new),
        images_withdrawn=len(np.setdiff1d(np.setxor1d(old.image_ids, new.image_ids), known)),
        raters_added=_raters_only_in(new, old),
        raters_removed=_raters_only_in(old, new),
        readings=_reading_changes(old, new, old_columns, columns),
        answers_changed=Listing(int(differs.sum()), [answer_change(*at) for at in np.argwhere(differs)[:MOST_LISTED]]),
        sources_changed=int((~differs & (statuses[0] != statuses[1])).sum()),
        splits_changed=Listing(len(moved), [split_change(row) for row in moved[:MOST_LISTED]]),
        questions=[
            {
                "key": question.key,
                "label": question.title,
                "answers_changed": count,
                "kappa_before": before.summary["fleiss_kappa"][question.key],
                "kappa_after": after.summary["fleiss_kappa"][question.key],
            }
            for question, count in zip(questions, differs.sum(axis=0).tolist(), strict=True)
        ],
        questions_changed=old_protocol != protocol,
        settings=_setting_changes(before, after),
    )


def _raters_only_in(one: Arrays, other: Arrays) -> list[str]:
    return [pseudonym(number) for number in np.setdiff1d(one.slots[:, 1], other.slots[:, 1]).tolist()]


def _reading_changes(old: Arrays, new: Arrays, old_columns: list[int], columns: list[int]) -> dict[str, int]:
    sizes = np.concatenate([old.slots, new.slots]).max(axis=0, initial=0) + 1

    def keys(arrays: Arrays) -> NDArray[np.intp]:
        return np.ravel_multi_index(tuple(arrays.slots.T), sizes)

    both, old_rows, rows = np.intersect1d(keys(old), keys(new), return_indices=True)
    corrected = (old.readings[old_rows][:, old_columns] != new.readings[rows][:, columns]).any(axis=1)
    return {
        "added": len(new.slots) - len(both),
        "removed": len(old.slots) - len(both),
        "corrected": int(corrected.sum()),
    }


def _setting_changes(before: Release, after: Release) -> dict[str, list[Any]]:
    pairs = {name: [before.summary[name], after.summary[name]] for name in SETTINGS}
    pairs |= {name: [getattr(before, name), getattr(after, name)] for name in ("rename_images", "licence", "creator")}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
