"""The parts that sentences are made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib import metadata
from statistics import median

from concordance.analysis import Analysis
from concordance.tables.names import counted


@dataclass
class Section:
    """`to_add` is what only the authors can know."""

    title: str
    sentences: list[str] = field(default_factory=list)
    to_add: list[str] = field(default_factory=list)

    def say(self, sentence: str) -> None:
        self.sentences.append(sentence)

    def ask(self, detail: str) -> None:
        self.to_add.append(detail)

    @property
    def facts(self) -> str:
        return " ".join(self.sentences)


def were(count: int, noun: str) -> str:
    return f"{counted(count, noun)} {'was' if count == 1 else 'were'}"


def readings_count(analysis: Analysis) -> str:
    """Of those that people made."""
    first = counted(analysis.readings - analysis.anonymous_votes, "first reading")
    return f"{first} and {counted(analysis.repeats, 'repeat')}" if analysis.repeats else first


def joined(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def spread(values: Sequence[float], unit: str) -> str:
    """As `4 years`, or `a median of 6 years (range 2 to 20)`."""
    low, middle, high = (f"{round(value, 1):,g}" for value in (min(values), median(values), max(values)))
    amount = f"{middle} {unit}{'s' * (middle != '1')}"
    return amount if low == high else f"a median of {amount} (range {low} to {high})"


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"


def software() -> str:
    """A checkout that was never installed has no version."""
    return " ".join(["dermconsensus", *[found.version for found in metadata.distributions(name="dermconsensus")][:1]])
