"""Learn from the pictures, on the long queue, whenever an image-aided study's votes have changed."""

import hashlib
import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.consensus.models import PictureFit, PictureScores
from annotations.consensus.picture_scores import Pictures, parts_of
from annotations.database import consistent_read
from annotations.images.models import ImageFile
from annotations.jobs import services as jobs
from annotations.jobs.isolated import call_isolated
from annotations.jobs.models import Job, State
from annotations.jobs.run import NotYet, Run
from annotations.studies.erasure.holds import withdrawn_or_held
from annotations.studies.models import NO_IMAGE, Study
from annotations.studies.near_duplicates import complete_fingerprints
from annotations.studies.services.revisions import PICTURES_JOB, locked_between_steps, raise_revision
from annotations.studies.snapshot import Snapshot, take_snapshot
from annotations.studies.split_groups import groups_of
from annotations.studies.workspace import ISOLATED, fetch_features, learnable_pictures, workspace
from concordance.learning.picture_aid import check_size, places_of
from concordance.learning.settings import site_backbone
from concordance.packing import pack
from concordance.truth.inference import IMAGE_AIDED
from concordance.truth.picture_evidence import FEWEST_GROUPS, TOO_FEW, PictureEvidence, unpack_evidence
from concordance.votes import Positions, vote_counts

TIME_SHARE = 0.2  # of a core, at most, for a study that is being read
LONGEST_PAUSE = timedelta(minutes=10)  # which is also the wait after a failure or a cancellation


@dataclass(frozen=True, eq=False)
class Lesson:
    """What there is to learn from. `rows` are the snapshot's images that have a picture; the rest follow them."""

    snapshot: Snapshot
    rows: Positions
    files: list[ImageFile]
    groups: list[str]

    @classmethod
    def of(cls, snapshot: Snapshot, held_out: Collection[int] = ()) -> "Lesson":
        """Images that are `held_out`, by id, teach nothing, and their pictures get no say."""
        row_of = {pk: row for row, pk in enumerate(snapshot.image_ids.tolist()) if pk not in held_out}
        with consistent_read():
            pictures = [each for each in learnable_pictures(snapshot.study) if each.case_id in row_of]
            group_of = groups_of(snapshot.study)
        rows = np.array([row_of[each.case_id] for each in pictures], dtype=np.intp)
        return cls(snapshot, rows, [each.file for each in pictures], [group_of[each.case_id] for each in pictures])

    def votes(self) -> dict[str, np.ndarray]:
        labels = self.snapshot.labels
        return {each.key: vote_counts(labels, each.key)[self.rows] for each in labels.protocol.categorical}

    def digest(self) -> str:
        about = (
            site_backbone(),
            self.snapshot.numbers.tolist(),
            self.rows.tolist(),
            [file.sha256 for file in self.files],
            self.groups,
        )
        return hashlib.sha256(pack(self.votes(), compress=False) + repr(about).encode()).hexdigest()

    def learn(self, run: Run) -> tuple[Pictures, float]:
        """And the seconds that it would take again."""
        votes, images = self.votes(), len(self.snapshot.image_ids)
        if max((np.count_nonzero(counts.any(axis=1)) for counts in votes.values()), default=0) < FEWEST_GROUPS:
            return {key: PictureEvidence.none((images, counts.shape[1]), TOO_FEW) for key, counts in votes.items()}, 0
        check_size(len(self.files))
        with workspace() as folder:
            fetch_features(run, self.files, site_backbone(), folder)
            started = time.monotonic()
            (folder / "votes").write_bytes(pack(votes))
            call_isolated(
                run,
                f"{ISOLATED}.learn_from_votes",
                folder=str(folder),
                backbone=site_backbone(),
                digests=[file.sha256 for file in self.files],
                groups=self.groups,
            )
            learned = unpack_evidence((folder / "evidence").read_bytes())
        places = places_of(self.rows, images)
        return {key: each.of_rows(places) for key, each in learned.items()}, time.monotonic() - started


def keep_learning(run: Run, study_id: int) -> None:
    if not Study.objects.filter(pk=study_id, method=IMAGE_AIDED).exists():
        return
    complete_fingerprints(run.progress)
    run.progress(0, 0, _("Reading the labels"))
    lesson = Lesson.of(take_snapshot(study_id))
    snapshot, digest = lesson.snapshot, lesson.digest()
    if PictureFit.objects.filter(study=study_id, digest=digest).update(revision=snapshot.study.revision):
        return
    pictures, seconds = lesson.learn(run)
    parts = parts_of(snapshot, pictures)
    with locked_between_steps(study_id) as study:
        if np.isin(withdrawn_or_held(study), snapshot.image_ids).any():
            raise NotYet(0)
        is_latest = study.revision == snapshot.study.revision
        raise_revision(study, only_image=NO_IMAGE)  # so that live results go on following until their next fit
        PictureFit.objects.filter(study=study).delete()
        revision = study.revision if is_latest else snapshot.study.revision
        PictureFit.objects.create(study=study, revision=revision, digest=digest, seconds=seconds)
        PictureScores.objects.bulk_create(parts, batch_size=50)
        run.confirm()


def request_due_lessons() -> None:
    now, aided = timezone.now(), Study.objects.filter(method=IMAGE_AIDED)
    for study in aided.exclude(picture_fit__revision__gte=F("revision")).only("slug"):
        fit = PictureFit.objects.filter(study=study).first()
        if fit and abs(now - fit.learned_at) < min(timedelta(seconds=fit.seconds / TIME_SHARE), LONGEST_PAUSE):
            continue
        job = Job.objects.filter(kind=PICTURES_JOB, key=str(study.pk)).first()
        has_just_stopped = (
            job and job.state in (State.FAILED, State.CANCELLED) and abs(now - (job.finished_at or now)) < LONGEST_PAUSE
        )
        if not ((job and job.is_open) or has_just_stopped):
            jobs.request(PICTURES_JOB, key=str(study.pk), params={"study_id": study.pk}, subject=study.subject)
