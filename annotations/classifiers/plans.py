"""What a manager asks of an experiment, and the ground truths and test splits that a study offers."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from annotations.studies.models import Reference, Study
from annotations.studies.models.study import Method
from annotations.studies.selectors import raters_of
from concordance.errors import InputError
from concordance.labels import is_anonymous
from concordance.learning.settings import Settings
from concordance.tables import natural_key

CONSENSUS, REFERENCE, REFERENCE_FIRST, RANDOM = "consensus", "reference", "reference-first", "random"
RATER, RELEASE, FOLD = "rater:", "release:", "fold:"
FOLDS = 5
TEST_PERCENTS = range(5, 51)


@dataclass(frozen=True)
class Plan:
    """`a`, `b` and `test_truth` are keys of `ground_truths` and `test_truths`; `test_split` is one of `test_splits`."""

    a: str
    b: str
    test_truth: str = REFERENCE_FIRST
    test_split: str = RANDOM
    test_percent: int = 20
    seed: int = 0
    colour: bool | None = None
    soft_targets: bool = True

    @property
    def settings(self) -> Settings:
        return Settings(seed=self.seed, colour=self.colour, soft_targets=self.soft_targets)

    def check(self, study: Study) -> None:
        if not study.protocol.categorical:
            raise InputError(_("A model learns only questions that have a choice of answers, and this study has none."))
        truths = ground_truths(study)
        for chosen, offered in (
            (self.a, truths),
            (self.b, truths),
            (self.test_truth, test_truths(study)),
            (self.test_split, test_splits(study)),
        ):
            if chosen not in offered:
                raise InputError(
                    _("This study has no %(chosen)s. Choose from: %(offered)s.")
                    % {"chosen": chosen, "offered": ", ".join(offered)}
                )
        for number in study.releases.filter(summary__method=Method.IMAGE_AIDED).values_list("number", flat=True):
            if (source := f"{RELEASE}{number}") in (self.a, self.b, self.test_truth) and source != self.test_split:
                raise InputError(
                    _("A model helped to label release %d, except in its own test split. Test on that split.") % number
                )
        if self.a == self.b:
            raise InputError(_("Choose two different ground truths: the same one would give the same model twice."))
        if self.test_percent not in TEST_PERCENTS:
            raise InputError(_("Between 5 and 50 percent of the images can be held out for the test."))


def title_of(source: str) -> str:
    if source.startswith(RATER):
        return _("Rater %s") % source.removeprefix(RATER)
    if source.startswith(RELEASE):
        return _("Release %s") % source.removeprefix(RELEASE)
    titles = {
        CONSENSUS: _("Final consensus"),
        REFERENCE: _("Reference results"),
        REFERENCE_FIRST: _("Reference results where they exist, else the final consensus"),
    }
    return titles.get(source) or str(Method(source).label)


def comparison_title(a: str, b: str) -> str:
    return _("%(a)s against %(b)s") % {"a": title_of(a), "b": title_of(b)}


def _releases(study: Study) -> list[str]:
    built = study.releases.exclude(built_at=None).order_by("number")
    return [f"{RELEASE}{number}" for number in built.values_list("number", flat=True)]


def ground_truths(study: Study) -> dict[str, str]:
    raters = sorted(raters_of(study).filter(excluded_reason="").values_list("name", flat=True), key=natural_key)
    has_reference = Reference.objects.filter(image__study=study, image__is_training=False, is_current=True).exists()
    sources = [
        *(RATER + name for name in raters if not is_anonymous(name)),
        *Method.values,
        CONSENSUS,
        *[REFERENCE] * has_reference,
    ]
    return {source: title_of(source) for source in sources + _releases(study)}


def test_truths(study: Study) -> dict[str, str]:
    """None that a model helped to make. As a test truth, the final consensus is that of people alone."""
    by_people = {source: title for source, title in ground_truths(study).items() if source != Method.IMAGE_AIDED}
    return {REFERENCE_FIRST: title_of(REFERENCE_FIRST), **by_people}


def test_splits(study: Study) -> dict[str, str]:
    of_releases = {source: _("The test split of %s") % title_of(source) for source in _releases(study)}
    folds = {f"{FOLD}{n}": _("Fold %(n)d of %(of)d") % {"n": n, "of": FOLDS} for n in range(1, FOLDS + 1)}
    return {RANDOM: _("A random share"), **of_releases, **folds}
