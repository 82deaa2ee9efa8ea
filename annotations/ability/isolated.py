"""The part of a fit that runs in a process of its own, without Django."""

import json
import pickle
from collections.abc import Callable
from pathlib import Path

from concordance.ability import Model, Responses, Settings, fit
from concordance.report.language import gettext as _

REQUEST, RESULT, POSTERIOR = "request.pickle", "result.json", "posterior.nc"
STEPS = 1000


def write_request(folder: Path, responses: Responses, model: Model, settings: Settings) -> None:
    (folder / REQUEST).write_bytes(pickle.dumps((responses, model, settings)))


def read_request(folder: Path) -> tuple[Responses, Model, Settings]:
    return pickle.loads((folder / REQUEST).read_bytes())


def fit_one(*, progress: Callable[[int, int, str], None], folder: str, before: int, models: int) -> None:
    """Fit what the worker left in its private `folder`. `before` of the job's `models` are finished."""
    responses, model, settings = read_request(Path(folder))
    place = {"number": before + 1, "models": models, "title": model.title}
    name = _("Model %(number)d of %(models)d, %(title)s: ") % place if models > 1 else ""

    def report(share: float, message: str) -> None:
        progress(round(STEPS * (before + share)), STEPS * models, name + message)

    fitted = fit(responses, model, settings, report)
    fitted.posterior.save(Path(folder, POSTERIOR))
    Path(folder, RESULT).write_text(json.dumps(fitted.ability.to_dict(), allow_nan=False))
