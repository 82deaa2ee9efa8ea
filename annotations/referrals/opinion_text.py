"""An opinion as it now stands, in words for the referrer."""

from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from annotations.referrals.diagnoses import meaning, names_bcc
from annotations.referrals.models import Opinion
from concordance.protocol.bcc import BCC_PROTOCOL

# A network points to a melanocytic lesion. Each of the other six criteria points to BCC.
NETWORK = "PN"


def current_outcome(opinion: Opinion) -> str:
    changes = [addendum.outcome for addendum in opinion.addenda.all() if addendum.outcome]
    return changes[-1] if changes else opinion.outcome


def signed_diagnosis(opinion: Opinion) -> str:
    verdicts = {1: _("Basal cell carcinoma"), 0: _("Not basal cell carcinoma"), None: _("No diagnosis from the photos")}
    return opinion.diagnosis or verdicts[opinion.answers[BCC_PROTOCOL.diagnosis]]


def current_diagnosis(opinion: Opinion) -> str:
    changes = [addendum.diagnosis for addendum in opinion.addenda.all() if addendum.diagnosis]
    return changes[-1] if changes else signed_diagnosis(opinion)


def is_rediagnosed(opinion: Opinion) -> bool:
    return meaning(current_diagnosis(opinion)) != meaning(signed_diagnosis(opinion))


def is_about_bcc(opinion: Opinion) -> bool:
    """Its author answered that it is BCC, and neither their words nor an addendum say anything else."""
    changes = [addendum.diagnosis for addendum in opinion.addenda.all() if addendum.diagnosis]
    in_words = [opinion.diagnosis, *changes[-1:]]
    return opinion.answers[BCC_PROTOCOL.diagnosis] == 1 and all(map(names_bcc, filter(None, in_words)))


def explanation(opinion: Opinion) -> str:
    """Blank beside any other diagnosis, where the criteria of BCC would mislead: a melanoma may ulcerate too."""
    if is_about_bcc(opinion):
        return _findings_of_bcc(opinion)
    if opinion.diagnosis or any(addendum.diagnosis for addendum in opinion.addenda.all()):
        return ""
    if opinion.answers[BCC_PROTOCOL.diagnosis] is None:
        return _("The reviewer could not say whether this is a basal cell carcinoma.")
    return _(
        "The reviewer judged it not to be a basal cell carcinoma. That alone does not exclude another skin cancer."
    )


def _findings_of_bcc(opinion: Opinion) -> str:
    """Why, by the criteria seen. It says so when the diagnosis goes against them, and invents no other reason."""
    answers = opinion.answers
    seen = [q.title.lower() for q in BCC_PROTOCOL.criteria if q.key != NETWORK and answers[q.key] == 1]
    unclear = [q.title.lower() for q in BCC_PROTOCOL.criteria if answers[q.key] is None]
    network = answers[NETWORK]
    sentences = []
    if len(unclear) == len(BCC_PROTOCOL.criteria):
        sentences.append(_("The dermoscopic criteria could not be assessed on these photos."))
    else:
        if seen:
            sentences.append(_("In favour of basal cell carcinoma, dermoscopy shows %s.") % _listed(seen))
        else:
            sentences.append(_("No dermoscopic feature of basal cell carcinoma was seen."))
        if network == 1:
            sentences.append(_("There is a pigment network, which points to a melanocytic lesion."))
        elif network == 0 and seen:
            sentences.append(_("There is no pigment network to suggest a melanocytic lesion."))
        if unclear:
            sentences.append(_("The photos did not allow %s to be assessed.") % _listed(unclear))
    if seen and network != 1:
        sentences.append(_("This supports the diagnosis of basal cell carcinoma."))
    else:
        sentences.append(_("The reviewer judged it a basal cell carcinoma all the same, on the case as a whole."))
    return " ".join(sentences)


def _listed(names: list[str]) -> str:
    return str(get_text_list(list(names), _("and")))
