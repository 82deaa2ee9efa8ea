"""The ground truth: one answer per image and question, inferred from the raters' answers."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, cast, get_args

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.intervals import Floats
from concordance.labels import UNANSWERED, Codes, Labels, LabelSet
from concordance.matching import Matched, reference_answers
from concordance.protocol import Protocol
from concordance.report.language import gettext, gettext_noop
from concordance.truth.auto import fit_auto
from concordance.truth.dawid_skene import fit_dawid_skene, why_degenerate
from concordance.truth.picture_evidence import PictureEvidence
from concordance.truth.profiles import Profiles
from concordance.truth.vote_odds import vote_odds
from concordance.votes import Mask, Votes, collect_votes

Method = Literal["majority", "dawid-skene", "auto", "image-aided"]
EVERY_METHOD: tuple[Method, ...] = get_args(Method)
IMAGE_AIDED: Method = "image-aided"
METHODS = EVERY_METHOD[:-1]  # those that need only votes, and are always computed
DEFAULT_METHOD: Method = "auto"
# Releases store these numbers, so a new status goes last. Only a person's decision is "adjudicated".
STATUSES = ("unread", "tie", "single", "unanimous", "inferred", "adjudicated", "split", "overruled")
UNREAD, TIE, SINGLE, UNANIMOUS, INFERRED, ADJUDICATED, SPLIT, OVERRULED = range(len(STATUSES))

MIN_RATERS = 3  # with fewer, no model can tell who is wrong
BINDING_VOTES = 3  # no model overrules this many unanimous raters
TIE_MARGIN = 1e-6  # probabilities this close differ only by rounding


@dataclass(frozen=True)
class ModelFit:
    """How Dawid-Skene went on one question. `reason` says why the majority was used in its place."""

    log_likelihood: float | None = None
    iterations: int = 0
    converged: bool = False
    prevalence: tuple[float, ...] | None = None
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class Consensus:
    """`answers`, `probability` and `status` are images × questions. `posteriors` has images × levels per question.

    An answer is UNANSWERED for a tie or no votes, and a probability is NaN with no votes. `status` indexes STATUSES.
    Only categories have a probability and posteriors.
    """

    protocol: Protocol
    images: tuple[str, ...]
    answers: Codes
    probability: Floats
    status: NDArray[np.int8]
    posteriors: tuple[Floats, ...]
    method: Method = "majority"
    anchored: bool = False

    def label_set(self) -> LabelSet:
        return LabelSet(self.protocol, self.images, self.answers, self.probability)


class Verdict(NamedTuple):
    """One method's consensus on one question, a row per image."""

    answers: Codes
    probability: Floats
    status: NDArray[np.int8]
    posteriors: Floats
    fit: ModelFit


class Poll(NamedTuple):
    """What a consensus is made from: a column of the labels, the rows of first readings, and any anchor."""

    labels: Labels
    column: int
    first: Mask
    years: Floats
    known: Codes | None
    pool_repeats: bool
    picture: PictureEvidence | None = None


def infer(
    labels: Labels,
    method: Method = DEFAULT_METHOD,
    *,
    seniority: Mapping[str, float] | None = None,
    anchor: LabelSet | None = None,
    pool_repeats: bool = False,
    pictures: Mapping[str, PictureEvidence] | None = None,
) -> Consensus:
    """Infer the ground truth by one method.

    Args:
        labels: The readings.
        method: `auto`, `majority`, `dawid-skene` or `image-aided`.
        seniority: Years of experience by rater, for the majority's casting vote.
        anchor: Answers taken as true. They stand in the consensus, and the models learn from them how each rater errs.
        pool_repeats: Hands repeats to the models. Otherwise they give no vote.
        pictures: By question, what `image-aided` adds to `auto`. See `concordance.learning.picture_aid`.

    Returns:
        An answer, its probability and its status for each image and question.
    """
    check_method(method)
    years, first = years_of(labels, seniority), labels.occasion == 0
    anchors = anchors_among(reference_answers(anchor, labels))
    verdicts = []
    for column, question in enumerate(labels.protocol.questions):
        known, picture = anchors.get(question.key), (pictures or {}).get(question.key)
        verdicts.append(
            question.answers.merge(Poll(labels, column, first, years, known, pool_repeats, picture))(method)
        )
    return assemble(labels, method, verdicts, anchored=bool(anchors))


def methods_beside(method: str) -> tuple[Method, ...]:
    """Those that are computed in a study with this method."""
    return EVERY_METHOD if method == IMAGE_AIDED else METHODS


def by_people_alone(method: str) -> Method:
    """The method, less any help from the pictures."""
    return DEFAULT_METHOD if method == IMAGE_AIDED else cast(Method, method)


def anchors_among(reference: Mapping[str, Matched]) -> dict[str, Codes]:
    """By question, each image's known answer. Only a consensus of categories can be anchored."""
    return {
        key: found.on_protocol_levels() for key, found in reference.items() if found.question.answers.are_categories
    }


def certainty_of(chosen: Consensus, auto: Consensus) -> Floats:
    """The calibrated chance that each chosen answer is right, which is what `auto` gives it. NaN with no votes.

    A vote share, or Dawid-Skene's posterior, states 1 for answers that are often wrong. A tie has its best answer's.
    """
    rows = np.arange(len(chosen.images))
    given = [
        chances[rows, chosen.answers[:, at]] if question.answers.are_categories else auto.probability[:, at]
        for at, (question, chances) in enumerate(zip(auto.protocol.questions, auto.posteriors, strict=True))
    ]
    return np.where(chosen.answers >= 0, np.column_stack(given), auto.probability)


def check_method(method: str) -> None:
    if method not in EVERY_METHOD:
        raise InputError(
            gettext("There is no method %(method)s. The methods are %(every_method)s.")
            % {"method": method, "every_method": ", ".join(EVERY_METHOD)}
        )


def years_of(labels: Labels, seniority: Mapping[str, float] | None) -> Floats:
    """Each rater's experience, NaN where it is unknown."""
    years = np.array([(seniority or {}).get(rater, math.nan) for rater in labels.raters], dtype=float)
    return np.where(labels.is_person, years, math.nan)


def assemble(labels: Labels, method: Method, verdicts: Iterable[Verdict], anchored: bool) -> Consensus:
    answers, probability, status, posteriors, _ = zip(*verdicts, strict=True)
    stacked = (np.column_stack(answers), np.column_stack(probability), np.column_stack(status))
    return Consensus(labels.protocol, labels.images, *stacked, posteriors, method, anchored)


@dataclass(frozen=True, eq=False)
class Ballot:
    """One question's answers. `votes` are the first readings, and so is the models' `evidence`, unless it is pooled."""

    votes: Votes
    evidence: Votes
    years: Floats
    is_person: Mask
    picture: PictureEvidence | None

    @classmethod
    def of(cls, poll: Poll) -> "Ballot":
        labels, column, first, years, known, pool_repeats, picture = poll
        votes = collect_votes(labels, column, first, known)
        evidence = collect_votes(labels, column, None, known) if pool_repeats else votes
        return cls(votes, evidence, years, labels.is_person, picture)

    def verdicts(self, methods: Iterable[Method]) -> dict[Method, Verdict]:
        found: dict[Method, Verdict] = {}
        for method in methods:
            found[method] = self.aided(found["auto"]) if method == IMAGE_AIDED else self.verdict(method)
        return found

    def verdict(self, method: Method) -> Verdict:
        votes, evidence = self.votes, self.evidence
        if method == "majority":
            return self._majority(votes.with_known(votes.counts / votes.totals[:, None]), ModelFit())
        if method == IMAGE_AIDED:
            return self.aided(self.verdict("auto"))
        if reason := self._why_no_model():
            return self._majority(vote_odds(votes), ModelFit(reason=reason))
        if method == "auto":
            return self._modelled(fit_auto(evidence), ModelFit())
        model = fit_dawid_skene(evidence)
        fit = ModelFit(model.history[-1], len(model.history), model.converged, tuple(model.prevalence.tolist()))
        if reason := why_degenerate(evidence, model):
            return self._majority(vote_odds(votes), replace(fit, reason=reason))
        return self._modelled(model.posteriors, fit)

    def provisional(self, method: Method, profiles: Profiles | None) -> Verdict:
        """By the raters' `profiles` from an earlier fit. That fit has none if the majority stood in for it."""
        if method == "majority":
            return self.verdict(method)
        if profiles is None:
            return self._majority(vote_odds(self.votes), ModelFit())
        return self._modelled(profiles.posteriors(self.evidence, discounted=method == "auto"), ModelFit())

    def aided(self, auto: Verdict) -> Verdict:
        """`auto`, with the pictures' evidence wherever they have a say. A picture alone gives no answer."""
        if self.picture is None or not len(rows := np.flatnonzero(self.picture.has_say & (self.votes.pattern_of >= 0))):
            return auto
        answers, posteriors = auto.answers.copy(), auto.posteriors.copy()
        votes = self.votes.totals[self.votes.pattern_of[rows]]
        posteriors[rows] = self.picture.of_rows(rows).added_to(posteriors[rows], votes)
        answers[rows] = _sole(leaders(posteriors[rows]))
        return self._bound(answers, posteriors, ModelFit())

    def _why_no_model(self) -> str | None:
        if not len(self.votes.weight):
            return gettext_noop("No rater has answered this question.")
        if not self.is_person[self.evidence.rater].all():
            return gettext_noop("Anonymous votes cannot be weighed by who cast them, so the majority is used.")
        if self.evidence.active_raters < MIN_RATERS:
            return gettext_noop("With fewer than three raters the model is not identified, so the majority is used.")
        if self.votes.totals.max() < 2:
            return gettext_noop(
                "No image has answers from two raters, so the model is not identified and the majority is used."
            )
        return None

    def _majority(self, posteriors: Floats, fit: ModelFit) -> Verdict:
        """A tie goes to the most experienced of those who voted for a tied answer, if that is known and one-sided."""
        votes = self.votes
        leading = np.ascontiguousarray(votes.won.T) > 0
        answers = _sole(leading)
        tied = answers < 0
        if tied.any() and not np.isnan(self.years).all():
            voting = tied[votes.pattern] & leading[votes.level, votes.pattern]
            senior = np.full(leading.shape, -np.inf)
            # One voter of unknown experience might be the most senior, so their NaN spreads and the tie stands.
            with np.errstate(invalid="ignore"):
                np.maximum.at(senior, (votes.level[voting], votes.pattern[voting]), self.years[votes.rater[voting]])
            answers = np.where(tied, _sole(senior == senior.max(axis=0)), answers)
        return self._marked(votes.per_image(answers, UNANSWERED), votes.per_image(posteriors, np.nan), fit)

    def _modelled(self, by_pattern: Floats, fit: ModelFit) -> Verdict:
        answers = self.evidence.per_image(_sole(leaders(by_pattern)), UNANSWERED)
        return self._bound(answers, self.evidence.per_image(by_pattern, np.nan), fit)

    def _bound(self, answers: Codes, posteriors: Floats, fit: ModelFit) -> Verdict:
        """Gives back to unanimous raters what a model took from them."""
        votes = self.votes
        binding = (votes.totals >= BINDING_VOTES) & (votes.known < 0)
        bound = votes.per_image(np.where(binding, self._only_vote, np.int16(UNANSWERED)), UNANSWERED)
        restored = np.flatnonzero((bound >= 0) & (answers != bound))
        # The model's doubt is kept as a third of the probability, so the answer stands but is never called certain.
        answers[restored] = bound[restored]
        posteriors[restored] /= 3
        posteriors[restored, bound[restored]] += 2 / 3
        return self._marked(answers, posteriors, fit)

    @cached_property
    def _only_vote(self) -> Codes:
        """For each pattern, the answer that everyone gave, or UNANSWERED."""
        return _sole(np.ascontiguousarray(self.votes.counts.T) > 0)

    def _marked(self, answers: Codes, posteriors: Floats, fit: ModelFit) -> Verdict:
        """Give each image's answer its status, by how it stands to the votes."""
        votes = self.votes
        undisputed = np.where(votes.totals > 1, UNANIMOUS, SINGLE)
        disputed = np.where(votes.leading.sum(axis=1) > 1, SPLIT, INFERRED)
        if_leading = np.where(self._only_vote >= 0, undisputed, disputed)[:, None]
        by_answer = np.where(votes.leading, if_leading, OVERRULED).astype(np.int8)
        read = np.flatnonzero(votes.pattern_of >= 0)
        status = np.where(answers < 0, UNREAD, INFERRED).astype(np.int8)
        status[read] = np.where(answers[read] < 0, TIE, by_answer[votes.pattern_of[read], answers[read]])
        probability = np.ascontiguousarray(posteriors.T).max(axis=0)
        return Verdict(answers, probability, status, posteriors, fit)


def leaders(probabilities: Floats) -> Mask:
    """Levels × patterns: the most probable answers."""
    by_level = np.ascontiguousarray(probabilities.T)
    return by_level >= by_level.max(axis=0) - TIE_MARGIN


def _sole(marked: Mask) -> Codes:
    """The one level marked in each column, or UNANSWERED."""
    level = np.arange(len(marked), dtype=float) @ marked
    return np.where(marked.sum(axis=0) == 1, level, UNANSWERED).astype(np.int16)
