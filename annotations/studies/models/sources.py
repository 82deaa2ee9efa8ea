"""The field by which a row names the import that made it."""

from typing import Any

from django.db import models


def source_field() -> Any:
    """An index or a constraint would slow a large import. None is needed: an import goes only with its study."""
    return models.ForeignKey(
        "studies.Import",
        models.DO_NOTHING,
        null=True,
        blank=True,
        db_index=False,
        db_constraint=False,
        related_name="+",
    )
