"""Agreement statistics and ground-truth inference. Needs no server or database: see docs/statistician.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from concordance.agreement.comparison import Comparison, compare
    from concordance.analysis import Analysis, analyze
    from concordance.errors import InputError
    from concordance.intervals import Estimate, wilson
    from concordance.labels import CANNOT_ASSESS, UNANSWERED, Labels, LabelSet, codeword, rater_label_set
    from concordance.protocol import Protocol, Question
    from concordance.protocol.shipped.bcc import BCC_PROTOCOL
    from concordance.tables import read_label_set, read_labels
    from concordance.truth.inference import METHODS, STATUSES, Consensus, infer

__all__ = [
    "BCC_PROTOCOL",
    "CANNOT_ASSESS",
    "METHODS",
    "STATUSES",
    "UNANSWERED",
    "Analysis",
    "Comparison",
    "Consensus",
    "Estimate",
    "InputError",
    "LabelSet",
    "Labels",
    "Protocol",
    "Question",
    "analyze",
    "codeword",
    "compare",
    "infer",
    "rater_label_set",
    "read_label_set",
    "read_labels",
    "wilson",
]

_MODULES = (
    "errors",
    "protocol",
    "protocol.shipped.bcc",
    "labels",
    "intervals",
    "tables",
    "truth.inference",
    "agreement.comparison",
    "analysis",
)


def __getattr__(name: str) -> Any:
    """Names load on first use, so that a process which needs only a protocol does not wait for SciPy."""
    if name in __all__:
        for module in (import_module(f"concordance.{module}") for module in _MODULES):
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'concordance' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
