"""The seven-point checklist for melanoma, of Argenziano and others. A language model worded the definitions."""

from collections.abc import Mapping
from dataclasses import replace

from concordance.coding import Coded
from concordance.protocol import Protocol, Question
from concordance.protocol.shipped.entry import Shipped
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop, joined

Answers = Mapping[str, int | None]

MAJOR = ("APN", "BWV", "AVP")  # two points each; the other four have one
THRESHOLD = 3


def _criterion(key: str, label: str, definition: str) -> Question:
    return Question(key, criterion=True, label=label, definition=definition)


SEVEN_POINT_PROTOCOL = Protocol(
    name="Seven-point checklist",
    questions=(
        _criterion("APN", "Atypical pigment network", "A dark network with thick lines and holes of uneven size."),
        _criterion("BWV", "Blue-white veil", "A blue area without structure, under a whitish haze, in a raised part."),
        _criterion("AVP", "Atypical vessels", "Dotted or crooked linear vessels, unevenly spread, outside regression."),
        _criterion("IST", "Irregular streaks", "Lines or bulbous projections at only some parts of the edge."),
        _criterion("IDG", "Irregular dots or globules", "Dark round spots of unequal size, unevenly spread."),
        _criterion("IBL", "Irregular blotches", "Dark areas without structure, uneven in shape or off centre."),
        _criterion("REG", "Regression structures", "White areas like a scar, or fine blue-gray grains like pepper."),
    ),
)

SEVEN_POINT = Shipped(
    name="seven-point",
    summary=gettext_noop("Melanoma: the seven-point checklist and the diagnosis"),
    protocol=Protocol(
        name=SEVEN_POINT_PROTOCOL.name,
        diagnosis="melanoma",
        questions=(
            *(
                replace(question, group="Major criteria" if question.key in MAJOR else "Minor criteria")
                for question in SEVEN_POINT_PROTOCOL.questions
            ),
            Question("melanoma", label="Melanoma", definition="Your diagnosis: is this a melanoma?"),
        ),
    ),
)


def score(answers: Answers) -> int:
    """Returns the points of the criteria that `answers` mark present."""
    return sum(2 if key in MAJOR else 1 for key in SEVEN_POINT_PROTOCOL.keys if answers.get(key) == 1)


def findings(answers: Answers, diagnosis: Coded) -> str:
    """Returns the criteria in `answers` and their score, whatever the `diagnosis`."""
    seen, unclear = (
        [question.title.lower() for question in SEVEN_POINT_PROTOCOL.criteria if answers[question.key] == answer]
        for answer in (1, None)
    )
    if len(unclear) == len(SEVEN_POINT_PROTOCOL.criteria):
        return _("The seven-point checklist for melanoma could not be assessed on these photos.")
    sentences = [_("The seven-point checklist finds %s.") % joined(seen)] if seen else []
    if unclear:
        sentences.append(_("The photos did not allow %s to be assessed.") % joined(unclear))
    if score(answers) >= THRESHOLD:
        total = (
            _("The seven-point score is at least %d, which suggests melanoma.")
            if unclear
            else _("The seven-point score is %d, which suggests melanoma.")
        )
    elif unclear:
        total = _("The other criteria of the seven-point checklist score %d, so its result is not known.")
    else:
        total = _("The seven-point score is %d, which is below the threshold for melanoma.")
    return " ".join([*sentences, total % score(answers)])


def caution(answers: Answers, diagnosis: Coded) -> str:
    """Returns a sentence if `answers` point to melanoma and the `diagnosis` is no cancer."""
    if score(answers) < THRESHOLD or diagnosis.names_cancer:
        return ""
    return _("The seven-point score is %d, which suggests melanoma, but the diagnosis is not a cancer.") % score(
        answers
    )
