"""The protocols that come with the product. Each has a module here, with all that is known of its disease."""

from concordance.protocol import Question
from concordance.protocol.shipped.bcc import BCC
from concordance.protocol.shipped.entry import Shipped

SHIPPED: dict[str, Shipped] = {shipped.name: shipped for shipped in (BCC,)}
DEFAULT = BCC

QUESTIONS: dict[str, Question] = {
    question.key: question for shipped in SHIPPED.values() for question in shipped.protocol.questions
}
DIAGNOSIS_KEYS = tuple(shipped.protocol.diagnosis for shipped in SHIPPED.values() if shipped.protocol.diagnosis)
DIAGNOSIS_NAMES = frozenset(name for shipped in SHIPPED.values() for name in shipped.diagnosis_names)
