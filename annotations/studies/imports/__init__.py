"""Tables that come into a study: their drafts, plans, records and undoing."""

from annotations.studies.imports import undo_steps  # noqa: F401  Any process may have to finish an undo.
from annotations.studies.imports.importing import PlanChanged, Preview, import_table, preview_table, reply_for
from annotations.studies.imports.purposes import Options
from annotations.studies.imports.reports import import_labels, import_metadata, import_reference

__all__ = [
    "Options",
    "PlanChanged",
    "Preview",
    "import_labels",
    "import_metadata",
    "import_reference",
    "import_table",
    "preview_table",
    "reply_for",
]
