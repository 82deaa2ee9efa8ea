"""What the report of a study shows. Its tables and figures are the dashboard's own."""

import base64
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.text import slugify
from django.utils.translation import gettext as _

from annotations.ability import selectors as ability_selectors
from annotations.ability.figures import Forest
from annotations.images.selectors import image_bytes
from annotations.releases import selectors
from annotations.releases.edition import Edition, take_edition
from annotations.releases.methods import Section, methods_of
from annotations.releases.models import Release
from annotations.studies.models import Study
from concordance.truth.inference import STATUSES
from frontend.publishing import grras
from frontend.publishing.experiment import newest_experiment
from frontend.results import figures, study_tables
from frontend.results.cells import Cell, Json, Row, Table
from frontend.results.links import NO_LINKS
from frontend.results.names import status_names

MOST_PAIRS = 28  # every pair of eight raters
MOST_RATERS = 30
MOST_PANELS = 12


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _svg_of(forest: Forest) -> SafeString:
    """A page's SVG needs no namespace, but a file's does."""
    drawn = render_to_string("ability/forest.html", {"forest": forest})
    return SafeString(drawn.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1))


@dataclass(frozen=True)
class Figure:
    file: str
    caption: str
    svg: SafeString

    @property
    def url(self) -> str:
        return _data_url("image/svg+xml", self.svg.encode())


@dataclass(frozen=True, eq=False)
class Report:
    edition: Edition
    real_names: bool
    with_reasons: bool
    made_at: datetime
    release: Release | None  # one that has the same readings and consensus
    ability: list[ability_selectors.Summary]
    experiment: dict[str, Any] | None

    @cached_property
    def statistics(self) -> Json:
        return self.edition.analysis.to_dict()

    @cached_property
    def methods(self) -> list[Section]:
        return methods_of(self.edition, with_reasons=self.with_reasons)

    @property
    def checklist(self) -> list[grras.Line]:
        return grras.checklist(self.edition)

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """Those who share the most images first."""
        rows = zip(*(question["cohen_kappa"] for question in self.statistics["questions"].values()), strict=True)
        shared = {(row[0]["a"], row[0]["b"]): max(kappa["n"] for kappa in row) for row in rows}
        return sorted(shared, key=lambda pair: -shared[pair])[:MOST_PAIRS]

    @cached_property
    def raters(self) -> list[str]:
        readings = self.statistics["readings_per_rater"]
        busiest = set(sorted(readings, key=lambda name: -readings[name])[:MOST_RATERS])
        return [name for name in self.statistics["raters"] if name in busiest]

    @cached_property
    def figures(self) -> dict[str, Figure]:
        statistics = self.statistics
        if not (statistics["pairs"]["total"] or statistics["anonymous_votes"]):
            return {}
        some = _(" Only the first %d are drawn.") % MOST_PANELS
        drawn = {
            "pairs": Figure(
                "hamming-between-raters.svg",
                _("Hamming distances between raters.") + some * (statistics["pairs"]["total"] > MOST_PANELS),
                figures.hamming_pairs(statistics, pairs=self.pairs[:MOST_PANELS]),
            ),
            "truths": Figure(
                "hamming-to-ground-truths.svg",
                _("Hamming distances between the ground truths, and from each rater to the study's own.")
                + some * (len(statistics["truth_hamming"]["methods"]) + len(statistics["raters"]) > MOST_PANELS),
                figures.hamming_truths(statistics, most=MOST_PANELS),
            ),
            "agreement": Figure(
                "agreement.svg",
                _("Fleiss' kappa for each question, with 95% intervals."),
                figures.agreement(statistics),
            ),
        }
        if self.experiment:
            drawn["classifiers"] = Figure(
                "hamming-between-classifiers.svg",
                _("Hamming distances between the two models' answers."),
                figures.comparison(self.experiment["comparison"], a_name="A", b_name="B"),
            )
        return {name: figure for name, figure in drawn.items() if figure.svg}

    @property
    def ability_figures(self) -> list[Figure]:
        """As files. The ability section draws them itself."""
        return [
            Figure(f"ability-{fit}-{panel}-{slugify(forest.class_name)[:40]}.svg", forest.class_name, _svg_of(forest))
            for fit, summary in enumerate(self.ability, start=1)
            if summary.ability.score.converged
            for panel, forest in enumerate(summary.forests, start=1)
        ]

    @property
    def distances_to_truths(self) -> list[Table]:
        """As in the paper: each rater to the majority, and to the study's own method."""
        found, methods = self.statistics["truth_hamming"], ("majority", self.statistics["method"])
        shown = {**found, "raters": [row for row in found["raters"] if row["a"] in self.raters and row["b"] in methods]}
        return study_tables.hamming_truths({**self.statistics, "truth_hamming": shown}, NO_LINKS)

    @property
    def references(self) -> dict[str, Json]:
        return {key: q["reference"] for key, q in self.statistics["questions"].items() if q["reference"]}

    @property
    def sources(self) -> list[Table]:
        """Where the final answers came from."""
        status, questions = self.edition.truth.status, self.edition.study.protocol.questions
        shown = ("unanimous", "single", "inferred", "split", "overruled", "adjudicated", "tie", "unread")
        rows = [
            Row(question.title, [Cell(f"{(own == STATUSES.index(name)).sum():,}") for name in shown])
            for question, own in zip(questions, status.T, strict=True)
        ]
        head = [_("Question"), *(status_names()[name] for name in shown)]
        return [Table(_("Images by the source of their final answer."), head, rows)]

    @cached_property
    def examples(self) -> list[dict[str, Any]]:
        """The first example that raters were given of each question."""
        study = self.edition.study
        found = {example.question: example for example in study.examples.select_related("file").order_by("-pk")}
        shown = []
        for question in study.protocol.questions:
            if question.key in found:
                picture = image_bytes(found[question.key].file, thumbnail=True)
                shown.append({"title": question.title, "url": _data_url("image/jpeg", picture)})
        return shown


def _holds_the_same(release: Release, edition: Edition) -> bool:
    """At one revision, an upgrade can still change which readings count, or what a method infers."""
    _protocol, held = selectors.contents_of(release)
    same_readings = len(held.slots) == len(edition.snapshot.labels.image)
    return same_readings and np.array_equal(held.answers, edition.truth.answers)


def report_of(study: Study, *, real_names: bool, reasons: str = "") -> Report:
    """For managers only. Reasons for exclusions are quoted only if `reasons` is the mark of them as they now are."""
    edition = take_edition(study.pk, real_names=real_names)
    release = selectors.usable_releases(study).filter(revision=edition.study.revision).first()
    if release and not _holds_the_same(release, edition):
        release = None
    names = {rater.name: edition.rater_names[pk] for pk, rater in edition.conduct.raters.items()}
    ability = ability_selectors.report_summary(edition.study, names)
    return Report(
        edition,
        real_names,
        reasons == edition.conduct.reasons_mark,
        timezone.now(),
        release,
        ability,
        newest_experiment(study, names),
    )
