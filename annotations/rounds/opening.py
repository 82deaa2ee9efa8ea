"""Add a round, with what it shows beside each case: a model's predictions, or the votes of the round before."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.consensus import predictions
from annotations.errors import Conflict
from annotations.studies.models import AdviceKind, Round, Study, Timing
from annotations.studies.rounds import rounds_of
from annotations.studies.services.rounds import AdviceByCase, Adviser, add_round
from annotations.studies.snapshot import take_snapshot
from concordance.errors import InputError
from concordance.labels import UNANSWERED
from concordance.readers.agreement import Ballots


def open_round(
    *,
    study: Study,
    actor: User | None,
    name: str = "",
    timing: str = Timing.AFTERWARDS,
    washout_days: float = 0,
    counterbalanced: bool = False,
    pictures: Sequence[str] | None = None,
    fields: Sequence[str] | None = None,
    advice: str = "",
    model: str = "",
    question: str = "",
    agreement_percent: float = 100,
) -> Round:
    """`pictures` and `fields` are by default those of the round before.

    With votes, a case is disputed if under `agreement_percent` of its raters agree on `question`, or by default on any.
    """
    last = rounds_of(study)[-1]
    draft = Round(name=name, timing=timing, washout_days=washout_days, counterbalanced=counterbalanced, advice=advice)
    draft.pictures, draft.fields = (
        list(old if new is None else new) for old, new in ((last.pictures, pictures), (last.fields, fields))
    )
    adviser: Adviser | None = None
    if advice == AdviceKind.MODEL:
        draft.basis, adviser = {"model": model}, partial(_predictions, name=model)
    elif advice == AdviceKind.VOTES:
        if timing != Timing.AFTERWARDS:
            raise InputError(_("Votes can be shown only once a rater has finished the round before."))
        if not 50 < agreement_percent <= 100:
            raise InputError(_("The agreement that settles a case is over 50% and at most 100%."))
        draft.basis = {"question": question, "agreement_percent": agreement_percent}
        adviser = partial(_disputed_votes, key=question, enough=agreement_percent / 100)
    return add_round(study=study, actor=actor, draft=draft, adviser=adviser)


def _predictions(study: Study, name: str) -> AdviceByCase:
    stored = study.prediction_sets.filter(name=name).first()
    if stored is None:
        raise InputError(_("Choose a model whose predictions have been imported."))
    keys, by_number = predictions.answers_of(stored, study.protocol)
    cases = dict(study.images.filter(is_training=False, number__lt=len(by_number)).values_list("number", "pk"))
    advice: dict[int, dict[str, Any]] = {}
    for key in keys:
        kind, codes = study.protocol.question(key).answers, by_number[:, study.protocol.index(key)].tolist()
        chances = [each.tolist() for each in predictions.chances_of(stored, key).values()]
        for number, pk in cases.items():
            if codes[number] >= 0:
                chance = chances[codes[number]][number]
                probability = None if math.isnan(chance) else round(chance, 4)
                advice.setdefault(pk, {})[key] = {"answer": kind.value(codes[number]), "probability": probability}
    if not advice:
        raise InputError(_("%s has no answer to any of the study's questions.") % name)
    return advice


def _disputed_votes(study: Study, key: str, enough: float) -> AdviceByCase:
    """Counts alone, in the protocol's order, so that nothing says whose a vote is."""
    snapshot, protocol = take_snapshot(study.pk, rounds_of(study)[-1]), study.protocol
    labels, disputed = snapshot.labels, np.zeros(len(snapshot.image_ids), dtype=bool)
    if key and protocol.question(key) not in protocol.categorical:
        raise InputError(_("%s has no choice of answers, so it cannot say which cases are disputed.") % key)
    for question in [protocol.question(key)] if key else protocol.categorical:
        counts = Ballots.of(labels, question.key).counts
        disputed |= counts.max(axis=1) < enough * counts.sum(axis=1) - 1e-9
    if not disputed.any():
        raise Conflict(_("No case is disputed in the round before, so there is nothing to read again."))
    rows = np.flatnonzero(disputed[labels.image] & (labels.occasion == 0))
    advice: dict[int, dict[str, Any]] = {}
    for column, question in enumerate(protocol.questions):
        cast = np.column_stack([snapshot.image_ids[labels.image[rows]], labels.answers[rows, column]])
        pairs, sizes = np.unique(cast[cast[:, 1] != UNANSWERED], axis=0, return_counts=True)
        for (pk, code), count in zip(pairs.tolist(), sizes.tolist(), strict=True):
            votes = advice.setdefault(pk, {}).setdefault(question.key, {"votes": []})["votes"]
            votes.append({"answer": question.answers.value(code), "count": count})
    return advice
