"""What the product knows of a protocol that comes with it."""

from collections.abc import Collection
from dataclasses import dataclass

from concordance.protocol import Protocol


@dataclass(frozen=True)
class Shipped:
    """`name` chooses it in commands and the API, and `summary` on the page that starts a study.

    `diagnosis_names` are what a column or a model's output may call its diagnosis, in lower case.
    """

    name: str
    summary: str
    protocol: Protocol
    diagnosis_names: tuple[str, ...] = ()

    def has_its_criteria_among(self, keys: Collection[str]) -> bool:
        """Returns whether a table with the questions `keys` was read by this protocol."""
        return all(question.key in keys for question in self.protocol.criteria)
