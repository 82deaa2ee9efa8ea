"""The choices that a training has."""

import os
from dataclasses import dataclass, field

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop
from concordance.text import thousands

DEFAULT_BACKBONE = "facebook/dinov2-small"
NOTICE = gettext_noop("Research decision support, not a medical device.")
MAX_SEED = 2**31 - 1


def site_backbone() -> str:
    """A name on the model hub, or a folder."""
    return os.environ.get("DERMCONSENSUS_BACKBONE") or DEFAULT_BACKBONE


@dataclass(frozen=True)
class Settings:
    """With `colour` None, validation decides for each question whether colour features are used."""

    backbone: str = field(default_factory=site_backbone)
    seed: int = 0
    colour: bool | None = None
    soft_targets: bool = True

    def __post_init__(self) -> None:
        if not 0 <= self.seed <= MAX_SEED:
            raise InputError(_("The seed is a whole number from 0 to %s.") % thousands(MAX_SEED))
