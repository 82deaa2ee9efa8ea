"""A table that came among pictures, where nobody has said what it is for."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.core.files.base import ContentFile
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.diagnoses.selectors import using_site_list
from annotations.errors import Unavailable
from annotations.studies.imports import direct_import, drafts, importing
from annotations.studies.imports.purposes import Options
from annotations.studies.models import Study
from concordance.errors import InputError
from concordance.tables import image_key, likely_purposes
from concordance.tables.doubts import Doubtful, told

TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
PERHAPS_TABLES = (".txt", ".json", ".jsonl")  # as often, a note or a picture's sidecar
_NOTE = re.compile(r"(?<![a-z])(read_?me|licen[cs]es?|attributions?|copying|citation|changelog)(?![a-z])")


def is_note(path: str) -> bool:
    """A licence, a README or the like, also as one of the files in a folder of licences."""
    *folders, name = path.lower().split("/")
    if image_key(name) != name:
        return False
    in_licences = bool(folders) and bool(_NOTE.fullmatch(folders[-1])) and name.endswith((".txt", ".md"))
    return in_licences or bool(_NOTE.match(name))


def may_be_table(path: str) -> bool:
    return path.lower().endswith(TABLES + PERHAPS_TABLES)


@dataclass
class TableOutcome:
    """`outcome` is imported, draft or refused. `message` says how the table was read, or why it was not."""

    name: str
    outcome: str
    message: str = ""
    purpose: str = ""
    import_id: int | None = None
    draft: str | None = None


@dataclass(frozen=True)
class EnclosedTables:
    """Clear metadata is imported at once. Any other table waits as the actor's draft, or is refused if there is none.

    `in_request` leaves a large table unread. `confirm` may refuse the commit of an import.
    """

    study: Study
    actor: User | None
    in_request: bool = False
    confirm: Callable[[], None] = lambda: None

    def take(self, path: str, data: bytes) -> list[TableOutcome]:
        """One outcome for each purpose that it serves. Raises InputError for a file that is no table."""
        file = ContentFile(data, name=PurePosixPath(path).name)
        if direct_import.is_large(file) and self.in_request:
            return [self._left(file, "", _("It is too large to read along with the pictures."))]
        with using_site_list():
            purposes = likely_purposes(data, self.study.protocol)
        if not purposes and path.lower().endswith(PERHAPS_TABLES):
            raise InputError(_("The file is neither a picture nor a table about images."))
        if "metadata" in purposes and "labels" not in purposes:
            unread = _("It may also hold reference results, which need a preview.")
            others = [self._left(file, "reference", unread)] if "reference" in purposes else []
            return [self._import_metadata(file, data), *others]
        if len(purposes) != 1:
            unclear = _("It is not clear whether it holds readings, reference results or details of images.")
            return [self._left(file, "", unclear)]
        return [self._left(file, purposes[0], _("Readings and reference results are imported only after a preview."))]

    def _import_metadata(self, file: ContentFile, data: bytes) -> TableOutcome:
        name, purpose = file.name or "", "metadata"
        try:
            record = importing.import_table(
                study=self.study,
                purpose=purpose,
                data=data,
                actor=self.actor,
                options=Options(file_name=name),
                confirm=self.confirm,
            )
        except Unavailable:
            raise
        except Doubtful as error:
            return self._left(file, purpose, told(error.doubts, lambda doubt: ""))
        except InputError as error:
            return self._left(file, purpose, str(error))
        message = record.report["description"]
        if withdrawn := record.report["withdrawn"]:
            message += " " + _("Rows passed over, because consent was withdrawn: %d.") % withdrawn
        return TableOutcome(name, "imported", message, purpose, import_id=record.pk)

    def _left(self, file: ContentFile, purpose: str, cause: str = "") -> TableOutcome:
        if self.actor is None:
            return TableOutcome(file.name or "", "refused", cause, purpose)
        draft = drafts.start_draft(study=self.study, file=file, actor=self.actor, purpose=purpose)
        return TableOutcome(file.name or "", "draft", cause, purpose, draft=str(draft.pk))
