"""Store results and decisions."""

import json
import time
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.consensus.computation import Computation, compute, read_inputs
from annotations.consensus.models import Decision, Result, ResultPart
from annotations.consensus.result_chunks import encode_chunks
from annotations.consensus.selectors import stored_result
from annotations.database import take_lock
from annotations.errors import Conflict
from annotations.jobs.models import OPEN_STATES, Job, State
from annotations.studies.erasure.holds import withdrawn_or_held
from annotations.studies.models import EVERYONE, Case, Mode, Stage, Study
from annotations.studies.services import assignments
from annotations.studies.services.revisions import RECOMPUTE_JOB, STUDY_LOCK, changing, request_recompute
from annotations.studies.size import is_large
from concordance.errors import InputError
from concordance.results import RESULT_FORMAT
from concordance.truth.adaptive import readings_wanted
from concordance.truth.inference import ADJUDICATED

LONGEST_WAIT_SECONDS = 10
POLL_SECONDS = 0.1
CURRENT = Q(result__revision__gte=F("revision"), result__format=RESULT_FORMAT)


def recompute(study_id: int) -> None:
    """Bring the stored result up to date. Any number of callers may do so at once."""
    study = Study.objects.filter(pk=study_id)
    if study.filter(CURRENT).exists() or not study.exists():
        return
    computation = compute(read_inputs(study_id))
    if computation.snapshot.study.mode == Mode.ADAPTIVE:
        _steer(computation)  # first, so that a result which says "current" has already asked for its readings
    store_result(computation)


def catch_up(study: Study) -> None:
    """For a request that needs the study's present revision. A large study's job is waited for, but not for long."""
    if not is_large(study):
        recompute(study.pk)
        return
    caught_up = stored_result(study).filter(revision__gte=study.revision)
    under_way = Job.objects.filter(kind=RECOMPUTE_JOB, key=str(study.pk), state__in=OPEN_STATES, failing_since=None)
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while not caught_up.exists() and under_way.exists() and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


def store_result(computation: Computation) -> bool:
    """False when one at least as new is already there."""
    study, analysis = computation.snapshot.study, computation.analysis
    values = {
        "revision": study.revision,
        "format": RESULT_FORMAT,
        "method": study.method,
        "protocol_json": study.protocol_json,
        "raters": list(computation.snapshot.labels.raters),
        "computed_at": timezone.now(),
        "statistics_json": json.dumps(analysis.to_dict(), allow_nan=False, separators=(",", ":")),
        "review": computation.review,
    }
    encoded = encode_chunks(computation.snapshot, analysis.consensus, computation.certainty)
    chunks = [ResultPart(result_id=study.pk, index=index, data=data) for index, data in encoded]
    with transaction.atomic():
        take_lock(STUDY_LOCK, study.pk, shared=True)
        if np.isin(withdrawn_or_held(study), computation.snapshot.image_ids).any():
            return False  # since the snapshot, and a newer result has been asked for
        _result, created = Result.objects.only("pk").get_or_create(study_id=study.pk, defaults=values)
        older = Result.objects.filter(Q(revision__lt=study.revision) | ~Q(format=RESULT_FORMAT), study=study)
        if not created and not older.update(**values):
            return False
        ResultPart.objects.filter(result_id=study.pk).delete()
        ResultPart.objects.bulk_create(chunks, batch_size=20)
    return True


def _steer(computation: Computation) -> None:
    snapshot, study = computation.snapshot, computation.snapshot.study
    wanted = readings_wanted(
        snapshot.labels,
        computation.truth.status,
        np.where(computation.truth.status == ADJUDICATED, 1.0, computation.certainty),
        least=study.readings_per_image,
        enough=study.certainty_percent / 100,
        question=study.steering_question or None,
    )
    changed = np.flatnonzero((snapshot.wanted < EVERYONE) & (wanted != snapshot.wanted))
    if len(changed):
        pairs = zip(snapshot.image_ids[changed].tolist(), wanted[changed].tolist(), strict=True)
        assignments.set_readings_wanted(study=study, wanted=dict(pairs))


def request_missing_results() -> None:
    """After an upgrade or a restore, a result can be out of date with no job to say so."""
    attended = Job.objects.filter(kind=RECOMPUTE_JOB, state__in=[*OPEN_STATES, State.FAILED])
    for study in Study.objects.exclude(CURRENT).only("slug", "protocol_json"):
        if not attended.filter(key=str(study.pk)).exists():
            request_recompute(study)


def decide(*, image: Case, question: str, answer: Any, reason: str, actor: User) -> Decision:
    """An answer of None takes the standing decision back."""
    if not reason.strip():
        raise InputError(_("Give a reason for the decision."))
    with changing(image.study, actor, "decision.made", number=image.number, question=question) as study:
        asked = study.protocol.question(question)
        code = None if answer is None else asked.answers.parse_decision(answer)
        if not image.assignments.filter(stage=Stage.DONE).exists():
            raise Conflict(_("Nobody has read this image, so there is nothing to adjudicate."))
        image.decisions.filter(question=question, is_current=True).update(is_current=False)
        level = "" if code is None else asked.answers.text(code)
        return Decision.objects.create(
            study=study, image=image, question=question, answer=level, reason=reason.strip(), author=actor
        )
