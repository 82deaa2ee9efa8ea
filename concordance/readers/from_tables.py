"""Ratings from a table of them, and from tables of models' predictions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from concordance.clusters import numbered
from concordance.errors import InputError
from concordance.intervals import Floats
from concordance.labels import LabelSet
from concordance.protocol import Protocol, Question
from concordance.protocol.spelling import answer_key
from concordance.readers.ratings import UNKNOWN, Ratings, Reads, reads_by, signed
from concordance.report.language import gettext as _
from concordance.tables.headers import header_key
from concordance.tables.ratings import RatingTable
from concordance.text import listed
from concordance.votes import Mask


def ratings_of(table: RatingTable, threshold: float | None = None) -> Ratings:
    """A rating of `threshold` or more is a positive call. Without one, ratings on a scale give only the AUC."""
    score = table.value
    if table.are_calls:
        if threshold is not None and not 0 < threshold <= 1:
            raise InputError(
                _("The answers in %(question)s are yes or no, so they take no threshold of %(threshold)s.")
                % {"question": table.question, "threshold": f"{threshold:g}"}
            )
        called = table.value == 1
        if table.confidence is not None:
            score = signed(called, table.confidence - table.confidence.min() + 1)
    else:
        if threshold is not None and not score.min() <= threshold <= score.max():
            raise InputError(
                _("The threshold %(threshold)s lies outside the ratings, %(min)s to %(max)s.")
                % {"threshold": f"{threshold:g}", "min": f"{score.min():g}", "max": f"{score.max():g}"}
            )
        called = score >= (np.inf if threshold is None else threshold)
    truth = table.truth[table.image]
    every, rounds = Reads(table.image, score, called, called == (truth == 1)), {}
    for place, name in enumerate(table.rounds):
        own = (table.round == place) & (truth != UNKNOWN)
        rounds[name] = {table.raters[rater]: reads for rater, reads in reads_by(table.rater[own], every.only(own))}
    return Ratings(table.truth, numbered(table.clusters), rounds, has_calls=table.are_calls or threshold is not None)


def chance_of_any(chances: Mapping[str, Floats], positive: Collection[str]) -> Floats:
    """`chances` are by answer and image. NaN where neither the positive answers' nor the others' are all known."""
    every, is_positive = np.array(list(chances.values())), np.array([answer in positive for answer in chances])
    of_positive, of_others = every[is_positive].sum(axis=0), every[~is_positive].sum(axis=0)
    return np.where(np.isnan(of_positive), 1 - of_others, of_positive).round(12)  # so that 0.1 + 0.2 ties with 0.3


def model_reads(answered: Mask, called: Mask, chance: Floats, truth: NDArray[np.int8]) -> Reads:
    """The arguments are by image. Where the `chance` of a positive answer is NaN, the call stands for it."""
    score = np.where(np.isnan(chance), called, chance)
    every = Reads(np.arange(len(truth), dtype=np.int32), score, called, called == (truth == 1))
    return every.only(answered & (truth != UNKNOWN))


def predicted(found: LabelSet, table: RatingTable, positive: Sequence[str]) -> Reads:
    return model_reads(*_by_image(_as_classes(found) if positive else found, table, positive), table.truth)


def _as_classes(found: LabelSet) -> LabelSet:
    """Without a protocol, a column per class is read as so many yes-or-no questions. Their sum of 1 gives it away."""
    questions = found.protocol.questions
    if len(questions) < 2 or not all(question.answers.are_yes_or_no for question in questions):
        return found
    chances = {each.key: found.chances(each.key)["1"] for each in questions}
    every = np.column_stack(list(chances.values()))
    if not np.allclose(every.sum(axis=1), 1, atol=0.02):
        return found
    protocol = Protocol((Question("class", kind="nominal", levels=tuple(chances)),))
    return LabelSet(protocol, found.images, every.argmax(axis=1)[:, None], classes={"class": chances})


def with_reference(table: RatingTable, found: LabelSet, positive: Sequence[str]) -> RatingTable:
    answered, called, _chance = _by_image(found, table, positive)
    if called[answered].all() or not called[answered].any():
        raise InputError(_("Among the images that were read, it needs both positive and negative ones."))
    return replace(table, truth=np.where(answered, called, UNKNOWN).astype(np.int8))


def _by_image(found: LabelSet, table: RatingTable, positive: Sequence[str]) -> tuple[Mask, Mask, Floats]:
    """Whether it has an answer, a positive one, and how likely that is. It has one question, or one named as theirs."""
    questions = found.protocol.categorical
    named = [each for each in questions if header_key(each.key) == header_key(table.question)] or list(questions)
    if len(named) != 1:
        raise InputError(
            _("It needs one column of answers, or one called %(question)s. It has %(keys)s.")
            % {"question": table.question, "keys": listed(found.protocol.keys)}
        )
    question, wanted = named[0], set(map(answer_key, positive))
    chances = found.chances(question.key)
    chosen = ["1"] if question.answers.are_yes_or_no else [each for each in chances if answer_key(each) in wanted]
    if not chosen:
        raise InputError(_("None of its answers (%s) is positive. Name those with --positive.") % listed(chances))
    row_of: Mapping[str, int] = {name: row for row, name in enumerate(found.images)}
    rows, column = np.array([row_of.get(name, -1) for name in table.images]), found.protocol.index(question.key)
    if (rows < 0).all():
        raise InputError(_("None of its images (%s) is among those that were read.") % listed(found.images, 3))
    answers = found.answers[rows, column]
    codes = [code for code, level in enumerate(question.levels) if level in chosen]
    return (rows >= 0) & (answers >= 0), np.isin(answers, codes), chance_of_any(chances, chosen)[rows]
