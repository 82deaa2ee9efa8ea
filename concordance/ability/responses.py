"""What a fit learns from: each rater's first answer to one question, beside the truth that it is scored against."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.labels import UNANSWERED, Codes, Labels, LabelSet
from concordance.matching import matched_answers
from concordance.protocol import Protocol, Question
from concordance.report.language import gettext as _
from concordance.tables.names import natural_key
from concordance.text import counted, thousands
from concordance.truth.inference import DEFAULT_METHOD, SPLIT, Method, infer

TruthSource = Literal["reference", "consensus", "leave-one-out"]
TRUTH_SOURCES: tuple[TruthSource, ...] = get_args(TruthSource)
Positions = NDArray[np.intp]

MIN_CASES = 10
MAX_RATERS = 1000
MAX_CLASSES = 30
MAX_RESPONSES = 100_000
MAX_PARAMETERS = 100_000
MAX_PREDICTIONS = 10_000_000  # raters × cases × classes, worked out for every draw


@dataclass(frozen=True, eq=False)
class Responses:
    """A row per answer, sorted by case and rater. `truth` and `answer` index `classes`.

    The truth belongs to the response, not the case: a consensus that leaves the rater out can differ between raters.
    `unscored` names the raters who have no answer with a truth.
    """

    question: Question
    truth_source: TruthSource
    cases: tuple[str, ...]
    raters: tuple[str, ...]
    classes: tuple[str, ...]
    case: Positions
    rater: Positions
    truth: Positions
    answer: Positions
    unscored: tuple[str, ...] = ()
    cases_without_truth: int = 0

    def __len__(self) -> int:
        return len(self.answer)

    @property
    def parameters(self) -> int:
        """How many the largest model has."""
        return len(self.classes) * (len(self.raters) * len(self.classes) + 2 * len(self.cases))

    def counts(self) -> Positions:
        """Raters × true class × answer."""
        table = np.zeros((len(self.raters), len(self.classes), len(self.classes)), dtype=np.intp)
        np.add.at(table, (self.rater, self.truth, self.answer), 1)
        return table

    def truth_shares(self) -> NDArray[np.float64]:
        """Cases × classes: the share of each case's responses that are scored against each class."""
        table = np.zeros((len(self.cases), len(self.classes)))
        np.add.at(table, (self.case, self.truth), 1)
        return table / table.sum(axis=1, keepdims=True)


def against_reference(labels: Labels, question: str, reference: LabelSet) -> Responses:
    """Score answers against reference results.

    Args:
        labels: The readings.
        question: The key of the question to score.
        reference: Images that have no result in it are left out.

    Returns:
        Each answer beside its truth, for `fit`.
    """
    labels = _one_question(labels, question)
    matched = matched_answers(reference, labels.protocol, labels.images).get(question)
    if matched is None or not (matched.answers[labels.image] >= 0).any():
        raise InputError(_("No image that was read has a reference result for %s, so there is no truth.") % question)
    return _gather(labels, "reference", matched.levels, matched.answers[labels.image])


def against_consensus(
    labels: Labels,
    question: str,
    method: Method = DEFAULT_METHOD,
    *,
    leave_out: bool = True,
    seniority: Mapping[str, float] | None = None,
    anchor: LabelSet | None = None,
    decided: Mapping[str, str] | None = None,
) -> Responses:
    """Score answers against a consensus.

    Even votes are left out, since seniority or a model would settle them for the same rater each time, who would then
    seem the best. So are images that only one rater answered.

    Args:
        labels: The readings.
        question: The key of the question to score.
        method: `auto`, `majority` or `dawid-skene`.
        leave_out: Scores each rater by the others' consensus, and not by everyone's.
        seniority: As in `infer`.
        anchor: As in `infer`.
        decided: By image, an adjudicator's answer, which overrules the consensus.

    Returns:
        Each answer beside its truth, for `fit`.
    """
    labels = _one_question(labels, question)
    shared = np.bincount(labels.image, minlength=len(labels.images))[labels.image] > 1
    if not shared.any():
        raise InputError(
            _("No image has answers to %s from two raters, so there is no consensus to score by.") % question
        )
    truth = np.full(len(labels.image), UNANSWERED, dtype=np.int16)
    known = None if anchor is None else matched_answers(anchor, labels.protocol, labels.images).get(question)
    anchored = np.zeros(len(labels.images), dtype=bool) if known is None else known.on_protocol_levels() >= 0

    def consensus(voters: Labels) -> Codes:
        found = infer(voters, method, seniority=seniority, anchor=anchor)
        return np.where((found.status[:, 0] == SPLIT) & ~anchored, np.int16(UNANSWERED), found.answers[:, 0])

    if leave_out:
        scored = np.unique(labels.rater[labels.is_person[labels.rater]])
        _check_limit(len(scored), MAX_RATERS, _("raters"))
        _check_limit(int(labels.is_person[labels.rater].sum()), MAX_RESPONSES, _("answers"))
        for rater in scored:
            own = labels.rater == rater
            truth[own] = consensus(_rows(labels, ~own))[labels.image[own]]
    else:
        truth[shared] = consensus(labels)[labels.image[shared]]
    levels = labels.protocol.questions[0].levels
    if decided:
        rulings = np.array([levels.index(decided[name]) if name in decided else UNANSWERED for name in labels.images])
        truth = np.where(rulings[labels.image] >= 0, rulings[labels.image], truth)
    return _gather(labels, "leave-one-out" if leave_out else "consensus", levels, truth)


def _one_question(labels: Labels, key: str) -> Labels:
    column = labels.protocol.index(key)
    if not labels.protocol.question(key).answers.are_categories:
        raise InputError(
            _("Ability is measured on answers that are right or wrong, and those to %s are neither.") % key
        )
    narrow = replace(labels, protocol=Protocol((labels.protocol.question(key),)), answers=labels.answers[:, [column]])
    answered = (narrow.answers[:, 0] >= 0) & (narrow.occasion == 0)
    if not answered.any():
        raise InputError(_("No rater has answered %s yet.") % key)
    if not labels.is_person[labels.rater[answered]].any():
        raise InputError(
            _("The votes on %s are anonymous, so there is no rater whose ability could be measured.") % key
        )
    return _rows(narrow, answered)


def _rows(labels: Labels, kept: NDArray[np.bool_]) -> Labels:
    return replace(labels, **{name: getattr(labels, name)[kept] for name in ("image", "rater", "occasion", "answers")})


def _gather(labels: Labels, source: TruthSource, levels: tuple[str, ...], truth: Codes) -> Responses:
    question = labels.protocol.questions[0]
    by_person = labels.is_person[labels.rater]
    kept = (truth >= 0) & by_person
    cases, case = _by_name(labels.images, labels.image[kept])
    raters, rater = _by_name(labels.raters, labels.rater[kept])
    used, (truths, answers) = np.unique(np.stack([truth[kept], labels.answers[kept, 0]]), return_inverse=True)
    classes = tuple(levels[level] for level in used)
    if len(cases) < MIN_CASES:
        raise InputError(
            _(
                "Too few cases: %(images)s with both an answer to %(key)s and a truth. Rater ability needs at "
                "least %(min_cases)s."
            )
            % {"images": counted(len(cases), "image"), "key": question.key, "min_cases": MIN_CASES}
        )
    if (truths == truths[0]).all():
        raise InputError(
            _(
                "The truth for %(key)s is %(classes)s on every image. With one class only, ability cannot be "
                "told from the habit of always giving that answer; cases of at least two classes are needed."
            )
            % {"key": question.key, "classes": classes[truths[0]]}
        )
    if not np.isin(answers, truths).any():
        raise InputError(_("No answer to %s is ever the truth. Check that both are spelled alike.") % question.key)
    _check_limit(len(raters), MAX_RATERS, _("raters"))
    _check_limit(len(classes), MAX_CLASSES, _("classes"))
    _check_limit(len(case), MAX_RESPONSES, _("answers"))
    _check_limit(len(raters) * len(cases) * len(classes), MAX_PREDICTIONS, _("raters × cases × classes"))
    order = np.lexsort((rater, case))
    unscored = tuple(sorted(set(compress(labels.raters, labels.is_person)) - set(raters), key=natural_key))
    rows = case[order], rater[order], truths[order], answers[order]
    without_truth = len(np.unique(labels.image[by_person])) - len(cases)
    responses = Responses(question, source, cases, raters, classes, *rows, unscored, without_truth)
    _check_limit(responses.parameters, MAX_PARAMETERS, _("parameters"))
    return responses


def _by_name(names: tuple[str, ...], indices: np.ndarray) -> tuple[tuple[str, ...], Positions]:
    """Number the names in use by their sorted order, so that the order of the rows cannot change a seeded fit."""
    used = sorted(np.unique(indices).tolist(), key=lambda index: natural_key(names[index]))
    number = np.zeros(len(names), dtype=np.intp)
    number[used] = np.arange(len(used))
    return tuple(names[index] for index in used), number[indices]


def _check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise InputError(
            _("This fit would have %(count)s %(unit)s; rater ability takes at most %(limit)s.")
            % {"count": thousands(count), "unit": unit, "limit": thousands(limit)}
        )
