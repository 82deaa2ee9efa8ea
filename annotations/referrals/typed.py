"""Checks on what people type in the clinic."""

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from annotations.referrals.models.opinions import MAX_TEXT
from concordance.errors import InputError


def written(text: str, *, if_blank: str = "") -> str:
    """What someone typed, trimmed. `if_blank` is the refusal where it is required."""
    text = text.replace("\r\n", "\n")
    if len(text) > MAX_TEXT:
        raise InputError(_("The text is too long: the limit is %d characters.") % MAX_TEXT)
    if if_blank and not text.strip():
        raise InputError(if_blank)
    return text.strip()


def check_fields(row: models.Model, *names: str) -> None:
    """The model's own limits and choices, refused by the field's name."""
    fields = {field.name: field for field in row._meta.concrete_fields}
    try:
        row.clean_fields(exclude=fields.keys() - set(names))
    except ValidationError as error:
        faults = error.message_dict.items()
        raise InputError(
            " ".join(f"{capfirst(fields[name].verbose_name)}: {' '.join(texts)}" for name, texts in faults)
        ) from error
