"""Questions that are asked only after a given answer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.protocol.codes import UNANSWERED
from concordance.protocol.placing import Condition
from concordance.protocol.protocol import Protocol
from concordance.protocol.question import Question
from concordance.report.language import gettext as _
from concordance.text import listed, quoted


def check_conditions(protocol: Protocol) -> None:
    """For a whole protocol. One that is cut down to some of its questions may lack those that they depend on."""
    earlier: dict[str, Question] = {}
    for each in protocol.asked:
        if each.only_if:
            parent = earlier.get(each.only_if.question)
            if parent is None or not parent.answers.are_categories:
                raise InputError(
                    _(
                        "Question %(key)s can depend only on an earlier question that has a choice of answers, "
                        "and %(question)s is none."
                    )
                    % {"key": each.key, "question": quoted(each.only_if.question)}
                )
            if unknown := [answer for answer in each.only_if.answers if answer not in parent.levels]:
                raise InputError(
                    _("Question %(key)s depends on %(unknown)s, which is no answer to %(other)s. Those are %(levels)s.")
                    % {
                        "key": each.key,
                        "unknown": quoted(unknown[0]),
                        "other": parent.key,
                        "levels": listed(parent.levels),
                    }
                )
        if isinstance(each, Question):
            earlier[each.key] = each


def _codes(protocol: Protocol, condition: Condition) -> list[int | None]:
    return list(map(protocol.question(condition.question).answers.code_of, condition.answers))


def holds(protocol: Protocol, condition: Condition | None, codes: Sequence[int]) -> bool:
    """For one reading's `codes`."""
    return condition is None or codes[protocol.index(condition.question)] in _codes(protocol, condition)


def ruled_out(protocol: Protocol, answers: NDArray[np.signedinteger]) -> NDArray[np.bool_]:
    """By row and question: whether the consensus or reading in that row says that the question does not arise.

    The few raters who were asked it all the same must not give the image a label. A tie rules nothing out.
    """
    out = np.zeros(answers.shape, dtype=bool)
    for column, question in enumerate(protocol.questions):
        if question.only_if and question.only_if.question in protocol.keys:
            parent = protocol.index(question.only_if.question)
            calls_for_it = np.isin(
                answers[:, parent], [code for code in _codes(protocol, question.only_if) if code is not None]
            )
            out[:, column] = out[:, parent] | ((answers[:, parent] != UNANSWERED) & ~calls_for_it)
    return out


def says_something(protocol: Protocol, answers: NDArray[np.signedinteger]) -> NDArray[np.bool_]:
    """By row and question. An unticked box says nothing where its question does not arise."""
    return answers >= np.array([question.is_ticked for question in protocol.questions], dtype=int)
