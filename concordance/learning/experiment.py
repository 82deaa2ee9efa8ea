"""The paper's experiment: one classifier trained on two ground truths, and both scored against one test truth."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from concordance.agreement.comparison import compare
from concordance.errors import InputError
from concordance.learning.backbone import Backbone
from concordance.learning.classifier import Classifier
from concordance.learning.evaluation import auc_gain, evaluate, group_counts
from concordance.learning.features import Features, Progress
from concordance.learning.inputs import candidate_inputs
from concordance.learning.results import Evaluation, ExperimentResults, TestedQuestion
from concordance.learning.settings import Settings
from concordance.learning.targets import Targets
from concordance.learning.training import check_learnable, train
from concordance.protocol import Protocol
from concordance.report import stored_sentences
from concordance.report.language import gettext
from concordance.to_json import to_json


@dataclass(frozen=True, eq=False)
class Dataset:
    """A row per picture. `a` and `b` are learned from the training rows; `truth` scores the test rows."""

    digests: list[str]
    groups: list[str]
    is_test: NDArray[np.bool_]
    a: Targets
    b: Targets
    truth: Targets
    from_reference: NDArray[np.bool_]

    def groups_of(self, rows: NDArray[np.bool_]) -> list[str]:
        return np.array(self.groups)[rows].tolist()

    def unlearnable(self) -> dict[str, str]:
        """Why each question that either model cannot learn is left out of the comparison. Raises if none is left."""
        reasons: dict[str, str] = {}
        for name, targets in (("B", self.b), ("A", self.a)):
            try:
                found = check_learnable(targets[~self.is_test], self.groups_of(~self.is_test))
            except InputError as error:
                raise InputError(
                    gettext("Ground truth %(name)s: %(error)s") % {"name": name, "error": error}
                ) from error
            reasons |= {
                key: stored_sentences.OF_GROUND_TRUTH % {"names": name, "reason": reason}
                for key, reason in found.items()
            }
        if len(reasons) == len(self.a.protocol.keys):
            raise InputError(
                " ".join(
                    [
                        gettext("No question can be learned from both."),
                        *map(stored_sentences.retold, list(reasons.values())[:10]),
                    ]
                )
            )
        return reasons

    def to_dict(self) -> dict[str, Any]:
        return {
            "protocol": self.a.protocol.to_dict(),
            "digests": self.digests,
            "groups": self.groups,
            "is_test": self.is_test.tolist(),
            "from_reference": self.from_reference.tolist(),
            "targets": [[one.answers.tolist(), one.chances.tolist()] for one in (self.a, self.b, self.truth)],
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Dataset":
        protocol = Protocol.from_dict(data["protocol"])
        a, b, truth = (Targets(protocol, np.array(answers), np.array(chances)) for answers, chances in data["targets"])
        is_test, from_reference = np.array(data["is_test"]), np.array(data["from_reference"])
        return cls(data["digests"], data["groups"], is_test, a, b, truth, from_reference)


@dataclass(frozen=True, eq=False)
class Outcome:
    """`scores` has, for each test row and question, each model's probability and answer, and the truth."""

    models: dict[str, Classifier]
    results: dict[str, Any]
    scores: list[dict[str, Any]]


def run_experiment(
    data: Dataset, features: Features, backbone: Backbone, settings: Settings, progress: Progress
) -> Outcome:
    skipped, test = data.unlearnable(), data.is_test
    progress(0, 0, gettext("Preparing to train"))
    inputs = candidate_inputs(features[~test], settings)
    names, groups = tuple(np.array(data.digests)[test]), data.groups_of(test)
    models, chances, answers = {}, {}, {}
    for turn, (side, targets) in enumerate((("a", data.a), ("b", data.b))):

        def of_both(done: int, total: int, message: str, turn: int = turn) -> None:
            progress(
                turn * total + done,
                2 * total,
                gettext("Model %(value)s: %(message)s") % {"value": "AB"[turn], "message": message},
            )

        model = train(inputs, targets[~test], data.groups_of(~test), backbone, settings, of_both)
        found = model.probabilities(features[test])
        chances[side], answers[side] = dict(zip(model.protocol.keys, found.T, strict=True)), model.decide(names, found)
        measured = {
            key: _evaluate(chances[side][key], threshold, data.truth[test].column(key), groups)
            for key, threshold in zip(model.protocol.keys, model.thresholds, strict=True)
        }
        models[side] = replace(model, card={**model.card, "test": to_json(measured)})

    questions = {}
    scores: list[dict[str, Any]] = [{} for _ in names]
    for column, question in enumerate(data.truth.protocol.questions):
        key = question.key
        if key in skipped:
            continue
        truth = data.truth.answers[test, column]
        known = ~np.isnan(truth)
        known_groups = np.array(groups)[known].tolist()
        gain = auc_gain(chances["a"][key][known], chances["b"][key][known], truth[known], known_groups)
        questions[key] = TestedQuestion(
            label=question.written_title,
            n=int(known.sum()),
            positives=int(np.nansum(truth)),
            from_reference=int(data.from_reference[test, column].sum()),
            auc_gain=gain,
            rarer_cases=min(group_counts(truth[known], known_groups)),
        )
        for row, score in enumerate(scores):
            score[key] = {"truth": int(truth[row]) if known[row] else None}
            for side, said in answers.items():
                present = bool(said.answers[row, said.protocol.index(key)])
                score[key][side] = {"probability": round(float(chances[side][key][row]), 6), "present": present}

    results = ExperimentResults(
        training_images=int((~test).sum()),
        test_images=len(names),
        test_groups=len(set(groups)),
        order=list(questions),
        questions=questions,
        skipped=skipped,
        comparison=compare(answers["a"], answers["b"], groups),
    )
    return Outcome(models, to_json(results), scores)


def _evaluate(chances: np.ndarray, threshold: float, truth: np.ndarray, groups: list[str]) -> Evaluation:
    known = ~np.isnan(truth)
    return evaluate(chances[known], threshold, truth[known], np.array(groups)[known].tolist())
