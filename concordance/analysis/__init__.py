"""Everything that a study's readings say: agreement, its explanation, the ground truth and accuracy."""

from concordance.analysis.whole_study import analyze
from concordance.results import Analysis

__all__ = ["Analysis", "analyze"]
