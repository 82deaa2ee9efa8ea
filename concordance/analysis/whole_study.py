"""The analysis of a study: each question by its kind, and the figures that span questions."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from concordance.agreement import hamming
from concordance.agreement.retest import Retest, Uncorrected
from concordance.analysis.material import Material, by_person
from concordance.errors import InputError
from concordance.labels import Labels, LabelSet
from concordance.matching import reference_answers
from concordance.results import (
    Analysis,
    PairListing,
    Settings,
    TruthDistances,
)
from concordance.text import listed
from concordance.truth import dawid_skene
from concordance.truth.inference import (
    DEFAULT_METHOD,
    METHODS,
    TIE,
    Consensus,
    Method,
    anchors_among,
    assemble,
    check_method,
    years_of,
)
from concordance.votes import Mask, Positions

MAX_LISTED_PAIRS = 1000  # every pair of 45 raters


def analyze(
    labels: Labels,
    *,
    reference: LabelSet | None = None,
    seniority: Mapping[str, float] | None = None,
    method: Method = DEFAULT_METHOD,
    anchor: bool = False,
    agreement_images: NDArray[np.bool_] | None = None,
    pool_repeats: bool = False,
    uncorrected: Sequence[Uncorrected] = (),
) -> Analysis:
    """Measure agreement, and infer the ground truth by every method.

    Args:
        labels: The readings.
        reference: True answers, matched by question key, level name and image name.
        seniority: Years of experience by rater, for the majority's casting vote.
        method: The ground truth that raters are compared with: `auto`, `majority` or `dawid-skene`.
        anchor: Whether the reference also guides the ground truth.
        agreement_images: A mask over `labels.images`. It restricts the raters' agreement with each other and with the
            consensus.
        pool_repeats: Hands repeats to the models. Otherwise they feed intra-rater kappa alone.
        uncorrected: Answers as first given, which replace the labels' for intra-rater kappa.

    Returns:
        Every figure, by question, and each consensus. Its attributes follow the JSON in docs/api.md.
    """
    check_method(method)
    first = compared = labels.occasion == 0
    if agreement_images is not None:
        agreement_images = np.asarray(agreement_images, dtype=bool)
        if agreement_images.shape != (len(labels.images),):
            raise InputError(f"agreement_images needs one value for each of the {len(labels.images)} images.")
        compared = first & agreement_images[labels.image]
    paired = compared if labels.is_person.all() else compared & labels.is_person[labels.rater]
    pairs, listing = _listed_pairs(labels, paired)
    matched = reference_answers(reference, labels)
    years = years_of(labels, seniority)
    retest, pooled = Retest.of(labels, uncorrected), pool_repeats and not first.all()
    anchors = anchors_among(matched) if anchor else {}
    material = Material(labels, method, years, first, compared, paired, pairs, retest, matched, anchors, pooled)

    outcomes = [question.answers.analyze(material, at) for at, question in enumerate(labels.protocol.questions)]
    questions = {key: outcome.result for key, outcome in zip(labels.protocol.keys, outcomes, strict=True)}
    verdicts, anchored = [outcome.verdicts for outcome in outcomes], bool(anchors)
    consensus = {name: assemble(labels, name, (verdict[name] for verdict in verdicts), anchored) for name in METHODS}

    words = hamming.Codewords.of(labels.protocol, labels.answers)
    readings = np.bincount(labels.rater[first], minlength=len(labels.raters)).tolist()
    readings_per_rater = by_person(labels, readings)
    return Analysis(
        images=len(labels.images),
        images_read=int(np.count_nonzero(np.bincount(labels.image))),
        raters=tuple(readings_per_rater),
        readings=sum(readings),
        anonymous_votes=sum(readings) - sum(readings_per_rater.values()),
        repeats=len(first) - sum(readings),
        readings_per_rater=readings_per_rater,
        criteria=tuple(question.key for question in labels.protocol.criteria),
        diagnosis=labels.protocol.diagnosis,
        method=method,
        settings=Settings(
            anchor=anchored,
            pool_repeats=pooled,
            seniority={name: y for name, y in zip(labels.raters, years.tolist(), strict=True) if np.isfinite(y)},
            agreement_images=None if agreement_images is None else int(agreement_images.sum()),
            confidence=0.95,
            dawid_skene_tolerance=dawid_skene.TOLERANCE,
            dawid_skene_max_iterations=dawid_skene.MAX_ITERATIONS,
        ),
        pairs=listing,
        hamming=hamming.between_raters(labels, words, paired, pairs),
        truth_hamming=_truth_distances(labels, words, compared, consensus),
        ties={name: int(np.count_nonzero(truth.status == TIE)) for name, truth in consensus.items()},
        questions=questions,
        warnings=_reference_warnings(labels, reference),
        consensus=consensus,
    )


def _listed_pairs(labels: Labels, rows: Mask) -> tuple[Positions, PairListing]:
    """The rising keys, a × raters + b, of the pairs of raters to list."""
    shape = (len(labels.images), len(labels.raters))
    read = sparse.csr_array((np.ones(rows.sum()), (labels.image[rows], labels.rater[rows])), shape=shape)
    shared = sparse.triu(read.T @ read, k=1)
    keys = shared.row.astype(np.intp) * shape[1] + shared.col
    chosen = np.sort(keys[np.lexsort((keys, -shared.data))[:MAX_LISTED_PAIRS]])
    rule = f"Only the {MAX_LISTED_PAIRS:,} pairs that share the most images are listed. Means over pairs use them all."
    return chosen, PairListing(len(keys), len(chosen), rule if len(chosen) < len(keys) else None)


def _truth_distances(
    labels: Labels, words: hamming.Codewords, rows: Mask, consensus: Mapping[Method, Consensus]
) -> TruthDistances:
    if not words.length:
        return TruthDistances([], [])
    truths = {name: hamming.Codewords.of(labels.protocol, truth.answers) for name, truth in consensus.items()}
    return TruthDistances(
        [row for name, truth in truths.items() for row in hamming.raters_to_truth(labels, words, rows, name, truth)],
        [hamming.Distances.of(a, b, truths[a].histogram(truths[b])) for a, b in combinations(truths, 2)],
    )


def _reference_warnings(labels: Labels, reference: LabelSet | None) -> list[str]:
    """What the reference holds that matches nothing, which is usually a slip in a name."""
    if reference is None:
        return []
    warnings = []
    if keys := [key for key in reference.protocol.keys if key not in labels.protocol.keys]:
        warnings.append(f"The reference has questions that the labels lack, which are not used: {listed(keys)}.")
    if images := sorted(set(reference.images).difference(labels.images)):
        warnings.append(
            f"The labels lack {len(images):,} of the reference's {len(reference.images):,} images, such as {images[0]}."
        )
    return warnings
