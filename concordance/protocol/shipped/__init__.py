"""The protocols that come with the product. Each has a module here, with all that is known of its disease."""

from concordance.protocol import Question
from concordance.protocol.shipped.bcc import BCC
from concordance.protocol.shipped.entry import Shipped
from concordance.protocol.shipped.ham10000 import HAM10000
from concordance.protocol.shipped.seven_point import SEVEN_POINT

SHIPPED: dict[str, Shipped] = {shipped.name: shipped for shipped in (BCC, SEVEN_POINT, HAM10000)}
DEFAULT = BCC
# Known in a table that comes with no protocol. The others' keys, such as "melanoma", mean many things elsewhere.
RECOGNISED = (BCC,)
QUESTIONS: dict[str, Question] = {
    question.key: question for shipped in RECOGNISED for question in shipped.protocol.questions
}
DIAGNOSIS_KEYS = tuple(shipped.protocol.diagnosis for shipped in RECOGNISED if shipped.protocol.diagnosis)
DIAGNOSIS_NAMES = frozenset(name for shipped in RECOGNISED for name in shipped.diagnosis_names)
