"""A finding's facts, in words. `concordance.findings` decides what is worth saying."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from concordance.agreement.bands import MIN_IMAGES
from concordance.report import numbers
from concordance.report.language import clinical_term, ngettext
from concordance.report.language import gettext as _
from concordance.report.names import band_names
from concordance.report.stored_sentences import retold
from concordance.report.titled import Titled
from concordance.text import uncapitalised
from concordance.to_json import fields_to_json

EXPLANATIONS = ("outlier", "over_calling", "under_calling", "rare")


@dataclass(frozen=True)
class Finding(Titled):
    """Something worth saying about a question. Only its facts are kept, and it is put into words when shown."""

    kind: str
    question: str
    label: str
    rater: str | None
    facts: dict[str, Any]

    @property
    def text(self) -> str:
        """The sentence, which names its question."""
        if self.kind in _NAMING_THE_QUESTION:
            return self.statement
        return f"{self.title}{'.' if self.kind == 'partial_verification' else ':'} {self.statement}"

    @property
    def statement(self) -> str:
        """What follows the question's name."""
        return _WORDINGS[self.kind](self)

    @property
    def under_its_heading(self) -> str:
        """The sentence for the question's own page. A rater's name and κ keep their case."""
        said = self.statement
        return said if self.rater or said.startswith("κ") else said[0].upper() + said[1:]

    def to_dict(self) -> dict[str, Any]:
        return fields_to_json(self, derived=("text",))


def summary_of(findings: Sequence[Finding]) -> str:
    """Returns the agreement and its best explanation, from one question's `findings`."""
    explanations = [finding for finding in findings if finding.kind in EXPLANATIONS]
    return " ".join([findings[0].text, *(finding.statement for finding in explanations[:1])])


def _agreement(finding: Finding) -> str:
    facts = finding.facts
    if facts["kappa"] is None:
        return _("no kappa. %s") % retold(facts["reason"])
    words = {"kappa": numbers.kappa(facts["kappa"]), "n": numbers.count(facts["n"])}
    if facts["conclusive"] and facts["band"] == "no":
        return _("no agreement beyond chance, κ %(kappa)s.") % words
    if facts["conclusive"]:
        return _("%(band)s agreement, κ %(kappa)s.") % (words | {"band": band_names()[facts["band"]]})
    if facts["n"] < MIN_IMAGES or facts["ci"] is None:
        too_few = ngettext(
            "κ %(kappa)s, on only %(n)s image: too few to say how well raters agree.",
            "κ %(kappa)s, on only %(n)s images: too few to say how well raters agree.",
            facts["n"],
        )
        return too_few % words
    too_wide = _(
        "κ %(kappa)s on %(n)s images, but its 95%% interval, %(interval)s, is too wide to say how well raters agree."
    )
    return too_wide % (words | {"interval": numbers.interval(facts["ci"])})


def _outlier(finding: Finding) -> str:
    if finding.facts["mainly"]:
        said = _(
            "Low agreement on %(question)s is mainly due to %(rater)s: "
            "κ rises from %(kappa)s to %(without)s without %(rater)s."
        )
    else:
        said = _(
            "%(rater)s differs most from the others on %(question)s: "
            "κ rises from %(kappa)s to %(without)s without %(rater)s."
        )
    return said % {
        "question": _mid_sentence(finding.title),
        "rater": finding.rater,
        "kappa": numbers.kappa(finding.facts["kappa"]),
        "without": numbers.kappa(finding.facts["kappa_without"]),
    }


def _mid_sentence(label: str) -> str:
    """An ordinary name loses its capital, and an abbreviation keeps it."""
    return uncapitalised(label) if label[1:2].islower() and label[1:] == label[1:].lower() else label


def _calling(finding: Finding) -> str:
    facts = finding.facts
    if facts["yes_or_no"]:
        said = _("%(rater)s marks it %(how_often)s the others (%(rate)s of images against %(others)s).")
    else:
        said = _('%(rater)s answers "%(level)s" %(how_often)s the others (%(rate)s of images against %(others)s).')
    return said % {
        "rater": finding.rater,
        "level": clinical_term(facts["level"]),
        "how_often": _how_often(facts["ratio"]),
        "rate": numbers.share_in_words(facts["rate"] or 0),
        "others": numbers.share_in_words(facts["others"]),
    }


def _how_often(ratio: float | None) -> str:
    if ratio is None or ratio >= 1.75:
        multiples = [_("twice"), _("three times"), _("four times"), _("five times"), _("six times")]
        multiples += [_("seven times"), _("eight times"), _("nine times"), _("ten times")]
        times = dict(enumerate(multiples, start=2)).get(round(ratio or 0))
        return _("about %s as often as") % times if times else _("far more often than")
    if ratio > 1:
        return _("more often than")
    if ratio > 1 / 1.75:
        return _("less often than")
    fractions = {2: _("half"), 3: _("a third"), 4: _("a quarter"), 5: _("a fifth")}
    part = fractions.get(round(1 / ratio)) if ratio else None
    return _("about %s as often as") % part if part else _("far less often than")


def _rare(finding: Finding) -> str:
    return _(
        "%(question)s is marked in %(prevalence)s of readings, and kappa runs low when one answer is so rare. "
        "Raters agree %(raw)s of the time, and AC1 is %(ac1)s."
    ) % {
        "question": finding.title,
        "prevalence": numbers.share_in_words(finding.facts["prevalence"]),
        "raw": numbers.share_in_words(finding.facts["percent_agreement"]),
        "ac1": numbers.kappa(finding.facts["gwet_ac1"]),
    }


def _doubtful_consensus(finding: Finding) -> str:
    images = finding.facts[finding.kind]
    said = {
        "ties": ngettext("the consensus is tied on %s image.", "the consensus is tied on %s images.", images),
        "split": ngettext(
            "the consensus settles a split vote on %s image.",
            "the consensus settles a split vote on %s images.",
            images,
        ),
        "overruled": ngettext(
            "the consensus goes against the majority on %s image.",
            "the consensus goes against the majority on %s images.",
            images,
        ),
    }
    return said[finding.kind] % numbers.count(images)


def _reason(finding: Finding) -> str:
    return retold(finding.facts["reason"])


_NAMING_THE_QUESTION = ("outlier", "rare")
_WORDINGS: dict[str, Callable[[Finding], str]] = {
    "agreement": _agreement,
    "outlier": _outlier,
    "over_calling": _calling,
    "under_calling": _calling,
    "rare": _rare,
    "majority_stands_in": _reason,
    "ties": _doubtful_consensus,
    "split": _doubtful_consensus,
    "overruled": _doubtful_consensus,
    "partial_verification": _reason,
}
