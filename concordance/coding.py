"""A doctor's words for a diagnosis, coded by the vocabulary. Words that it cannot code are kept as they are."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from concordance.vocabulary import Diagnosis, DiagnosisClass, plain_words, read_term, vocabulary, words_of

ICD_CODE = re.compile(r"([A-Z]\d[0-9A-Z])(?:\.?([0-9A-Z]{1,4}))?")

_CANCER_CODES = ("C", "D03")
# A word that points to an urgent cancer by itself, even mistyped, with that cancer's key.
_TELLING_WORDS = {
    "melanoma": "melanoma",
    **dict.fromkeys(("squamous", "espinocelular", "escamocelular"), "scc"),
    "merkel": "merkel_cell_carcinoma",
}
_AS_MISTYPED = 0.85
_HEDGE = re.compile(
    r"\b(suspected|suspicious (for|of)|suspicion of|probabl[ey]|possibl[ey]|(most )?likely|query|early|favou?r"
    r"|sospecha de|sospechos[oa] de|sugestiv[oa] de|compatible con|posible)\b|[?¿]",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\b(?:(?:sin|no hay) (?:signos|criterios|datos|evidencia) de|negativ[oa] para|no es una?|no es"
    r"|no evidence of|no signs? of|negative for|not an?|not|non|no)[ -](?P<after>.+)"
    r"|(?P<before>.+) (?:is )?(?:ruled out|excluded|descartad[oa])",
    re.IGNORECASE,
)
_CLAUSES = re.compile(r"[,;.()/]|\b(?:but|and|or|vs|versus|with|pero|con|y|o)\b", re.IGNORECASE)
_SHORT_FOR_CARCINOMA = re.compile(r"\bca\.(?= ?[^\W\d])", re.IGNORECASE)  # its dot ends no clause
_ANY_CANCER = ("cancer", "malignant", "malignancy", "maligno", "maligna", "malignidad")
_NOT_MELANOMA = re.compile(r"\bmm\b|\d\s*MM\b|(?i:\bnon[ -]?melanoma\b)")  # millimetres, and the other skin cancers
_CANCER_WORDS = re.compile(r"c[aá]ncer|carcinoma|sarcoma|l[yi]mph?oma|linfoma|(?<!pre)(?<!pre-)malign|met[aá]sta", re.I)


@dataclass(frozen=True)
class Coded:
    """A diagnosis as it stood in the list when someone gave it. `key` and `name` are blank if it is not listed.

    `words` are what a letter says. `family` is the key of the widest diagnosis that includes it. `names_cancer` and
    `urgent` also hold for uncoded words that mention such a diagnosis, and do not plainly deny it.
    """

    words: str
    key: str = ""
    name: str = ""
    code: str = ""
    diagnosis_class: str = ""
    family: str = ""
    names_cancer: bool = False
    urgent: bool = False

    def is_same_as(self, other: "Coded") -> bool:
        return (self.key or self.identity) == (other.key or other.identity)

    @property
    def identity(self) -> str:
        """Equal for two wordings of one diagnosis, and for its subtypes."""
        return self.family or " ".join(re.findall(r"\w+|[^\w\s,.]", self.words.casefold()))


def code_diagnosis(text: str, diagnosis_class: str = "") -> Coded:
    """Takes a name, synonym or code, perhaps with a subtype or a word of doubt. `diagnosis_class` is for other text."""
    words = " ".join(text.split())
    if term := read_term(words) or read_term(_HEDGE.sub(" ", words).strip()):
        # The vocabulary does not count words, so to it "SCC / SCC in situ" is only the second.
        repeats = max(Counter(plain_words(words).split()).values()) > 1
        if not (repeats and not term.diagnosis.urgent and any(each.urgent for each in mentioned_in(words))):
            return _listed(term.diagnosis, words if term.qualifiers or not read_term(words) else "")
    if code := standard_code(words):
        return _by_code(words, code, diagnosis_class)
    return _unlisted(words, diagnosis_class, mentioned_in(words))


def _by_code(words: str, code: str, diagnosis_class: str) -> Coded:
    """Several may share a code. It then means the one that includes the rest, if there is one."""
    known = vocabulary()
    sharing = [each for each in known.diagnoses.values() if each.code == code]
    for diagnosis in sharing:
        if {each.key for each in sharing} <= known.extent(diagnosis.key):
            return _listed(diagnosis, "")
    if sharing:
        classes = {each.diagnosis_class for each in sharing}
        return replace(_unlisted(words, classes.pop() if len(classes) == 1 else diagnosis_class, sharing), code=code)
    if code.startswith(_CANCER_CODES):  # its next digit gives the site, and the one after that the kind
        alike = [each for each in known.diagnoses.values() if each.code[:3] == code[:3]]
        nearer = [each for each in alike if code[5:6] and each.code[5:] == code[5:6]]
        return _unlisted(words, DiagnosisClass.MALIGNANT, nearer or alike)
    return _unlisted(words, diagnosis_class, [])


def standard_code(text: str) -> str:
    """`c4491` as `C44.91`, or "" if it is no code."""
    code = ICD_CODE.fullmatch(text.strip().upper())
    return ".".join(filter(None, code.groups())) if code else ""


def mentioned_in(text: str) -> list[Diagnosis]:
    """Those that the text names and does not plainly deny. "Melanoma cannot be excluded" names melanoma."""
    found, known = [], vocabulary()
    for clause in _clauses(text):
        left = Counter(word for typed in plain_words(clause).split() for word in words_of(typed))
        for name, diagnosis in known.names:
            if name <= left.keys():
                found.append(diagnosis)
                left -= Counter(name)  # "SCC in situ" does not name SCC as well
        for word, key in _TELLING_WORDS.items():
            if key in known.diagnoses and get_close_matches(word, left, cutoff=_AS_MISTYPED):
                found.append(known.diagnoses[key])
    return found


def _clauses(text: str) -> list[str]:
    """Less what they deny. "Non-pigmented melanoma" denies only the pigment."""
    kept = []
    for clause in map(str.strip, _CLAUSES.split(_NOT_MELANOMA.sub(" ", _SHORT_FOR_CARCINOMA.sub("ca ", text)))):
        denial = _DENIAL.search(clause)
        denied = (denial["after"] or denial["before"]) if denial else ""
        term = read_term(denied)
        is_plain = (term and not term.qualifiers) or plain_words(denied) in _ANY_CANCER
        kept.append(clause[: denial.start()] if denial and is_plain else clause)
    return kept


def _listed(diagnosis: Diagnosis, words: str) -> Coded:
    return Coded(
        words=words or diagnosis.name,
        key=diagnosis.key,
        name=diagnosis.name,
        code=diagnosis.code,
        diagnosis_class=diagnosis.diagnosis_class,
        family=vocabulary().widest(diagnosis).key,
        names_cancer=diagnosis.urgent or diagnosis.diagnosis_class == DiagnosisClass.MALIGNANT,
        urgent=diagnosis.urgent,
    )


def _unlisted(words: str, diagnosis_class: str, mentioned: Sequence[Diagnosis]) -> Coded:
    urgent = any(each.urgent for each in mentioned)
    classes = {diagnosis_class, *(each.diagnosis_class for each in mentioned)}
    in_words = any(map(_CANCER_WORDS.search, _clauses(words)))
    names_cancer = urgent or in_words or DiagnosisClass.MALIGNANT in classes
    return Coded(words, diagnosis_class=str(diagnosis_class), names_cancer=names_cancer, urgent=urgent)
