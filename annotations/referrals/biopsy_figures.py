"""Replies and opinions against the biopsies that followed. Inconclusive biopsies count nowhere."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, FilteredRelation, Q, QuerySet
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.referrals.models import Biopsy, Histology, Letter, Opinion, Referral
from concordance.intervals import Estimate, wilson
from concordance.protocol.shipped import bcc
from concordance.vocabulary import DiagnosisClass

UNCODED = "uncoded"


@dataclass(frozen=True)
class ReviewerAccuracy:
    """`ppv` is `confirmed` among the lesions that they called BCC and that have a conclusive biopsy."""

    name: str
    opinions: int
    called_bcc: int
    confirmed: int
    ppv: Estimate


@dataclass(frozen=True)
class ClassConcordance:
    """The biopsied cases whose reply had this class. `found` counts them by the class of their histology.

    `concordance` is the share found to be of the same class. An uncertain or uncoded reply has none.
    """

    diagnosis_class: str
    biopsied: int
    found: dict[str, int]
    concordance: Estimate


@dataclass(frozen=True)
class HistologyFigures:
    """`concordance` is over the classes that have one. `missed_share` is `missed` among the `cancers` found."""

    by_class: list[ClassConcordance]
    concordance: Estimate
    cancers: int
    missed: int
    missed_share: Estimate


def concordance_with_histology(referrals: QuerySet[Referral]) -> HistologyFigures:
    """Each case counts by the reply that stood when its first result was recorded."""
    biopsies = Biopsy.objects.filter(referral__in=referrals, is_current=True).exclude(result=Histology.INCONCLUSIVE)
    cells, missed = Counter[tuple[str, str]](), 0
    for said, found, is_missed, count in biopsies.values_list(
        "letter__diagnosis_class", "diagnosis_class", "missed"
    ).annotate(Count("pk")):
        cells[said or UNCODED, found] += count
        missed += count * is_missed
    classes = [each.value for each in DiagnosisClass]
    definite = [name for name in classes if name != DiagnosisClass.UNCERTAIN]
    totals = {said: sum(cells[said, found] for found in classes) for said in (*classes, UNCODED)}
    rows = [
        ClassConcordance(
            said,
            total,
            {found: cells[said, found] for found in classes},
            wilson(cells[said, said], total, _("No such reply has a biopsy result."))
            if said in definite
            else wilson(0, 0, _("Such a reply names no class that a biopsy could confirm.")),
        )
        for said, total in totals.items()
    ]
    agreeing, judged = sum(cells[name, name] for name in definite), sum(totals[name] for name in definite)
    cancers = sum(row.found[DiagnosisClass.MALIGNANT] for row in rows)
    return HistologyFigures(
        by_class=rows,
        concordance=wilson(agreeing, judged, _("No reply with a definite class has a biopsy result.")),
        cancers=cancers,
        missed=missed,
        missed_share=wilson(missed, cancers, _("No biopsy has found a cancer.")),
    )


def bcc_accuracy(referrals: QuerySet[Referral]) -> list[ReviewerAccuracy]:
    """Opinions count as they were signed, and only if blind: hindsight would flatter them."""
    opinions = Opinion.objects.filter(referral__in=referrals, blind=True)
    signed = dict(opinions.values_list("author").annotate(Count("pk")))
    diagnosed = Letter.objects.filter(revision=1, family=bcc.LISTED_AS).values("opinion")
    called = opinions.filter(Q(**{f"answers__{bcc.BCC_PROTOCOL.diagnosis}": 1}) | Q(pk__in=diagnosed)).alias(
        biopsy=FilteredRelation("referral__biopsies", condition=Q(referral__biopsies__is_current=True))
    )
    calls, biopsied, confirmed = Counter[int](), Counter[int](), Counter[int]()
    for author, result, count in called.values_list("author", "biopsy__result").annotate(Count("pk")):
        calls[author] += count
        biopsied[author] += count * (result not in (None, Histology.INCONCLUSIVE))
        confirmed[author] += count * (result == Histology.BCC)
    reason = _("No lesion that they called BCC has a biopsy result.")
    return [
        ReviewerAccuracy(
            user.display_name,
            signed[user.pk],
            calls[user.pk],
            confirmed[user.pk],
            wilson(confirmed[user.pk], biopsied[user.pk], reason),
        )
        for user in User.objects.filter(pk__in=signed).order_by("username")
    ]
