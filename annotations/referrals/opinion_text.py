"""An opinion as it now stands, in words for the referrer."""

from annotations.referrals.diagnoses import meaning, names_bcc
from annotations.referrals.models import CLINIC_PROTOCOL, Opinion
from concordance.protocol.shipped import bcc


def current_outcome(opinion: Opinion) -> str:
    changes = [addendum.outcome for addendum in opinion.addenda.all() if addendum.outcome]
    return changes[-1] if changes else opinion.outcome


def signed_diagnosis(opinion: Opinion) -> str:
    return opinion.diagnosis or bcc.verdict(opinion.answers)


def current_diagnosis(opinion: Opinion) -> str:
    changes = [addendum.diagnosis for addendum in opinion.addenda.all() if addendum.diagnosis]
    return changes[-1] if changes else signed_diagnosis(opinion)


def is_rediagnosed(opinion: Opinion) -> bool:
    return meaning(current_diagnosis(opinion)) != meaning(signed_diagnosis(opinion))


def is_about_bcc(opinion: Opinion) -> bool:
    """Its author answered that it is BCC, and neither their words nor an addendum say anything else."""
    changes = [addendum.diagnosis for addendum in opinion.addenda.all() if addendum.diagnosis]
    in_words = [opinion.diagnosis, *changes[-1:]]
    return opinion.answers[CLINIC_PROTOCOL.diagnosis] == 1 and all(map(names_bcc, filter(None, in_words)))


def explanation(opinion: Opinion) -> str:
    """Blank beside any other diagnosis, where the criteria of BCC would mislead: a melanoma may ulcerate too."""
    is_in_words = opinion.diagnosis or any(addendum.diagnosis for addendum in opinion.addenda.all())
    return "" if is_in_words and not is_about_bcc(opinion) else bcc.findings(opinion.answers)
