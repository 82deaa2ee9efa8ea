"""The parts of a paper's methods text, which is in English whoever reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median

from concordance.results import Statistics
from concordance.text import counted


@dataclass
class Paragraph:
    """`to_add` is what only the authors can know."""

    title: str
    sentences: list[str] = field(default_factory=list)
    to_add: list[str] = field(default_factory=list)

    def say(self, sentence: str) -> None:
        """Adds a `sentence`."""
        self.sentences.append(sentence)

    def ask(self, detail: str) -> None:
        """Asks the authors for a `detail`."""
        self.to_add.append(detail)

    @property
    def facts(self) -> str:
        return " ".join(self.sentences)


def were(count: int, noun: str) -> str:
    """Returns a `count` of a `noun` as a subject with its verb: `1 image was`, or `2 images were`."""
    return f"{counted(count, noun)} {'was' if count == 1 else 'were'}"


def readings_count(statistics: Statistics) -> str:
    """Returns how many of the readings in the `statistics` people made, first and as repeats."""
    first = counted(statistics.readings - statistics.anonymous_votes, "first reading")
    return f"{first} and {counted(statistics.repeats, 'repeat')}" if statistics.repeats else first


def spread(values: Sequence[float], unit: str) -> str:
    """Returns `values` of a `unit` as `4 years`, or as `a median of 6 years (range 2 to 20)`."""
    low, middle, high = (_to_a_tenth(value) for value in (min(values), median(values), max(values)))
    amount = counted(middle, unit)
    return amount if low == high else f"a median of {amount} (range {low:,} to {high:,})"


def _to_a_tenth(value: float) -> float:
    rounded = round(value, 1)
    return int(rounded) if rounded == int(rounded) else rounded


def day(moment: datetime) -> str:
    """Returns the date of a `moment`, as `3 May 2025`."""
    return f"{moment.day} {moment:%B %Y}"
