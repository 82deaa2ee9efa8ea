"""The figures of single raters and pairs. They come from the counts, when they are asked for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from concordance.agreement.coefficients import WEIGHTINGS, Weighting
from concordance.agreement.cohen import PairKappa, PairTables
from concordance.agreement.hamming import Distances
from concordance.agreement.left_out import LeftOut
from concordance.agreement.raters import Callings, outvoted_beyond_chance
from concordance.agreement.retest import retest_kappas
from concordance.analysis.counting import QuestionCounts, StudyCounts
from concordance.analysis.roster import Roster
from concordance.counts import Counts
from concordance.findings import RaterFacts
from concordance.intervals import Estimate
from concordance.labels import CANNOT_ASSESS
from concordance.on_demand import dict_of, list_of, record_of
from concordance.protocol import Question
from concordance.results import QuestionAnalysis, RaterAnalysis, Statistics
from concordance.truth.accuracy import NO_DATA, Accuracy, Verification, score_rater
from concordance.truth.inference import Method, methods_beside

AnyStatistics = TypeVar("AnyStatistics", bound=Statistics)


class QuestionDetail:
    """`load` gives the question's counts, which a page may never need."""

    def __init__(self, roster: Roster, question: Question, load: Callable[[], QuestionCounts]) -> None:
        self.roster, self.question, self._load = roster, question, load
        self._retests: dict[Weighting | None, list[Estimate]] = {}

    @cached_property
    def counts(self) -> QuestionCounts:
        return self._load()

    @cached_property
    def listed_pairs(self) -> Counts:
        pairs, is_all = self.counts.pairs, len(self.roster.listed.keys) == len(self.roster.shared.keys)
        return pairs if is_all else pairs.only_rows(self.roster.listed.keys)

    @cached_property
    def listed_tables(self) -> PairTables:
        return PairTables.of(self.listed_pairs)

    @cached_property
    def callings(self) -> Callings:
        questions = len(self.roster.protocol.categorical)
        return Callings(self.counts.stances, self.question, questions, self.roster.is_person)

    @cached_property
    def _given(self) -> list[tuple[int, int]]:
        """By rater, how many they answered and how many they could not assess."""
        by_code = self.counts.given.dense().astype(int)
        return list(zip(by_code[:, -CANNOT_ASSESS:].sum(axis=1).tolist(), by_code[:, 0].tolist(), strict=True))

    @cached_property
    def _left_out(self) -> LeftOut:
        return LeftOut(self.counts.stances)

    @cached_property
    def _kappas_without(self) -> Sequence[Estimate]:
        return list_of(len(self.roster.raters), self._left_out.estimates, at_once=False)

    def _without(self, rater: int) -> Estimate:
        return self._kappas_without[rater] if self._given[rater][0] else Estimate.undefined(NO_DATA)

    def facts(self) -> RaterFacts:
        roster, names = self.roster, self.roster.raters
        outvoted = outvoted_beyond_chance(self.counts.stances, len(roster.protocol.categorical), roster.is_person)
        values = self._left_out.values()
        is_defined = np.isfinite(values) & roster.is_person
        return RaterFacts(
            values_without={names[at]: values[at] for at in np.flatnonzero(is_defined).tolist() if self._given[at][0]},
            without=dict_of(roster.people, self._without, at_once=False),
            dissenters={names[at] for at in np.flatnonzero(outvoted)},
            tendencies=[(names[at], answer, calling) for at, answer, calling in self.callings.tendencies()],
        )

    def fill(self, found: QuestionAnalysis, *, at_once: bool) -> QuestionAnalysis:
        """Returns `found` with the figures of its raters and pairs."""
        people, pairs = self.roster.people, len(self.roster.listed.keys)
        by_rater, by_pair = partial(dict_of, at_once=at_once), partial(list_of, at_once=at_once)
        weighted = {
            weighting: replace(
                found.weighted[weighting],
                cohen_kappa=by_pair(pairs, partial(self._pair_kappas, weighting)),
                intra_rater_kappa=by_rater(people, partial(self._with_themselves, weighting)),
            )
            for weighting in WEIGHTINGS
            if found.weighted
        }
        return replace(
            found,
            cohen_kappa=by_pair(pairs, partial(self._pair_kappas, None)),
            weighted={str(weighting): figures for weighting, figures in weighted.items()},
            raters=by_rater(people, partial(self._rater, at_once=at_once)),
            accuracy=by_rater(people, partial(self._accuracy, found.reference)) if found.reference else {},
        )

    def _pair_kappas(self, weighting: Weighting | None, chosen: slice) -> list[PairKappa]:
        pairs = self.roster.listed.keys[chosen]
        found = zip(self.roster.names(pairs), self.listed_tables.kappas(pairs, weighting), strict=True)
        return [PairKappa(a, b, kappa) for (a, b), kappa in found]

    def _with_themselves(self, weighting: Weighting | None, rater: int) -> Estimate:
        if weighting not in self._retests:
            self._retests[weighting] = retest_kappas(self.counts.retest, weighting)
        return self._retests[weighting][rater]

    def _accuracy(self, verified: Verification, rater: int) -> Accuracy:
        return score_rater(self.counts.against_reference.row(rater), verified.levels, verified)

    def _rater(self, rater: int, *, at_once: bool) -> RaterAnalysis:
        answered, cannot_assess = self._given[rater]
        figures = {
            "answered": lambda: answered,
            "cannot_assess": lambda: cannot_assess,
            "against_consensus": lambda: score_rater(self.counts.against_consensus.row(rater), self.question.levels),
            "kappa_without": lambda: self._without(rater),
            "calling": lambda: self.callings.of_rater(rater),
            "intra_rater_kappa": lambda: self._with_themselves(None, rater),
            "reason": lambda: None if answered else NO_DATA,
        }
        return record_of(RaterAnalysis, figures, at_once=at_once)


def with_detail(
    overview: AnyStatistics,
    roster: Roster,
    counts: StudyCounts,
    questions: Mapping[str, QuestionDetail],
    *,
    at_once: bool = False,
) -> AnyStatistics:
    """Returns the `overview` with every rater's and pair's figures: as plain lists and dictionaries, if `at_once`."""
    listing = partial(list_of, at_once=at_once)
    pairs = roster.listed.keys if overview.criteria else roster.listed.keys[:0]
    scored: list[tuple[int, Method, str]] = [
        (place * len(roster.raters) + at, method, name)
        for place, method in enumerate(methods_beside(overview.method) if overview.criteria else ())
        for name, at in roster.people.items()
    ]

    def between_raters(chosen: slice) -> list[Distances]:
        named = zip(pairs[chosen].tolist(), roster.names(pairs[chosen]), strict=True)
        return [Distances.of(a, b, counts.between_raters.row(pair)) for pair, (a, b) in named]

    def to_truths(chosen: slice) -> list[Distances]:
        return [Distances.of(name, method, counts.raters_to_truths.row(row)) for row, method, name in scored[chosen]]

    filled = {key: detail.fill(overview.questions[key], at_once=at_once) for key, detail in questions.items()}
    return replace(
        overview,
        hamming=listing(len(pairs), between_raters),
        truth_hamming=replace(overview.truth_hamming, raters=listing(len(scored), to_truths)),
        questions={**overview.questions, **filled},
    )
