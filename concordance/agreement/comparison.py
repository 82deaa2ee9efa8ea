"""Two label sets side by side: any two of a rater, a consensus and a model's predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csc_array
from scipy.special import chdtrc

from concordance.agreement.coefficients import agreement_weights
from concordance.agreement.cohen import NOTHING_SHARED, cohen_kappas
from concordance.agreement.hamming import Codewords, Distances
from concordance.clusters import Groups, clustered_share, numbered, sign_flip_p
from concordance.errors import InputError
from concordance.intervals import Estimate
from concordance.labels import Codes, LabelSet
from concordance.matching import Matched, matched_answers
from concordance.protocol import BINARY_LEVELS, Protocol
from concordance.report.language import gettext, gettext_noop
from concordance.report.titled import Titled
from concordance.text import listed
from concordance.to_json import fields_to_json
from concordance.votes import tally

MIN_DIFFERENCES = 6  # fewer cannot reach 5% in an exact test, whatever χ² says


@dataclass(frozen=True)
class McNemar:
    """McNemar (1947) with Edwards' correction, (|b − c| − 1)² / (b + c), and the exact binomial test."""

    only_a: int
    only_b: int
    chi2: float | None
    p: float
    p_exact: float


@dataclass(frozen=True)
class QuestionComparison(Titled):
    """`table` has a row per answer of a and a column per answer of b, over the n images that both answered.

    A question that is not binary has the Stuart-Maxwell test, and McNemar's for each answer in `by_level`.
    """

    label: str
    levels: tuple[str, ...]
    n: int
    agreements: int
    disagreements: int
    table: np.ndarray
    percent_agreement: Estimate
    cohen_kappa: Estimate
    test: str
    only_a: int | None
    only_b: int | None
    chi2: float | None
    df: int
    p: float
    p_exact: float | None
    by_level: Mapping[str, McNemar]
    reason: str | None
    p_holm: float = 1.0
    p_exact_holm: float | None = None

    @property
    def is_significant(self) -> bool:
        return self.p_holm < 0.05 and self.disagreements >= MIN_DIFFERENCES


@dataclass(frozen=True)
class Comparison:
    """`images` counts those in both sets, and `criteria` are the questions in the Hamming distance."""

    images: int
    images_only_a: int
    images_only_b: int
    questions_only_a: tuple[str, ...]
    questions_only_b: tuple[str, ...]
    questions_passed_over: tuple[str, ...]  # in both, but their answers are not categories
    criteria: tuple[str, ...]
    questions: Mapping[str, QuestionComparison]
    hamming: Distances

    @property
    def summary(self) -> str:
        """Whether the two differ, in a sentence."""
        from concordance.report.comparison import summary  # which imports this module

        return summary(self)

    def to_dict(self) -> dict[str, Any]:
        return fields_to_json(self, derived=("summary",))


def compare(a: LabelSet, b: LabelSet, groups: Groups | None = None) -> Comparison:
    """Compare the images and questions that two sets share, matched by name.

    Args:
        a: A rater's answers, a consensus, a reference or predictions.
        b: Another such set.
        groups: The lesion or patient of each of `a`'s images, for the tests and the percent agreement.

    Returns:
        Agreement and McNemar's test by question, Hamming distances, and what only one set holds.

    Raises:
        InputError: They share no question, or no image.
    """
    matched = matched_answers(b, a.protocol, a.images)
    if not matched:
        raise InputError(
            gettext("The two sets share no question: one has %(keys)s and the other %(other)s.")
            % {"keys": listed(a.protocol.keys), "other": listed(b.protocol.keys)}
        )
    passed_over = tuple(key for key, theirs in matched.items() if not theirs.question.answers.are_categories)
    matched = {key: theirs for key, theirs in matched.items() if key not in passed_over}
    if not matched:
        raise InputError(
            gettext(
                "The two sets share only %s, and only answers that are chosen from a list are compared. Analyse "
                "the two as raters, or one as the reference."
            )
            % listed(passed_over)
        )
    shared = len(set(a.images).intersection(b.images))
    if a.images and b.images and not shared:
        raise InputError(
            gettext("The two sets share no image: one has names like %(images)s and the other %(other)s.")
            % {"images": a.images[0], "other": b.images[0]}
        )
    ours = {key: a.answers[:, a.protocol.index(key)] for key in matched}
    group = np.arange(len(a.images)) if groups is None else numbered(groups)
    questions = _corrected({key: _compare_question(ours[key], theirs, group) for key, theirs in matched.items()})

    # A question is a bit of the codeword only where both sides say so.
    common = Protocol(
        tuple(
            replace(theirs.question, criterion=theirs.question.criterion and b.protocol.question(key).criterion)
            for key, theirs in matched.items()
        )
    )
    words_a = Codewords.of(common, np.column_stack(list(ours.values())))
    words_b = Codewords.of(common, np.column_stack([theirs.answers for theirs in matched.values()]))
    return Comparison(
        images=shared,
        images_only_a=len(a.images) - shared,
        images_only_b=len(b.images) - shared,
        questions_only_a=tuple(key for key in a.protocol.keys if key not in b.protocol.keys),
        questions_only_b=tuple(key for key in b.protocol.keys if key not in a.protocol.keys),
        questions_passed_over=passed_over,
        criteria=tuple(question.key for question in common.criteria),
        questions=questions,
        hamming=Distances.of("a", "b", words_a.histogram(words_b)),
    )


def mcnemar(only_a: int, only_b: int, net: np.ndarray | None = None) -> McNemar:
    """`net` is each lesion's or patient's count of only a, less only b. By default each image is its own.

    χ² is then the squared sum of `net` over its sum of squares, after a continuity correction of its mean size.
    """
    if only_a + only_b == 0:
        return McNemar(0, 0, None, 1.0, 1.0)
    net = np.repeat([1, -1], [only_a, only_b]) if net is None else net[net != 0]
    chi2 = float((abs(only_a - only_b) - np.abs(net).mean()) ** 2 / (net @ net)) if len(net) else 0.0
    return McNemar(only_a, only_b, chi2, float(chdtrc(1, chi2)), sign_flip_p(net))


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    """Holm (1979): p-values corrected for testing them all."""
    corrected, highest = {}, 0.0
    for rank, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[key] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[key]))
    return corrected


def _compare_question(ours: Codes, theirs: Matched, group: np.ndarray) -> QuestionComparison:
    levels, both = theirs.levels, (ours >= 0) & (theirs.answers >= 0)
    table = tally((ours[both], theirs.answers[both]), (len(levels), len(levels)))
    n, agreements = int(table.sum()), int(table.trace())
    apart = table - np.diag(table.diagonal())
    differ = both & (ours != theirs.answers)
    surplus = _surplus(ours[differ], theirs.answers[differ], group[differ], len(levels))
    nets = np.split(surplus.data, surplus.indptr[1:-1])
    by_level = {
        level: mcnemar(int(apart[code].sum()), int(apart[:, code].sum()), nets[code])
        for code, level in enumerate(levels)
        if levels != BINARY_LEVELS or level == "1"
    }
    present = by_level["1"] if levels == BINARY_LEVELS else None
    chi2, df, p = (present.chi2, 1, present.p) if present else _stuart_maxwell(surplus, int(differ.sum()))
    return QuestionComparison(
        label=theirs.question.written_title,
        levels=levels,
        n=n,
        agreements=agreements,
        disagreements=n - agreements,
        table=table.astype(int),
        percent_agreement=clustered_share(~differ[both], group[both], NOTHING_SHARED),
        cohen_kappa=cohen_kappas(table[None], agreement_weights(len(levels)))[0],
        test="mcnemar" if present else "stuart-maxwell",
        only_a=present.only_a if present else None,
        only_b=present.only_b if present else None,
        chi2=chi2,
        df=df,
        p=p,
        p_exact=present.p_exact if present else None,
        by_level={} if present else by_level,
        reason=NOTHING_SHARED
        if not n
        else gettext_noop("The two never differ, so there is no statistic.")
        if chi2 is None
        else None,
    )


def _surplus(ours: Codes, theirs: Codes, group: np.ndarray, levels: int) -> csc_array:
    """Groups × answers: how many more times a gave each than b did."""
    names, row = np.unique(group, return_inverse=True)
    places = np.tile(row, 2), np.concatenate([ours, theirs])
    return csc_array((np.repeat([1, -1], len(row)), places), shape=(len(names), levels))


def _stuart_maxwell(surplus: csc_array, differences: int) -> tuple[float | None, int, float]:
    """Stuart (1955), Maxwell (1970): whether the two give each answer equally often."""
    if not differences:
        return None, 0, 1.0
    difference, groups = surplus.sum(axis=0), surplus.shape[0]
    solution, _, rank, _ = np.linalg.lstsq((surplus.T @ surplus).toarray(), difference, rcond=1e-10)
    chi2 = max(float(difference @ solution), 0.0)
    least_p = 2.0 ** (1 - groups) if groups < differences else 0  # what an exact test of so few groups could reach
    return chi2, int(rank), max(float(chdtrc(rank, chi2)), least_p) if rank else 1.0


def _corrected(questions: dict[str, QuestionComparison]) -> dict[str, QuestionComparison]:
    tested = {key: question for key, question in questions.items() if question.n}
    approximate = holm({key: question.p for key, question in tested.items()})
    exact = holm(
        {key: question.p if question.p_exact is None else question.p_exact for key, question in tested.items()}
    )
    return {
        key: replace(
            question,
            p_holm=approximate.get(key, 1.0),
            p_exact_holm=None if question.p_exact is None else exact.get(key, 1.0),
        )
        for key, question in questions.items()
    }
