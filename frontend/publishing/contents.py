"""What the report of a study shows. Its tables and figures are the dashboard's own."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.text import slugify
from django.utils.translation import gettext as _

from annotations.ability import selectors as ability_selectors
from annotations.images.selectors import image_bytes
from annotations.releases import selectors
from annotations.releases.methods import methods_of
from annotations.releases.methods.design import truth_round_sentence
from annotations.releases.models import Release
from annotations.releases.published_snapshot import PublishedSnapshot, take_published_snapshot
from annotations.studies.models import Study
from concordance.report import regions
from concordance.report.analysis import consensus, figures, scope
from concordance.report.comparison import Sides, hamming_figure
from concordance.report.figure import Figure
from concordance.report.links import NO_LINKS
from concordance.report.prose import Paragraph
from concordance.report.readers import accuracy as readers
from concordance.report.section import Section
from concordance.report.svg import figure_svg
from concordance.report.table import Table
from concordance.results import Statistics
from concordance.truth.accuracy import Verification
from frontend.publishing import grras
from frontend.publishing.experiment import ReportedExperiment, newest_experiment

MOST_PANELS = 12


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@dataclass(frozen=True)
class FigureFile:
    file: str
    caption: str
    figure: Figure

    @cached_property
    def svg(self) -> SafeString:
        return SafeString(figure_svg(self.figure))

    @property
    def url(self) -> str:
        return _data_url("image/svg+xml", self.svg.encode())


@dataclass(frozen=True, eq=False)
class Report:
    published: PublishedSnapshot
    real_names: bool
    with_reasons: bool
    made_at: datetime
    release: Release | None  # one that has the same readings and consensus
    rater_names: Mapping[str, str]  # as published, by their own

    @cached_property
    def ability(self) -> list[ability_selectors.Summary]:
        return ability_selectors.report_summary(self.published.study, self.rater_names)

    @cached_property
    def experiment(self) -> ReportedExperiment | None:
        return newest_experiment(self.published.study, self.rater_names)

    @property
    def statistics(self) -> Statistics:
        return self.published.analysis

    @cached_property
    def methods(self) -> list[Paragraph]:
        return methods_of(self.published, with_reasons=self.with_reasons)

    @property
    def checklist(self) -> list[grras.Line]:
        return grras.checklist(self.published)

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        return scope.busiest_pairs(self.statistics)

    @cached_property
    def raters(self) -> list[str]:
        return scope.busiest_raters(self.statistics)

    @cached_property
    def figures(self) -> dict[str, FigureFile]:
        statistics = self.statistics
        if not (statistics.pairs.total or statistics.anonymous_votes):
            return self._roc
        located = self.published.regions
        truths = _("Hamming distances between the ground truths, and from each rater to the study's own.")
        drawn = {
            "pairs": (
                "hamming-between-raters.svg",
                _of_the_first(_("Hamming distances between raters."), statistics.pairs.total),
                figures.hamming_pairs(statistics, NO_LINKS, self.pairs[:MOST_PANELS]),
            ),
            "truths": (
                "hamming-to-ground-truths.svg",
                _of_the_first(truths, len(statistics.truth_hamming.methods) + len(statistics.raters)),
                figures.hamming_truths(statistics, NO_LINKS, MOST_PANELS),
            ),
            "agreement": (
                "agreement.svg",
                _("Fleiss' kappa for each question, with 95% intervals."),
                figures.agreement(statistics, NO_LINKS),
            ),
            "regions": (
                "regions.svg",
                _("Mean Dice between raters who both marked a feature, with 95% intervals if images suffice."),
                regions.features_figure(located) if located else None,
            ),
            "classifiers": (
                "hamming-between-classifiers.svg",
                _("Hamming distances between the two models' answers."),
                hamming_figure(self.experiment.comparison, self.sides) if self.experiment else None,
            ),
        }
        return {
            name: FigureFile(file, caption, figure) for name, (file, caption, figure) in drawn.items() if figure
        } | self._roc

    @property
    def _roc(self) -> dict[str, FigureFile]:
        found = self.published.findings
        if found is None or found.accuracy is None:
            return {}
        plot = readers.roc(found.accuracy)
        return {"roc": FigureFile("roc.svg", plot.title, plot)}

    @property
    def accuracy(self) -> list[Section]:
        found = self.published.findings
        return readers.readers_document(found.accuracy) if found and found.accuracy else []

    @property
    def across_rounds(self) -> list[Section]:
        """And across subgroups."""
        found, study = self.published.findings, self.published.study
        return [*found.agreement_sections(study), *found.subgroup_sections(study)] if found else []

    @property
    def truth_round(self) -> str:
        return truth_round_sentence(self.published) if len(self.published.design.rounds) > 1 else ""

    @cached_property
    def ability_figures(self) -> list[FigureFile]:
        """As files. The ability section draws them itself."""
        return [
            FigureFile(f"ability-{fit}-{panel}-{slugify(name)[:40]}.svg", name, forest)
            for fit, summary in enumerate(self.ability, start=1)
            if summary.ability.score.converged
            for panel, (name, forest) in enumerate(summary.forests.items(), start=1)
        ]

    @property
    def regions(self) -> Section | None:
        located = self.published.regions
        return regions.regions_section(located, regions.presence_kappas(self.statistics)) if located else None

    @property
    def sides(self) -> Sides:
        return Sides()

    @property
    def references(self) -> dict[str, Verification]:
        return {key: found.reference for key, found in self.statistics.categorical.items() if found.reference}

    @property
    def sources(self) -> list[Table]:
        return consensus.final_sources(self.published.statuses_by_question())

    @property
    def other_questions(self) -> list[tuple[str, list[Table]]]:
        """Their first tables stand with the agreement."""
        others = self.statistics.other_questions
        return [(found.title, tables) for key, found in others.items() if (tables := found.tables(key, NO_LINKS)[1:])]

    @cached_property
    def examples(self) -> list[dict[str, Any]]:
        """The first example that raters were given of each question."""
        study = self.published.study
        found = {example.question: example for example in study.examples.select_related("file").order_by("-pk")}
        shown = []
        for question in study.protocol.questions:
            if question.key in found:
                picture = image_bytes(found[question.key].file, thumbnail=True)
                shown.append({"title": question.title, "url": _data_url("image/jpeg", picture)})
        return shown


def _of_the_first(caption: str, panels: int) -> str:
    return caption + _(" Only the first %d are drawn.") % MOST_PANELS if panels > MOST_PANELS else caption


def report_of(study: Study, *, real_names: bool, reasons: str = "") -> Report:
    """For managers only. Reasons for exclusions are quoted only if `reasons` is the mark of them as they now are."""
    published = take_published_snapshot(study.pk, real_names=real_names, with_findings=True)
    names = {rater.name: published.rater_names[pk] for pk, rater in published.history.raters.items()}
    return Report(
        published,
        real_names,
        reasons == published.history.reasons_mark,
        timezone.now(),
        selectors.release_holding(published),
        names,
    )
