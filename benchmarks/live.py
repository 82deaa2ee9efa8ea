"""What live results cost at any size, with simulated raters.

`update` is a worker's CPU time for one new reading, beside a whole recompute. `size` is the stored result and the
pages of studies with very many raters or answers. Version 0.1.0 can run both.
"""

import importlib
import importlib.util
import statistics
import sys
import time
from contextlib import nullcontext
from unittest import mock

import numpy as np

from benchmarks.big_study import big_study, sign_raters_in, throwaway_site

PANELS = ((200, 4), (4, 3))  # raters, and how many of them read each image
SIZES = (1_000, 100_000)
UPDATES = 7
MOST_GROWTH = 2

IMAGES, PER_IMAGE, VERIFIED_EVERY = 5_000, 5, 5
WIDE = {"criteria": (1_000, 60, 2), "answers": (200, 1, 150), "panel": (20, 1, 150)}  # raters, questions, answers
MOST_STORED_MB, MOST_PAGE_MB = 10, 1
PAGES = (
    "results/",
    "results/questions/",
    "results/questions/1/",
    "results/questions/1/?who=rater:rater1",
    "results/pairs/",
    "results/raters/",
    "results/raters/?rater=rater1",
    "results/compare/",
    "gallery/",
    "gallery/?show=disagreement",
    "gallery/1/",
    "adjudicate/",
)


def can_follow():
    return importlib.util.find_spec("annotations.consensus.following") is not None


def recompute(study):
    importlib.import_module(f"annotations.consensus.{'fitting' if can_follow() else 'services'}").recompute(study.pk)


def take_in(study):
    """Version 0.1.0 recomputes for every reading."""
    if not can_follow():
        return recompute(study)
    return importlib.import_module("annotations.consensus.following").follow(study.pk)


def every_study_follows():
    """A light study is simply fitted again, which would make the update at 1,000 images look dearer than it is."""
    return mock.patch("annotations.studies.size.MOST_IMAGES", 1) if can_follow() else nullcontext()


def cpu_seconds(work, *arguments, **options):
    started = time.process_time()
    outcome = work(*arguments, **options)
    return time.process_time() - started, outcome


def read_one(study, rater):
    from annotations.studies.services import assignments, readings

    assignment = assignments.next_assignments(member=rater).assignments[0]
    readings.submit_reading(assignment=assignment, answers=dict.fromkeys(study.protocol.keys, assignment.pk % 2))


def fitted_study(images, raters, per_image):
    """With the CPU seconds of its whole recompute."""
    study = big_study(f"s{images}x{raters}", images, raters, per_image, pictures=True)
    sign_raters_in(study)
    with every_study_follows():
        return study, cpu_seconds(recompute, study)[0]


def update_seconds(study):
    from annotations.consensus.models import Result

    read_one(study, study.members.get(name="rater1"))
    seconds, _ = cpu_seconds(take_in, study)
    study.refresh_from_db()
    assert Result.objects.filter(study=study, revision=study.revision).exists(), "the reading was not taken in"
    return seconds


def update():
    for raters, per_image in PANELS:
        studies, wholes = zip(*(fitted_study(images, raters, per_image) for images in SIZES), strict=True)
        turns = [[update_seconds(study) for study in studies] for _ in range(UPDATES)]  # so both meet the same load
        ones = [statistics.median(spent) for spent in zip(*turns, strict=True)]
        for images, one, whole in zip(SIZES, ones, wholes, strict=True):
            print(
                f"{raters} raters, {images:,} images: one update {1000 * one:.0f} ms, recompute {1000 * whole:.0f} ms"
            )
        print(f"{raters} raters: the update grows {ones[1] / ones[0]:.2f}× (target {MOST_GROWTH})", flush=True)


def wide_tables(raters, keys, levels, seed=0):
    """Readings and a reference. A simulated rater is right 60 to 95% of the time, and else gives any other answer."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(len(levels), size=(IMAGES, len(keys)))
    image = np.repeat(np.arange(IMAGES), PER_IMAGE)
    rater = np.argsort(rng.random((IMAGES, raters), dtype=np.float32), axis=1)[:, :PER_IMAGE].ravel()
    errs = rng.random((len(image), len(keys))) > rng.uniform(0.6, 0.95, raters)[rater, None]
    given = (truth[image] + errs * rng.integers(1, len(levels), size=errs.shape)) % len(levels)
    words, head = np.array(levels), ",".join(keys)
    readings = (
        f"image{i + 1},rater{r + 1},{','.join(row)}" for i, r, row in zip(image, rater, words[given], strict=True)
    )
    reference = (f"image{i + 1},{','.join(words[truth[i]])}" for i in range(0, IMAGES, VERIFIED_EVERY))
    return "\n".join([f"image,rater,{head}", *readings]).encode(), "\n".join([f"image,{head}", *reference]).encode()


def wide_study(slug):
    from annotations.accounts.models import User
    from annotations.accounts.services import create_user
    from annotations.studies import imports
    from annotations.studies.services import studies
    from concordance.protocol import Protocol, Question

    raters, questions, answers = WIDE[slug]
    if answers == 2:
        asked = [Question(f"C{number + 1}", criterion=True) for number in range(questions)]
    else:
        asked = [Question("finding", "nominal", tuple(f"finding {number + 1}" for number in range(answers)))]
    protocol = Protocol(tuple(asked))
    manager = User.objects.filter(username="manager").first() or create_user(username="manager", creates_studies=True)
    study = studies.create_study(slug=slug, title=slug, protocol=protocol, actor=manager)
    readings, reference = wide_tables(raters, protocol.keys, asked[0].levels)
    imports.import_labels(study=study, data=readings, actor=None)
    imports.import_reference(study=study, data=reference, actor=None)
    return study, manager


def stored_bytes(study):
    """Of the result's row and its parts."""
    from annotations.consensus.models import Result, ResultPart

    values = [*Result.objects.filter(study=study).values_list().get()]
    values += ResultPart.objects.filter(result_id=study.pk).values_list("data", flat=True)
    return sum(len(value if isinstance(value, bytes | memoryview) else str(value).encode()) for value in values)


def page_costs(study, manager):
    """Each page's bytes and CPU seconds, as a live refresh, which leaves nothing for later."""
    from django.test import Client

    client, costs = Client(), {}
    client.force_login(manager)
    client.get(f"/studies/{study.slug}/gallery/2/")  # loads the views and templates
    for path in PAGES:
        seconds, response = cpu_seconds(client.get, f"/studies/{study.slug}/{path}", headers={"X-Refresh": "1"})
        assert response.status_code == 200, path
        costs[path] = len(response.content), seconds
    return costs


def size(*slugs):
    for slug in slugs or WIDE:
        study, manager = wide_study(slug)
        seconds, _ = cpu_seconds(recompute, study)
        print("{:,} raters, {} questions of {} answers:".format(*WIDE[slug]), f"recompute {seconds:.1f} s")
        print(f"  stored {stored_bytes(study) / 1e6:.1f} MB (target {MOST_STORED_MB})")
        costs = page_costs(study, manager)
        for path, (length, seconds) in costs.items():
            print(f"  {path:40}{length / 1e6:6.2f} MB {seconds:6.2f} s")
        largest, slowest = map(max, zip(*costs.values(), strict=True))
        print(f"  largest page {largest / 1e6:.2f} MB (target {MOST_PAGE_MB}), slowest {slowest:.2f} s", flush=True)


def main():
    parts = {"update": update, "size": size}
    with throwaway_site():
        for name in sys.argv[1:2] or parts:
            parts[name](*sys.argv[2:])


if __name__ == "__main__":
    main()
