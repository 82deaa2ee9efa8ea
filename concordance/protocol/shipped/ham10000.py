"""The seven diagnoses of the HAM10000 data set, of Tschandl and others. A language model worded the definitions."""

from concordance.protocol import Protocol, Question
from concordance.protocol.shipped.entry import Shipped
from concordance.report.language import gettext_noop

DIAGNOSES = {
    "Melanoma": "a cancer of melanocytes, in situ or invasive",
    "Melanocytic nevus": "a benign mole of any kind",
    "Basal cell carcinoma": "any subtype, pigmented or not",
    "Actinic keratosis or intraepithelial carcinoma": "atypical cells within the epidermis, as in Bowen's disease",
    "Benign keratosis": "seborrheic keratosis, solar lentigo or lichen planus-like keratosis",
    "Dermatofibroma": "a firm, benign fibrous nodule, often pale at its centre",
    "Vascular lesion": "angioma, angiokeratoma, pyogenic granuloma or bleeding into the skin",
}

HAM10000 = Shipped(
    name="ham10000",
    summary=gettext_noop("Pigmented lesions: the seven diagnoses of HAM10000, with confidence"),
    protocol=Protocol(
        name="HAM10000 diagnoses",
        diagnosis="diagnosis",
        questions=(
            Question(
                "diagnosis",
                kind="nominal",
                levels=tuple(DIAGNOSES),
                label="Diagnosis",
                # The space stays when a box of one line drops the line breaks.
                definition=" \n".join(f"{name}: {meaning}." for name, meaning in DIAGNOSES.items()),
                confidence=True,
            ),
        ),
    ),
)
