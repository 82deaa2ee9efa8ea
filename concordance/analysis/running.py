"""Results that follow new readings, at a cost that depends on those and not on the study's images."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from concordance.analysis.categories import Fitted, describe
from concordance.analysis.counting import Answered, QuestionCounts, StudyCounts
from concordance.analysis.detail import QuestionDetail, with_detail
from concordance.analysis.material import Material
from concordance.analysis.overview import overview_of
from concordance.analysis.roster import Roster
from concordance.analysis.verdicts import calibrated
from concordance.analysis.whole_study import Fit
from concordance.labels import Codes
from concordance.packing import pack, pack_counts, unpack, unpack_counts
from concordance.protocol import Protocol
from concordance.results import Statistics
from concordance.truth.inference import (
    IMAGE_AIDED,
    METHODS,
    Ballot,
    Consensus,
    Method,
    Verdict,
    assemble,
    methods_beside,
)
from concordance.truth.profiles import Profiles
from concordance.votes import collect_votes


class _Column(NamedTuple):
    answers: Codes
    status: NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Running:
    """A study's overview, with the counts behind it. Each question's counts and profiles stay packed until used."""

    protocol: Protocol
    raters: tuple[str, ...]
    overview: Statistics
    counts: StudyCounts
    questions: Mapping[str, bytes]
    profiles: Mapping[str, bytes]

    @classmethod
    def of(cls, fit: Fit, *, to_follow: bool) -> "Running":
        """Only one that is `to_follow` can take new readings."""
        labels = fit.material.labels
        profiles = {key: _profiles(fit, key) for key in fit.details} if to_follow else {}
        questions = {key: detail.counts.to_bytes() for key, detail in fit.details.items()}
        return cls(labels.protocol, labels.raters, fit.overview, fit.counts, questions, profiles)

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.protocol, self.raters, self.counts.shared)

    @property
    def can_follow(self) -> bool:
        return self.profiles.keys() == self.questions.keys() and self.roster.keeps_every_pair

    def statistics(self) -> Statistics:
        details = {
            key: QuestionDetail(self.roster, self.protocol.question(key), partial(QuestionCounts.from_bytes, data))
            for key, data in self.questions.items()
        }
        return with_detail(self.overview, self.roster, self.counts, details)

    def followed(
        self, before: Material, truths: Mapping[Method, Answered], after: Material
    ) -> tuple["Running", dict[Method, Consensus]]:
        """Takes out some images as they were, with their `truths`, and adds them as they are. Returns their new truths.

        Agreement and the majority are exact. The models' answers on these images come from the raters' profiles.
        Figures against the reference, and those of a question that has no counts, stay as they were fitted.
        """
        before, after = replace(before, reference={}), replace(after, reference={})
        methods, verdicts, changes = methods_beside(after.method), [], {}
        for column, question in enumerate(self.protocol.questions):
            poll = after.poll(column, after.anchors.get(question.key))
            if question.key not in self.questions:
                verdicts.append(dict.fromkeys(methods, question.answers.merge(poll)("majority")))
                continue
            ballot = Ballot.of(poll)
            verdicts.append(self._provisional(ballot, question.key))
            was = {name: _Column(each.answers[:, column], each.status[:, column]) for name, each in truths.items()}
            earlier = QuestionCounts.of(before, column, collect_votes(before.labels, column, before.first), was)
            changes[question.key] = QuestionCounts.of(after, column, ballot.votes, verdicts[-1]) - earlier
        anchored = self.overview.settings.anchor
        consensus = {
            name: assemble(after.labels, name, (each[name] for each in verdicts), anchored) for name in methods
        }
        counts = self.counts + (StudyCounts.of(after, consensus) - StudyCounts.of(before, truths))
        return self._described(counts, changes), consensus

    def _provisional(self, ballot: Ballot, key: str) -> dict[Method, Verdict]:
        profiles = {name: Profiles(confusions) for name, confusions in unpack_counts(self.profiles[key]).items()}
        fitted = self.overview.questions[key]
        found = {name: ballot.provisional(name, profiles.get(name)) for name in METHODS}
        if IMAGE_AIDED in fitted.consensus:
            found[IMAGE_AIDED] = ballot.aided(found["auto"])
        return calibrated(found, fitted.calibration, ballot.picture, fitted.levels)

    def _described(self, counts: StudyCounts, changes: Mapping[str, QuestionCounts]) -> "Running":
        earlier, roster = self.overview, Roster(self.protocol, self.raters, counts.shared)
        results, details = dict(earlier.questions), {}

        def changed(key: str) -> QuestionCounts:
            return QuestionCounts.from_bytes(self.questions[key]) + changes[key]

        for key in changes:
            details[key] = QuestionDetail(roster, self.protocol.question(key), partial(changed, key))
            results[key] = describe(details[key], earlier.method, Fitted.of(results[key]))
        overview = overview_of(
            roster,
            counts,
            results,
            details,
            method=earlier.method,
            settings=earlier.settings,
            warnings=earlier.warnings,
        )
        questions = {key: detail.counts.to_bytes() for key, detail in details.items()}
        return replace(self, overview=overview, counts=counts, questions=questions)

    def to_bytes(self) -> bytes:
        """Its counts and profiles."""
        parts = {"study": self.counts.to_bytes()}
        for name, by_key in (("counts", self.questions), ("profiles", self.profiles)):
            parts |= {f"{name} {self.protocol.index(key)}": data for key, data in by_key.items()}
        return pack({name: np.frombuffer(data, dtype=np.uint8) for name, data in parts.items()}, compress=False)

    @classmethod
    def from_bytes(
        cls, data: bytes | memoryview, protocol: Protocol, raters: tuple[str, ...], overview: Statistics
    ) -> "Running":
        parts = {name: array.tobytes() for name, array in unpack(data).items()}
        questions, profiles = (
            {key: parts[f"{name} {at}"] for at, key in enumerate(protocol.keys) if f"{name} {at}" in parts}
            for name in ("counts", "profiles")
        )
        return cls(protocol, raters, overview, StudyCounts.from_bytes(parts["study"]), questions, profiles)


def _profiles(fit: Fit, key: str) -> bytes:
    """For each model that the majority did not stand in for."""
    material, column = fit.material, fit.material.labels.protocol.index(key)
    votes = collect_votes(material.labels, column, material.first, material.anchors.get(key))
    counts = fit.overview.questions[key].consensus
    modelled = [name for name in METHODS if name != "majority" and not counts[name].reason]
    return pack_counts(
        {name: Profiles.of(votes, fit.consensus[name].posteriors[column]).confusions for name in modelled}
    )
