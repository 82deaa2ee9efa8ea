"""What a table can be imported as. Each purpose reads its own tables, and says what they would change."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from django.utils.translation import gettext as _

from annotations.studies.imports.plans import Plan
from annotations.studies.imports.steps import Step
from annotations.studies.models import Import, Study
from concordance.errors import InputError
from concordance.tables.mapping import TableMapping
from concordance.tables.preview import Proposal


@dataclass(frozen=True)
class Options:
    """What is said of one file beside its mapping, and never remembered."""

    question: str | None = None
    repeats: bool = False
    name: str = ""  # of a set of predictions; by default, the file's
    file_name: str = ""


class Purpose(ABC):
    """An instance is one table that has been read. A dry run stops after `compare`; an import goes on to `store`."""

    key: ClassVar[str]
    title: ClassVar[object]  # lazily translated text
    changes_results: ClassVar[bool] = True

    images: Collection[str]  # that the table names
    description: str

    @classmethod
    @abstractmethod
    def propose(cls, study: Study, data: bytes, mapping: TableMapping, options: Options) -> Proposal[Any]:
        """How the file would be read, with its names matched to the study's."""

    @abstractmethod
    def __init__(self, study: Study, table: Any, options: Options) -> None:
        """Does all that needs no lock."""

    @abstractmethod
    def compare(self, study: Study) -> Plan:
        """Work out the changes, and write nothing."""

    @abstractmethod
    def changes(self) -> object:
        """Every change that `compare` found. Its `repr` is the same whenever they are."""

    @abstractmethod
    def report(self) -> dict[str, Any]:
        """The counts of a reply."""

    @abstractmethod
    def store(self, study: Study, record: Import) -> None:
        """Audit the import and make any change that is quick. Only raters have changed the study since `compare`."""

    def steps(self, study: Study) -> Iterable[Step]:
        """The other changes, in parts of about a twentieth of a second."""
        return ()

    @property
    def rows(self) -> int:
        return len(self.images)

    @classmethod
    def made_by(cls, record: Import) -> list[Any]:
        """A higher app's rows that go when the import is undone."""
        return []

    @classmethod
    def images_in_use(cls, study: Study, undone: Import | None) -> Collection[int]:
        """The ids of the images that such rows of other imports need."""
        return ()


purposes: dict[str, type[Purpose]] = {}


def purpose_of(key: str) -> type[Purpose]:
    if key not in purposes:
        raise InputError(_("A table is imported as one of: %s.") % ", ".join(purposes))
    return purposes[key]
