"""The protocol for basal cell carcinoma: seven dermoscopic criteria and the diagnosis."""

from concordance.protocol import Protocol, Question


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
