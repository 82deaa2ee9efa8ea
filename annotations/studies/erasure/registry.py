"""Each app declares, in its `erasure` module, what becomes of its rows and files when an image is erased.

A test fails for any model that leads to a study or a picture and is not declared here.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import Model

from annotations.studies.erasure.mentions import Mentions
from annotations.studies.models import Study


@dataclass(frozen=True)
class Erasure:
    """The images that are going, as they were. `mentions` blanks their names and identifiers in other text."""

    study: Study
    image_ids: list[int]
    numbers: list[int]
    names: set[str]
    patients: set[str]  # who have no other image in the study
    mentions: Mentions
    mentions_among_raters: Mentions  # they see no names, so their "melanoma" does not quote melanoma.jpg


RowRule = Callable[[Erasure], None]
SummaryRule = Callable[[Study], None]
FileRule = Callable[[Collection[str]], None]
Rule = TypeVar("Rule")

declared: set[type[Model]] = set()
row_rules: list[RowRule] = []
summary_rules: list[SummaryRule] = []
file_rules: list[FileRule] = []


def _adding_to(rules: list[Rule], models: Collection[type[Model]]) -> Callable[[Rule], Rule]:
    declared.update(models)

    def register(rule: Rule) -> Rule:
        rules.append(rule)
        return rule

    return register


def erases(*models: type[Model]) -> Callable[[RowRule], RowRule]:
    """Rules run in any order, in the withdrawal's transaction and under the study's lock. Each is safe to repeat."""
    return _adding_to(row_rules, models)


def discards(*models: type[Model]) -> Callable[[SummaryRule], SummaryRule]:
    """For what is worked out from a whole study, and can be again. It also goes when a picture is held."""
    return _adding_to(summary_rules, models)


def deletes_files(rule: FileRule) -> FileRule:
    """A job calls it after the commit, with the pictures' SHA-256, until it succeeds. Rows say what else must go."""
    return _adding_to(file_rules, ())(rule)


def holds_nothing(*models: type[Model]) -> None:
    """Nothing in these is about a patient, or was typed about one. Say why beside the call."""
    declared.update(models)


def discard_summaries(study: Study) -> None:
    for rule in summary_rules:
        rule(study)
