"""Refusals that are not the input's fault."""

from typing import Any

from concordance.errors import InputError
from concordance.tables.doubts import Doubtful


class Conflict(InputError):
    """The request is well formed, but the present state does not allow it."""


class Unavailable(InputError):
    """Something that the request needs is down. Nothing was stored, and the same request may succeed later."""


class Busy(Unavailable):
    """Other work has to end first, and soon will. A job that meets this waits, and loses no attempt."""


def questions_of(error: Doubtful) -> dict[str, Any]:
    """What a refusal of a doubtful table carries beside its message."""
    return {"questions": [doubt.to_json() for doubt in error.doubts], "mapping": error.mapping.to_json()}
