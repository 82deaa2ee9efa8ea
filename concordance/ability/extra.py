"""Fitting needs the `ability` extra. Reading a finished fit does not."""

import warnings
from importlib.util import find_spec
from typing import Any

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop

HOW_TO_INSTALL = gettext_noop(
    "Rater ability needs NumPyro and ArviZ, which are not installed. Run scripts/setup, or add them with: "
    'pip install "dermconsensus[ability]"'
)


def is_installed() -> bool:
    """Look for the `ability` extra, without loading it.

    Returns:
        Whether `fit` can run.
    """
    return all(find_spec(name) for name in ("jax", "numpyro", "arviz"))


def require_extra() -> None:
    if not is_installed():
        raise InputError(_(HOW_TO_INSTALL))


def load_arviz() -> Any:
    """ArviZ, without the notice about its next version that it prints on import."""
    require_extra()
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        import arviz
    return arviz
