"""Cells of questions that a reading's other answers did not call for."""

from dataclasses import replace

import numpy as np

from concordance.errors import InputError
from concordance.labels import UNANSWERED, Labels
from concordance.protocol.conditions import ruled_out, says_something
from concordance.report.language import gettext as _
from concordance.tables.grid import Grid
from concordance.text import counted, listed


def without_unasked(grid: Grid, labels: Labels) -> Labels:
    """A spreadsheet's zeros there are no votes for "absent". Any other answer contradicts the protocol."""
    protocol = labels.protocol
    if not any(question.only_if for question in protocol.questions):
        return labels
    unasked = ruled_out(protocol, labels.answers) & (labels.answers != UNANSWERED)
    for reading, column in np.argwhere(unasked & says_something(protocol, labels.answers))[:1]:
        question = protocol.questions[column]
        assert question.only_if
        raise InputError(
            _(
                "%(raters)s answers %(key)s on %(images)s, but it is asked only when %(question)s is one of: "
                "%(answers)s."
            )
            % {
                "raters": labels.raters[labels.rater[reading]],
                "key": question.key,
                "images": labels.images[labels.image[reading]],
                "question": question.only_if.question,
                "answers": listed(question.only_if.answers),
            }
        )
    if unasked.any():
        grid.notes.append(
            _("Left unanswered, as the question did not arise: %s.") % counted(int(unasked.sum()), "cell")
        )
    return replace(labels, answers=np.where(unasked, UNANSWERED, labels.answers).astype(labels.answers.dtype))
