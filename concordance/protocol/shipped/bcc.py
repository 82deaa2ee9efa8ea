"""Basal cell carcinoma: its protocol of seven dermoscopic criteria, its names, Menzies' rule, and findings in words."""

from collections.abc import Mapping

from concordance.coding import Coded, code_diagnosis
from concordance.protocol import Protocol, Question
from concordance.protocol.shipped.entry import Shipped
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop, joined
from concordance.vocabulary import DiagnosisClass, read_term

Answers = Mapping[str, int | None]  # by question: 1, 0, or None for "cannot assess"

ABBREVIATION, FULL_NAME = "bcc", "basal cell carcinoma"
LISTED_AS = "bcc"  # its key in the vocabulary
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


def findings(answers: Answers, diagnosis: Coded) -> str:
    """Returns the criteria in `answers` as reasons for a `diagnosis` of BCC, and says so if they go against it.

    Beside any other diagnosis it only names what was seen: a melanoma may ulcerate too.
    """
    if diagnosis.family != LISTED_AS:
        shown = [question.title.lower() for question in BCC_PROTOCOL.criteria if answers[question.key] == 1]
        return _("Dermoscopy shows %s.") % joined(shown) if shown else ""
    seen = [q.title.lower() for q in BCC_PROTOCOL.criteria if q.key != NETWORK and answers[q.key] == 1]
    if seen and answers[NETWORK] != 1:
        conclusion = _("This supports the diagnosis of basal cell carcinoma.")
    else:
        conclusion = _("The diagnosis is basal cell carcinoma all the same, on the case as a whole.")
    return " ".join([*_criteria_in_words(answers, seen), conclusion])


def caution(answers: Answers, diagnosis: Coded) -> str:
    """Returns a sentence if `answers` meet Menzies' rule for BCC, and the `diagnosis` is no cancer."""
    is_met = answers[NETWORK] != 1 and any(answers[q.key] == 1 for q in BCC_PROTOCOL.criteria if q.key != NETWORK)
    if not is_met or diagnosis.names_cancer:
        return ""
    return _("The criteria that you ticked point to basal cell carcinoma, but the diagnosis is not a cancer.")


def answer_for(diagnosis: Coded) -> int | None:
    """Returns the answer to the protocol's question that a `diagnosis` gives, or None if it does not tell."""
    asked, named = read_term(FULL_NAME), read_term(diagnosis.name)
    if asked is None or named is None:
        return None
    return 1 if asked.covers(named) else 0 if asked.excludes(named) else None


def verdict(answer: int | None) -> Coded:
    """Returns the diagnosis of someone who gave only this `answer` to the protocol's question."""
    if answer is None:
        return Coded(_("No diagnosis from the photos"), diagnosis_class=DiagnosisClass.UNCERTAIN.value)
    return code_diagnosis(FULL_NAME) if answer else Coded(_("Not basal cell carcinoma"))


def caveat() -> str:
    """Returns the findings of someone who said only that it is not BCC."""
    return _("It was judged not to be a basal cell carcinoma. That alone does not exclude another skin cancer.")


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
