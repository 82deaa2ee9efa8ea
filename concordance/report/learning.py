"""The tables, figures and sentences of trained models.

Throughout, `contests` are the questions of an experiment, `measures` are the figures on one model's card, and `labels`
give that model's questions, by key and in order.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from concordance.intervals import Estimate
from concordance.learning.conclusions import FEW_CASES, Contest, higher_auc
from concordance.learning.results import Evaluation, ExperimentResults, Learned, Measures
from concordance.report import cells, numbers
from concordance.report.figure import Curve, CurvePlot
from concordance.report.language import gettext as _
from concordance.report.table import Badge, Cell, Row, Table


def conclusions(results: ExperimentResults, contests: Sequence[Contest]) -> list[str]:
    """Returns which model is more accurate and which says yes more often, if the `results` can tell."""
    if results.allows_for_groups:
        return [*accuracy_sentences(contests), *keenness_sentences(contests)]
    return [
        _(
            "An earlier version ran this experiment, and its tests did not allow for images that share a lesion "
            "or patient. Run it again to get conclusions."
        )
    ]


def accuracy_sentences(contests: Sequence[Contest]) -> list[str]:
    """Returns on which questions either model has the higher AUC, and on which there are too few cases."""
    winners, said = higher_auc(contests), []
    for name in "BA":
        won = [contest for contest in contests if winners.get(contest.key) == name]
        for by_reference, sentence in (
            (True, _("Model %(name)s is more accurate (higher AUC) on: %(questions)s.")),
            (False, _("Model %(name)s agrees better with the test truth (higher AUC) on: %(questions)s.")),
        ):
            if alike := [contest for contest in won if contest.by_reference == by_reference]:
                said.append(sentence % {"name": name, "questions": _labels(alike)})
    few = [contest for contest in contests if contest.has_few_cases]
    if not said and len(few) < len(contests):
        said.append(_("These test images do not show that either model is more accurate."))
    if few:
        sentence = _(
            "There are too few test cases to compare accuracy on: %(questions)s. That needs %(fewest)d positives and "
            "%(fewest)d negatives, from different lesions or patients."
        )
        said.append(sentence % {"questions": _labels(few), "fewest": FEW_CASES})
    return said


def keenness_sentences(contests: Sequence[Contest]) -> list[str]:
    """Returns to which questions either model says yes more often."""
    sentence = _("Model %(name)s says “yes” significantly more often to: %(questions)s.")
    return [
        sentence % {"name": name, "questions": _labels(keener)}
        for name in "AB"
        if (keener := [contest for contest in contests if contest.keener == name])
    ]


def _labels(contests: Sequence[Contest]) -> str:
    return ", ".join(contest.question.title for contest in contests)


def partial_truth(contests: Sequence[Contest]) -> str:
    """Returns a caution about a test truth that is made from readings. Blank if all of it is a reference."""
    if all(contest.by_reference for contest in contests):
        return ""
    return _(
        "Where the test truth is not a reference result, it is itself made from readings, and favours the model whose "
        "ground truth resembles it."
    )


def accuracy(contests: Sequence[Contest]) -> Table:
    """Returns both models against the test truth."""
    caption = _(
        "Against the test truth, with 95% intervals. AUC is the chance that a positive image scores higher than a "
        "negative one: 0.5 is guessing. A model “may be guessing” if it did not clearly beat that on its own training "
        "labels."
    )
    head = [_("Question"), "A", "B", "B − A", "A", "B", "A", "B"]
    groups = [("AUC", 3), (_("Sensitivity"), 2), (_("Specificity"), 2)]
    return Table(caption, head, [_accuracy_row(contest) for contest in contests], groups=groups)


def _accuracy_row(contest: Contest) -> Row:
    question, models = contest.question, contest.evaluations.values()
    gain = _auc(question.auc_gain)
    if (question.auc_gain.value or 0) >= 0.0005:
        gain = replace(gain, text=f"+{gain.text}")
    row = [
        *(_auc(model.auc) for model in models),
        gain,
        *(cells.percentage(model.sensitivity) for model in models),
        *(cells.percentage(model.specificity) for model in models),
    ]
    badges = [Badge(_("Few cases"), "warn")] if contest.has_few_cases else []
    badges += [Badge(_("%s may be guessing") % name, "warn") for name, guesses in contest.guessing.items() if guesses]
    counts = {"positives": numbers.count(question.positives), "n": numbers.count(question.n)}
    detail = _("%(positives)s positive of %(n)s") % counts
    if question.from_reference:
        detail += _("; %s by reference") % numbers.count(question.from_reference)
    return Row(question.title, row, detail=detail, badges=badges)


def _auc(found: Estimate) -> Cell:
    """Its row gives the n."""
    return replace(cells.estimate(found), n=None)


def evaluation_cells(tested: Evaluation) -> list[Cell]:
    """Returns the AUC, sensitivity and specificity of a model as it was `tested` on one question."""
    return [_auc(tested.auc), cells.percentage(tested.sensitivity), cells.percentage(tested.specificity)]


def _training_head() -> list[str]:
    return [_("Question"), _("Positive / negative"), _("“Yes” from"), _("Validation AUC")]


def _training_cells(learned: Learned) -> list[Cell]:
    examples = f"{numbers.count(learned.positives)} / {numbers.count(learned.negatives)}"
    return [Cell(examples), Cell(numbers.percent(learned.threshold)), _auc(learned.validation_auc)]


def training(measures: Measures, labels: Mapping[str, str]) -> Table:
    """Returns how well a model validated on its own training images."""
    rows = []
    for key, label in labels.items():
        learned = measures.questions[key]
        rows.append(Row(label, _training_cells(learned), badges=[Badge(_("with colour"))] if learned.colour else []))
    return Table(_("Cross-validated AUC, with 95% intervals."), _training_head(), rows)


def card(measures: Measures, labels: Mapping[str, str]) -> Table:
    """Returns a model's training beside its test."""
    rows = []
    for key, label in labels.items():
        tested = measures.test[key]
        brier = Cell("–" if tested.brier is None else numbers.decimal(tested.brier, 3))
        rows.append(Row(label, [*_training_cells(measures.questions[key]), *evaluation_cells(tested), brier]))
    caption = _(
        "With 95% intervals. Validation is against the model's own ground truth; the test is against the test truth. "
        "A lower Brier score means better probabilities."
    )
    head = [*_training_head(), "AUC", _("Sensitivity"), _("Specificity"), _("Brier")]
    return Table(caption, head, rows, groups=[(_("Training"), 3), (_("Test"), 4)])


def plots(contest: Contest) -> list[CurvePlot]:
    """Returns the ROC curves and the calibration of a `contest`. There are none without positives and negatives."""
    label, roc, calibration = contest.question.title, [], []
    for style, model in enumerate(contest.evaluations.values()):
        if not model.roc:
            return []
        roc.append(Curve(style, [(false, true) for false, true in model.roc]))
        points = [(each.predicted, each.observed.value or 0) for each in model.calibration]
        calibration.append(Curve(style, points, [each.observed.ci or (0, 1) for each in model.calibration]))
    return [
        CurvePlot(_("ROC curves: %s") % label, _("False positives (%)"), _("Sensitivity (%)"), roc),
        CurvePlot(_("Calibration: %s") % label, _("Predicted (%)"), _("Observed (%)"), calibration),
    ]
