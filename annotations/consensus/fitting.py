"""Analyse all of a study afresh, and store that."""

import time

import numpy as np
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from annotations.consensus.computation import Computation, compute, read_inputs
from annotations.consensus.following import Followed, News, Parts, take_in
from annotations.consensus.models import Result, ResultPart
from annotations.consensus.result_chunks import encode_chunk, whole_chunk
from annotations.consensus.selectors import stored_result
from annotations.consensus.steering import steer
from annotations.database import delete_rows, take_lock
from annotations.studies.erasure.holds import withdrawn_or_held
from annotations.studies.models import Study
from annotations.studies.services.revisions import STUDY_LOCK, forget_changes
from annotations.studies.size import size_of
from concordance.analysis.running import Running
from concordance.results import RESULT_FORMAT

CURRENT = Q(result__fitted_revision__gte=F("revision"), result__format=RESULT_FORMAT)


def recompute(study_id: int) -> None:
    """Bring the stored result up to date, and settle it. Any number of callers may do so at once."""
    study = Study.objects.filter(pk=study_id)
    if study.filter(CURRENT).exists() or not study.exists():
        return
    started = time.thread_time()
    computation = compute(read_inputs(study_id))
    steer(computation.snapshot, computation.truth, computation.certainty)
    store_result(computation, seconds=time.thread_time() - started)


def store_result(computation: Computation, *, seconds: float = 0) -> bool:
    """False when a newer one is there, or is needed. A result's revision never goes back."""
    snapshot, study = computation.snapshot, computation.snapshot.study
    size, whole = size_of(study), whole_chunk(snapshot, computation.fit.consensus, computation.certainty)
    parts: Parts = {(index, False): encode_chunk(chunk) for index, chunk in whole.by_index()}
    fit = {
        "format": RESULT_FORMAT,
        "method": study.method,
        "protocol_json": study.protocol_json,
        "raters": list(snapshot.labels.raters),
        "review": computation.review,
        "fitted_revision": study.revision,
        "fitted_at": timezone.now(),
        "fit_seconds": seconds,
        "fitted_weight": size.weight,
    }
    followed: Followed | None = Followed(study.revision, Running.of(computation.fit, to_follow=size.is_large), parts)
    stored = stored_result(study)
    while followed:
        if not stored.filter(revision__gt=followed.revision).exists() and _store(computation, fit, followed):
            return True
        if not stored.filter(fitted_revision__lt=study.revision, revision__gt=followed.revision).exists():
            return False
        news = News.since(followed.revision, study.pk)  # the older fit has been followed further meanwhile
        followed = take_in(news, followed, {}) if news else None
    return False


def _store(computation: Computation, fit: dict[str, object], followed: Followed) -> bool:
    study = computation.snapshot.study
    values, rows = fit | followed.columns(), followed.rows(study)
    is_older = Q(revision__lte=followed.revision, fitted_revision__lt=study.revision) | ~Q(format=RESULT_FORMAT)
    with transaction.atomic():
        take_lock(STUDY_LOCK, study.pk, shared=True)
        if np.isin(withdrawn_or_held(study), computation.snapshot.image_ids).any():
            return False  # since the snapshot, and a newer result has been asked for
        _result, created = Result.objects.only("pk").get_or_create(study_id=study.pk, defaults=values)
        if not created and not Result.objects.filter(is_older, study=study).update(**values):
            return False
        delete_rows(ResultPart.objects.filter(result_id=study.pk))
        ResultPart.objects.bulk_create(rows, batch_size=20)
        forget_changes(study, up_to=study.revision)
    return True
