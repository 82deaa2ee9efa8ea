"""A study's aim, and the images that it needs with each number of raters."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from concordance.errors import InputError
from concordance.planning import auc, kappa
from concordance.readers.obuchowski_rockette import Variances
from concordance.report.language import gettext as _
from concordance.to_json import fields_to_json

LEAST_IMAGES, MOST_IMAGES = 10, 100_000
MOST_RATERS = 50
USUAL_RATERS = (2, 3, 4, 6, 10, 20)
CURVES, CURVE_POINTS = 4, 40


def _require(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(_("%(name)s must lie from %(low)g to %(high)g.") % {"name": name, "low": low, "high": high})


def _require_share(name: str, value: float, low: float, high: float) -> None:
    """The page takes a percentage and the command a fraction, so this says how the value was understood."""
    if not low <= value <= high:
        words = {"name": name, "low": 100 * low, "high": 100 * high, "value": 100 * value}
        raise InputError(_("%(name)s must lie from %(low)g%% to %(high)g%%, and is %(value)g%%.") % words)


class Aim(ABC):
    name: ClassVar[str]
    alpha: float

    def check(self) -> None:
        _require(_("The significance level"), self.alpha, 0.001, 0.2)

    @abstractmethod
    def reached(self, images: int, raters: int) -> float:
        """The power, or the width of the interval."""

    @abstractmethod
    def is_met(self, images: int, raters: int) -> bool: ...

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, **fields_to_json(self)}


@dataclass(frozen=True)
class KappaTest(Aim):
    """To tell the expected `kappa` from `null`."""

    name = "kappa-test"
    kappa: float
    null: float
    prevalence: float
    power: float = 0.8
    alpha: float = 0.05

    def check(self) -> None:
        super().check()
        _require(_("The expected kappa"), self.kappa, 0.01, 0.99)
        _require(_("The kappa to rule out"), self.null, 0.01, 0.99)
        _require_share(_("The prevalence"), self.prevalence, 0.01, 0.99)
        _require_share(_("The power"), self.power, 0.5, 0.999)
        if self.kappa == self.null:
            raise InputError(_("The kappa to rule out must differ from the expected one."))

    def reached(self, images: int, raters: int) -> float:
        return kappa.power(
            images, raters, kappa=self.kappa, null=self.null, prevalence=self.prevalence, alpha=self.alpha
        )

    def is_met(self, images: int, raters: int) -> bool:
        return self.reached(images, raters) >= self.power


@dataclass(frozen=True)
class KappaInterval(Aim):
    """For the interval around the expected `kappa` to lie within `lower` and `upper`."""

    name = "kappa-interval"
    kappa: float
    lower: float
    upper: float
    prevalence: float
    alpha: float = 0.05

    def check(self) -> None:
        super().check()
        _require(_("The lower limit"), self.lower, 0.01, 0.99)
        _require(_("The upper limit"), self.upper, 0.01, 0.99)
        _require_share(_("The prevalence"), self.prevalence, 0.01, 0.99)
        if not self.lower < self.kappa < self.upper:
            raise InputError(_("The expected kappa must lie between the two limits."))

    def reached(self, images: int, raters: int) -> float:
        given = {"kappa": self.kappa, "prevalence": self.prevalence, "alpha": self.alpha}
        low, high = (kappa.expected_limit(images, raters, toward=end, **given) for end in (0.0, 1.0))
        return high - low

    def is_met(self, images: int, raters: int) -> bool:
        given = {"kappa": self.kappa, "prevalence": self.prevalence, "alpha": self.alpha}
        return all(kappa.excludes(images, raters, limit=limit, **given) for limit in (self.lower, self.upper))


@dataclass(frozen=True)
class AucDifference(Aim):
    """To find that the readers' mean AUC differs by `effect` between two rounds."""

    name = "auc"
    effect: float
    pilot: Variances
    power: float = 0.8
    alpha: float = 0.05

    def check(self) -> None:
        super().check()
        _require(_("The difference in AUC"), self.effect, 0.001, 0.5)
        _require_share(_("The power"), self.power, 0.5, 0.999)
        _require(_("The pilot's number of cases"), self.pilot.cases, 4, MOST_IMAGES)
        _require(_("The variance of round × reader"), self.pilot.interaction, 0, 1)
        _require(_("The error variance"), self.pilot.error, 1e-9, 1)
        covariances = (self.pilot.cov1, self.pilot.cov2, self.pilot.cov3)
        if not all(math.isfinite(each) and abs(each) < self.pilot.error for each in covariances):
            raise InputError(_("Each covariance must be smaller than the error variance."))

    def reached(self, images: int, raters: int) -> float:
        return auc.power(images, raters, effect=self.effect, pilot=self.pilot, alpha=self.alpha)

    def is_met(self, images: int, raters: int) -> bool:
        return self.reached(images, raters) >= self.power


AIMS: dict[str, type[Aim]] = {aim.name: aim for aim in (KappaInterval, KappaTest, AucDifference)}


@dataclass(frozen=True)
class Need:
    """`images` is None where no number up to MOST_IMAGES would do."""

    raters: int
    images: int | None


@dataclass(frozen=True)
class Course:
    """What so many `raters` reach with each number of images."""

    raters: int
    images: list[int]
    reached: list[float]


@dataclass(frozen=True)
class Plan:
    """`needed` images meet the aim with these `raters`. `reached` is what so many `images` would give."""

    aim: Annotated[Aim, lambda stored: AIMS[stored["name"]]]
    raters: int
    needed: int | None
    images: int | None
    reached: float | None
    alternatives: list[Need]
    courses: list[Course]


def images_needed(aim: Aim, raters: int) -> int | None:
    sizes = range(LEAST_IMAGES, MOST_IMAGES + 1)
    # Power need not rise for ever: with few readers, more cases cost degrees of freedom. So the search goes upward.
    enough = next(
        (size for size in _spaced(LEAST_IMAGES, MOST_IMAGES, 120, np.geomspace) if aim.is_met(size, raters)), None
    )
    if enough is None:
        return None
    return sizes[bisect_left(sizes, True, hi=sizes.index(enough), key=lambda size: aim.is_met(size, raters))]


def _spaced(low: int, high: int, count: int, spacing: Any) -> list[int]:
    return sorted({round(float(size)) for size in spacing(low, high, count)})


def plan(aim: Aim, raters: int, images: int | None = None) -> Plan:
    """What `raters` need for the `aim`. With `images`, also what that many would reach."""
    aim.check()
    _require(_("The number of raters"), raters, 2, MOST_RATERS)
    if images is not None:
        _require(_("The number of images"), images, LEAST_IMAGES, MOST_IMAGES)
    needs = {each: images_needed(aim, each) for each in sorted({*USUAL_RATERS, raters})}
    images = images or needs[raters]
    sizes = _spaced(LEAST_IMAGES, max(2 * (images or 500), needs[raters] or 0, 50), CURVE_POINTS, np.linspace)
    drawn = sorted(sorted(needs, key=lambda each: abs(math.log(each / raters)))[:CURVES])
    return Plan(
        aim=aim,
        raters=raters,
        needed=needs[raters],
        images=images,
        reached=aim.reached(images, raters) if images else None,
        alternatives=[Need(*need) for need in needs.items()],
        courses=[Course(each, sizes, [round(aim.reached(size, each), 4) for size in sizes]) for each in drawn],
    )
