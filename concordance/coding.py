"""A doctor's words for a diagnosis, coded by the vocabulary. Words that it cannot code are kept as they are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from concordance.vocabulary import Diagnosis, DiagnosisClass, read_term, vocabulary, words_of

ICD_CODE = re.compile(r"([A-Z]\d[0-9A-Z])(?:\.?([0-9A-Z]{1,4}))?")

_HEDGE = re.compile(
    r"\b(suspected|suspicious (for|of)|suspicion of|probabl[ey]|possibl[ey]|(most )?likely|query|early|favou?r"
    r"|sospecha de|posible)\b|[?¿]",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\b(?:no evidence of|no signs? of|negative for|not an?|not|non|no)[ -](?P<after>.+)"
    r"|(?P<before>.+) (?:is )?(?:ruled out|excluded)",
    re.IGNORECASE,
)
_CLAUSES = re.compile(r"[,;.()/]|\b(?:but|and|or|vs|versus|with|y|o)\b", re.IGNORECASE)
_NOT_MELANOMA = re.compile(r"\bmm\b|\d\s*MM\b|(?i:\bnon[ -]?melanoma\b)")  # millimetres, and the other skin cancers
_CANCER_WORDS = re.compile(r"c[aá]ncer|carcinoma|sarcoma|l[yi]mph?oma|linfoma|(?<!pre)(?<!pre-)malign|met[aá]sta", re.I)


@dataclass(frozen=True)
class Coded:
    """A diagnosis as it stood in the list when someone gave it. `key`, `name` and `code` are blank if it is uncoded.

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

    @property
    def identity(self) -> str:
        """Equal for two wordings of one diagnosis, and for its subtypes."""
        return self.family or " ".join(re.findall(r"\w+|[^\w\s,.]", self.words.casefold()))


def code_diagnosis(text: str, diagnosis_class: str = "") -> Coded:
    """Takes a name, synonym or code, perhaps with a subtype or a word of doubt. `diagnosis_class` is for other text."""
    words = " ".join(text.split())
    if term := read_term(words):
        return _listed(term.diagnosis, words if term.qualifiers else "")
    if term := read_term(_HEDGE.sub(" ", words).strip()):
        return _listed(term.diagnosis, words)
    if code := ICD_CODE.fullmatch(words.upper()):
        if diagnosis := _with_code(standard_code(words)):
            return _listed(diagnosis, "")
        if code[1].startswith("C"):  # the chapter of cancers, whose codes also give a site
            alike = [each for each in vocabulary().diagnoses.values() if each.code.startswith(code[1])]
            nearer = [each for each in alike if code[2] and code[2][1:2] and each.code[5:] == code[2][1:2]]
            return _unlisted(words, DiagnosisClass.MALIGNANT, nearer or alike)
    return _unlisted(words, diagnosis_class, mentioned_in(words))


def standard_code(text: str) -> str:
    """`c4491` as `C44.91`, or "" if it is no code."""
    code = ICD_CODE.fullmatch(text.strip().upper())
    return ".".join(filter(None, code.groups())) if code else ""


def mentioned_in(text: str) -> list[Diagnosis]:
    """Those that the text names and does not plainly deny. "Melanoma cannot be excluded" names melanoma."""
    found = []
    for clause in _clauses(text):
        left = words_of(clause)
        for name, diagnosis in vocabulary().names:
            if name <= left:
                found.append(diagnosis)
                left -= name  # "SCC in situ" does not name SCC as well
    return found


def _clauses(text: str) -> list[str]:
    kept = []
    for clause in map(str.strip, _CLAUSES.split(_NOT_MELANOMA.sub(" ", text))):
        denial = _DENIAL.search(clause)
        denied = denial and (denial["after"] or denial["before"])
        is_plain = denied and (read_term(denied) or denied.lower() in ("cancer", "malignant", "malignancy"))
        kept.append(clause[: denial.start()] if denial and is_plain else clause)
    return kept


def _with_code(code: str) -> Diagnosis | None:
    """Several may share a code. It then means the one that includes the rest, if there is one."""
    known = vocabulary()
    sharing = {each.key for each in known.diagnoses.values() if each.code == code}
    return next((known.diagnoses[key] for key in sharing if sharing <= known.extent(key)), None)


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
