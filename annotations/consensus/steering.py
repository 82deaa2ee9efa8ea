"""Tell an adaptive study which images need another reading."""

import numpy as np

from annotations.consensus.final_consensus import Truth
from annotations.studies.models import EVERYONE, Mode
from annotations.studies.services import assignments
from annotations.studies.snapshot import Snapshot
from concordance.intervals import Floats
from concordance.truth.adaptive import readings_wanted
from concordance.truth.inference import ADJUDICATED


def steer(snapshot: Snapshot, truth: Truth, certainty: Floats) -> None:
    """Call before storing a result, so that one which says "current" has already asked for its readings."""
    study = snapshot.study
    if study.mode != Mode.ADAPTIVE:
        return
    wanted = readings_wanted(
        snapshot.labels,
        truth.status,
        np.where(truth.status == ADJUDICATED, 1.0, certainty),
        least=study.readings_per_image,
        enough=study.certainty_percent / 100,
        question=study.steering_question or None,
    )
    changed = np.flatnonzero((snapshot.wanted < EVERYONE) & (wanted != snapshot.wanted))
    if len(changed):
        pairs = zip(snapshot.image_ids[changed].tolist(), wanted[changed].tolist(), strict=True)
        assignments.set_readings_wanted(study=study, wanted=dict(pairs))
