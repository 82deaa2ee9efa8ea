"""A study's figures, less those of single raters and pairs."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from concordance.agreement.bands import LOW_KAPPA, MIN_IMAGES
from concordance.agreement.hamming import Distances
from concordance.analysis.counting import StudyCounts
from concordance.analysis.detail import QuestionDetail
from concordance.analysis.roster import Roster
from concordance.report import stored_sentences
from concordance.results import LowKappas, PairListing, Settings, SharedImages, Statistics, Tendencies, TruthDistances
from concordance.truth.inference import Method, methods_beside


def overview_of(
    roster: Roster,
    counts: StudyCounts,
    questions: Mapping[str, Any],
    details: Mapping[str, QuestionDetail],
    *,
    method: Method,
    settings: Settings,
    warnings: list[str],
) -> Statistics:
    """`questions` has each one's result, and `details` covers those whose answers are categories."""
    first, repeats = counts.readings.dense().astype(int).T.tolist()
    readings_per_rater = {name: first[at] for name, at in roster.people.items()}
    unread, read = counts.images.dense().astype(int).tolist()
    methods = methods_beside(method)
    between = (
        zip(combinations(methods, 2), counts.between_truths.dense(), strict=True) if roster.protocol.criteria else ()
    )
    return Statistics(
        images=unread + read,
        images_read=read,
        raters=tuple(readings_per_rater),
        readings=sum(first),
        anonymous_votes=sum(first) - sum(readings_per_rater.values()),
        repeats=sum(repeats),
        readings_per_rater=readings_per_rater,
        criteria=tuple(question.key for question in roster.protocol.criteria),
        diagnosis=roster.protocol.diagnosis,
        method=method,
        settings=settings,
        pairs=_listing(roster, details.values()),
        tendencies=_tendencies(roster, details.values()),
        hamming=[],
        truth_hamming=TruthDistances([], [Distances.of(a, b, histogram) for (a, b), histogram in between]),
        ties={name: sum(questions[key].consensus[name].ties for key in details) for name in methods},
        questions=questions,
        warnings=warnings,
    )


def _listing(roster: Roster, details: Iterable[QuestionDetail]) -> PairListing:
    total, listed = len(roster.shared.keys), len(roster.listed.keys)
    rule = stored_sentences.PAIRS_LISTED % {"n": f"{listed:,}"}
    named = zip(roster.names(roster.listed.keys), roster.listed.numbers.tolist(), strict=True)
    shared = [SharedImages(a, b, images) for (a, b), images in named]
    return PairListing(total, listed, rule if listed < total else None, shared, _low_kappas(roster, details))


def _low_kappas(roster: Roster, details: Iterable[QuestionDetail]) -> LowKappas:
    measured = enough = 0
    by_rater = np.zeros(len(roster.raters), dtype=int)
    for detail in details:
        kappas, images = detail.listed_tables.values()
        is_enough = np.isfinite(kappas) & (images >= MIN_IMAGES)
        measured, enough = measured + int(np.isfinite(kappas).sum()), enough + int(is_enough.sum())
        low = detail.listed_tables.keys[is_enough & (kappas.round(9) < LOW_KAPPA)]
        by_rater += np.bincount(np.concatenate(np.divmod(low, max(len(by_rater), 1))), minlength=len(by_rater))
    most = [at for at in np.argsort(-by_rater, kind="stable")[:2].tolist() if by_rater[at]]
    return LowKappas(measured, enough, int(by_rater.sum()) // 2, {roster.raters[at]: int(by_rater[at]) for at in most})


def _tendencies(roster: Roster, details: Iterable[QuestionDetail]) -> Tendencies:
    judged, leaning = np.zeros(len(roster.raters), dtype=bool), Counter[int]()
    for detail in details:
        judged |= detail.callings.judged
        leaning.update(rater for rater, _answer, _calling in detail.callings.tendencies())
    return Tendencies(
        tuple(roster.raters[at] for at in np.flatnonzero(judged).tolist()),
        {roster.raters[at]: leaning[at] for at in sorted(leaning)},
    )
