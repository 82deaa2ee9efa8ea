"""Train a classifier on one ground truth, and write its card."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from concordance.errors import InputError
from concordance.learning.backbone import Backbone
from concordance.learning.classifier import Classifier
from concordance.learning.evaluation import auc
from concordance.learning.features import RECIPE, Features, Progress, no_progress
from concordance.learning.head import FOLDS, Head, fit_head, validates_better
from concordance.learning.inputs import Inputs, candidate_inputs
from concordance.learning.results import Learned
from concordance.learning.settings import NOTICE, Settings
from concordance.learning.targets import Targets
from concordance.report import stored_sentences
from concordance.report.language import gettext as _
from concordance.text import thousands
from concordance.to_json import to_json

FEWEST_EXAMPLES = FOLDS  # so that every fold can validate on one
MAX_IMAGES = 50_000


def check_learnable(targets: Targets, groups: Sequence[str]) -> dict[str, str]:
    """Why each question that cannot be learned must be left out. If that is all of them, it raises."""
    if len(groups) > MAX_IMAGES:
        raise InputError(
            _("A model trains on at most %(max_images)s images, not %(count)s.")
            % {"max_images": thousands(MAX_IMAGES), "count": thousands(len(groups))}
        )
    reasons, names = {}, np.array(groups)
    for question, answers in zip(targets.protocol.questions, targets.answers.T, strict=True):
        yes, no = (len(set(names[answers == answer])) for answer in (1, 0))
        if min(yes, no) < FEWEST_EXAMPLES:
            template = stored_sentences.TOO_FEW_POSITIVES if yes <= no else stored_sentences.TOO_FEW_NEGATIVES
            facts = {"title": question.written_title, "n": min(yes, no), "total": FEWEST_EXAMPLES}
            reasons[question.key] = template % facts
    if len(reasons) == len(targets.protocol.questions):
        raise InputError(
            " ".join([_("No question can be learned."), *map(stored_sentences.retold, list(reasons.values())[:10])])
        )
    return reasons


def train(
    features: Features | Sequence[Inputs],
    targets: Targets,
    groups: Sequence[str],
    backbone: Backbone,
    settings: Settings,
    progress: Progress = no_progress,
) -> Classifier:
    """Rows of `features`, `targets` and `groups` belong together. Trainings on the same images can share `Inputs`."""
    skipped = check_learnable(targets, groups)
    targets = targets.only([key for key in targets.protocol.keys if key not in skipped])
    if not settings.soft_targets:
        targets = targets.hardened()
    if isinstance(features, Features):
        progress(0, len(targets.protocol.keys), _("Preparing to train"))
        features = candidate_inputs(features, settings)

    widest = features[-1]
    weights, bias = np.zeros((len(widest.centre), len(targets.protocol.keys))), np.zeros(len(targets.protocol.keys))
    questions: dict[str, Learned] = {}
    for column, question in enumerate(targets.protocol.questions):
        progress(column, len(targets.protocol.keys), _("Learning %s") % question.title)
        known = ~np.isnan(targets.answers[:, column])
        answers, known_groups = targets.answers[known, column], np.array(groups)[known].tolist()
        inputs, head = _best_head(features, known, targets.chances[known, column], known_groups, settings.seed)
        own_weights = inputs.projection @ head.weights
        weights[: len(own_weights), column], bias[column] = own_weights, head.bias - inputs.centre @ own_weights
        questions[question.key] = Learned(
            positives=int(answers.sum()),
            negatives=int((1 - answers).sum()),
            penalty=head.penalty,
            threshold=head.threshold,
            validation_auc=auc(head.validated, answers, known_groups),
            colour=bool(len(inputs.palette)),
        )

    card = {
        "notice": NOTICE,
        "recipe": RECIPE,
        "protocol": targets.protocol.to_dict(),
        "settings": {**asdict(settings), "backbone": backbone.name, "fingerprint": backbone.fingerprint},
        "data": {"images": len(groups), "groups": len(set(groups))},
        "questions": to_json(questions),
        "skipped": skipped,
    }
    pooled, colour, palette = weights[: widest.pooled_count], weights[widest.pooled_count :], widest.palette
    if not any(question.colour for question in questions.values()):
        colour, palette = colour[:0], palette[:0]
    return Classifier(card, pooled, colour, bias, palette)


def _best_head(
    candidates: Sequence[Inputs], known: np.ndarray, chances: np.ndarray, groups: list[str], seed: int
) -> tuple[Inputs, Head]:
    heads = [fit_head(inputs.components[known], chances, groups, seed) for inputs in candidates]
    choice = -1 if validates_better(heads[-1], heads[0], chances, groups) else 0
    return candidates[choice], heads[choice]
