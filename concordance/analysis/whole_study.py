"""The analysis of a study: each question by its kind, and the figures that span questions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from concordance.agreement.retest import Uncorrected, as_first_given
from concordance.analysis.counting import StudyCounts
from concordance.analysis.detail import QuestionDetail, with_detail
from concordance.analysis.material import Material
from concordance.analysis.overview import overview_of
from concordance.labels import Labels, LabelSet
from concordance.report import stored_sentences
from concordance.report.language import in_english
from concordance.results import Analysis, Settings, Statistics
from concordance.text import listed
from concordance.truth import dawid_skene
from concordance.truth.inference import DEFAULT_METHOD, Consensus, Method, assemble, methods_beside
from concordance.truth.picture_evidence import PictureEvidence


@dataclass(frozen=True, eq=False)
class Fit:
    """All of a study, analysed afresh."""

    material: Material
    overview: Statistics
    counts: StudyCounts
    details: Mapping[str, QuestionDetail]
    consensus: Mapping[Method, Consensus]

    def analysis(self, *, at_once: bool = False) -> Analysis:
        """Unless `at_once`, a rater's or pair's figures are worked out when they are used."""
        overview = Analysis(**vars(self.overview), consensus=self.consensus)
        return with_detail(overview, self.material.roster, self.counts, self.details, at_once=at_once)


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
    decided: LabelSet | None = None,
    pictures: Mapping[str, PictureEvidence] | None = None,
) -> Analysis:
    """Measure agreement, and infer the ground truth by every method.

    Args:
        labels: The readings.
        reference: True answers, matched by question key, level name and image name.
        seniority: Years of experience by rater, for the majority's casting vote.
        method: The ground truth that raters are compared with: `auto`, `majority`, `dawid-skene` or `image-aided`.
        anchor: Whether the reference also guides the ground truth.
        agreement_images: A mask over `labels.images`. It restricts the raters' agreement with each other and with the
            consensus.
        pool_repeats: Hands repeats to the models. Otherwise they feed intra-rater kappa alone.
        uncorrected: Answers as first given, which replace the labels' for intra-rater kappa.
        decided: Adjudicators' answers. Like the reference, they calibrate probabilities.
        pictures: By question, what `image-aided` adds to `auto`. See `concordance.learning.picture_aid`.

    Returns:
        Every figure, by question, and each consensus. Its attributes follow the JSON in docs/api.md.
    """
    material = Material.of(
        labels,
        method,
        reference=reference,
        seniority=seniority,
        anchor=anchor,
        agreement_images=agreement_images,
        as_given=as_first_given(labels, uncorrected),
        pool_repeats=pool_repeats,
        decided=decided,
        pictures=pictures,
    )
    return fit_study(material, _reference_warnings(labels, reference)).analysis(at_once=True)


def fit_study(material: Material, warnings: Sequence[str] = ()) -> Fit:
    labels, anchored, compared = material.labels, bool(material.anchors), material.agreement_images
    outcomes = {each.key: each.answers.analyze(material, at) for at, each in enumerate(labels.protocol.questions)}
    consensus = {
        name: assemble(labels, name, (outcome.verdicts[name] for outcome in outcomes.values()), anchored)
        for name in methods_beside(material.method)
    }
    counts = StudyCounts.of(material, consensus)
    results = {key: outcome.result for key, outcome in outcomes.items()}
    details = {key: outcome.detail for key, outcome in outcomes.items() if outcome.detail}
    settings = Settings(
        anchor=anchored,
        pool_repeats=material.pooled,
        seniority={name: y for name, y in zip(labels.raters, material.years.tolist(), strict=True) if np.isfinite(y)},
        agreement_images=None if compared is None else int(compared.sum()),
        confidence=0.95,
        dawid_skene_tolerance=dawid_skene.TOLERANCE,
        dawid_skene_max_iterations=dawid_skene.MAX_ITERATIONS,
    )
    overview = overview_of(
        material.roster, counts, results, details, method=material.method, settings=settings, warnings=list(warnings)
    )
    return Fit(material, overview, counts, details, consensus)


def _reference_warnings(labels: Labels, reference: LabelSet | None) -> list[str]:
    """What the reference holds that matches nothing, which is usually a slip in a name."""
    if reference is None:
        return []
    warnings = []
    if keys := [key for key in reference.protocol.keys if key not in labels.protocol.keys]:
        warnings.append(stored_sentences.UNUSED_QUESTIONS % {"names": in_english()(listed)(keys)})
    if images := sorted(set(reference.images).difference(labels.images)):
        warnings.append(
            stored_sentences.UNUSED_IMAGES
            % {"n": f"{len(images):,}", "total": f"{len(reference.images):,}", "names": images[0]}
        )
    return warnings
