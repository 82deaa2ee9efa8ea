"""An import in one call, for commands and scripts, with its report as an object."""

from dataclasses import dataclass
from typing import Any

from annotations.accounts.models import User
from annotations.studies.imports.importing import import_table, reply_for
from annotations.studies.imports.purposes import Options
from annotations.studies.models import Study


@dataclass(frozen=True)
class Report:
    import_id: int
    description: str
    mapping: dict[str, Any]
    remembered: int | None
    withdrawn: int


@dataclass(frozen=True)
class LabelsReport(Report):
    added: int
    corrected: int
    unchanged: int
    new_images: int
    new_raters: list[str]
    references: int


@dataclass(frozen=True)
class DetailsReport(Report):
    matched: int
    waiting: int


def import_labels(
    *,
    study: Study,
    data: bytes,
    actor: User | None,
    file_name: str = "",
    mapping: Any = None,
    question: str | None = None,
    with_repeats: bool = False,
) -> LabelsReport:
    options = Options(question, with_repeats, file_name=file_name)
    return LabelsReport(**_import(study, "labels", data, actor, mapping, options))


def import_reference(
    *, study: Study, data: bytes, actor: User | None, file_name: str = "", mapping: Any = None
) -> DetailsReport:
    return DetailsReport(**_import(study, "reference", data, actor, mapping, Options(file_name=file_name)))


def import_metadata(
    *, study: Study, data: bytes, actor: User | None, file_name: str = "", mapping: Any = None
) -> DetailsReport:
    return DetailsReport(**_import(study, "metadata", data, actor, mapping, Options(file_name=file_name)))


def _import(study: Study, purpose: str, data: bytes, actor: User | None, mapping: Any, options: Options) -> Any:
    return reply_for(
        import_table(study=study, purpose=purpose, data=data, actor=actor, mapping=mapping, options=options)
    )
