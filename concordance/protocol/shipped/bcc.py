"""Basal cell carcinoma: its protocol of seven dermoscopic criteria, its names, Menzies' rule, and findings in words."""

from collections.abc import Mapping

from concordance.protocol import Protocol, Question
from concordance.protocol.shipped.entry import Shipped
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop, joined

Answers = Mapping[str, int | None]  # by question: 1, 0, or None for "cannot assess"

ABBREVIATION, FULL_NAME = "bcc", "basal cell carcinoma"
# Words that leave a diagnosis of BCC one of BCC. Any other word may negate it, or name a rival.
QUALIFIERS = {
    *("nodular", "superficial", "pigmented", "ulcerated", "infiltrative", "infiltrating", "micronodular", "cystic"),
    *("morphoeic", "morpheic", "morpheaform", "sclerosing", "recurrent", "early", "type", "subtype"),
    *("suspected", "probable", "likely", "possible"),
}
# Menzies' rule: a network points to a melanocytic lesion, and each of the other six criteria to BCC.
NETWORK = "PN"


def _criterion(key: str, label: str, definition: str) -> Question:
    return Question(key, criterion=True, label=label, definition=definition)


BCC_PROTOCOL = Protocol(
    name="Basal cell carcinoma",
    diagnosis="BCC",
    questions=(
        _criterion("PN", "Pigment network", "A grid of brown lines around paler holes."),
        _criterion("UL", "Ulceration", "Loss of the surface, often under red or dark crust, without recent trauma."),
        _criterion(
            "BO",
            "Blue-gray ovoid nests",
            "Well-outlined oval blue-gray areas, larger than globules, apart from any pigmented tumour body.",
        ),
        _criterion("MG", "Multiple blue-gray globules", "Round, well-outlined blue-gray spots, loosely spread."),
        _criterion(
            "ML", "Maple leaf", "Brown to gray-blue bulbous projections, like a leaf, that do not arise from a network."
        ),
        _criterion("SW", "Spoke-wheel", "Tan, blue or gray lines that radiate from a darker hub."),
        _criterion(
            "AT", "Arborizing telangiectasia", "Bright red vessels in sharp focus that branch like a tree, ever finer."
        ),
        Question("BCC", label="Basal cell carcinoma", definition="Your diagnosis: is this a basal cell carcinoma?"),
    ),
)
BCC = Shipped(
    name="bcc",
    summary=gettext_noop("Basal cell carcinoma: seven criteria and the diagnosis"),
    protocol=BCC_PROTOCOL,
    diagnosis_names=(ABBREVIATION, FULL_NAME),
)


def verdict(answers: Answers) -> str:
    """Returns the diagnosis that a reviewer's `answers` give, in words."""
    verdicts = {1: _("Basal cell carcinoma"), 0: _("Not basal cell carcinoma"), None: _("No diagnosis from the photos")}
    return verdicts[answers["BCC"]]


def findings(answers: Answers) -> str:
    """Returns the reasons for the verdict of `answers`. It says so if they go against it, and invents no other."""
    if answers["BCC"] is None:
        return _("The reviewer could not say whether this is a basal cell carcinoma.")
    if answers["BCC"] == 0:
        return _(
            "The reviewer judged it not to be a basal cell carcinoma. That alone does not exclude another skin cancer."
        )
    seen = [q.title.lower() for q in BCC_PROTOCOL.criteria if q.key != NETWORK and answers[q.key] == 1]
    if seen and answers[NETWORK] != 1:
        conclusion = _("This supports the diagnosis of basal cell carcinoma.")
    else:
        conclusion = _("The reviewer judged it a basal cell carcinoma all the same, on the case as a whole.")
    return " ".join([*_criteria_in_words(answers, seen), conclusion])


def _criteria_in_words(answers: Answers, seen: list[str]) -> list[str]:
    unclear = [q.title.lower() for q in BCC_PROTOCOL.criteria if answers[q.key] is None]
    if len(unclear) == len(BCC_PROTOCOL.criteria):
        return [_("The dermoscopic criteria could not be assessed on these photos.")]
    if seen:
        sentences = [_("In favour of basal cell carcinoma, dermoscopy shows %s.") % joined(seen)]
    else:
        sentences = [_("No dermoscopic feature of basal cell carcinoma was seen.")]
    if answers[NETWORK] == 1:
        sentences.append(_("There is a pigment network, which points to a melanocytic lesion."))
    elif answers[NETWORK] == 0 and seen:
        sentences.append(_("There is no pigment network to suggest a melanocytic lesion."))
    if unclear:
        sentences.append(_("The photos did not allow %s to be assessed.") % joined(unclear))
    return sentences
