"""Protocols, their questions, and the kinds of question. Nothing here loads SciPy."""

from concordance.protocol.codes import BINARY_LEVELS
from concordance.protocol.protocol import MAX_CRITERIA, MAX_QUESTIONS, Protocol
from concordance.protocol.question import Question

__all__ = ["BINARY_LEVELS", "MAX_CRITERIA", "MAX_QUESTIONS", "Protocol", "Question"]
