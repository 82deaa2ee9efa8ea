"""A named diagnosis, as a biopsy report or HAM10000 has, read as the answer to a question. A doubt gives None."""

import re
from functools import lru_cache

from concordance.labels import CANNOT_ASSESS, UNANSWERED
from concordance.protocol import Question
from concordance.protocol.spelling import NO_ANSWER, answer_key
from concordance.vocabulary import Diagnosis, Term, Vocabulary, mentions_diagnosis, plain_words, read_term, vocabulary

_TEST = "(histology|histopathology|pathology|biopsy|results?|report|histologia|biopsia|resultado)"
_NO_RESULT = re.compile(
    rf"({_TEST} )*(pending|awaited|awaiting|not (yet )?(available|done|performed|biopsied|known|reported)|unavailable"
    rf"|pendiente( de)?|no (disponible|realizad[ao]|biopsiad[ao]))( {_TEST})*|(no|sin)( {_TEST})+"
    "|tbd|tbc|to be (determined|confirmed)|unknown|missing|none|desconocid[ao]"
)
_INCONCLUSIVE = re.compile(
    rf"(({_TEST}|sample|muestra) )?(inconclusive|indeterminate|equivocal|insufficient|inadequate|non ?diagnostic"
    rf"|no concluyente|indeterminad[ao]|insuficiente)( ({_TEST}|sample|specimen|tissue|material))?"
)
_OTHER = re.compile("others?( (disease|diagnosis|diagnoses))?|otr[ao]s?( diagnosticos?)?")
_NEGATION = re.compile(r"(no evidence of|negative for|negativo para|not an?|no es|non|not|no)[ _-]+(?P<rest>.+)", re.I)
_ASKING = re.compile(r"^¿?(is (this|it|the lesion) (an? )?|is[ _]|es (una? )?|diagnosis( of|:) )?|\?$", re.I)


def known_diagnosis(text: str) -> Diagnosis | None:
    """The one diagnosis that the whole text names, with or without a subtype."""
    term = read_term(text)
    return term.diagnosis if term else None


def takes_diagnoses(question: Question) -> bool:
    if question.answers.are_yes_or_no:
        return _asked_term(question, vocabulary()) is not None
    return any(map(read_term, question.levels))


def means_other(text: str) -> bool:
    return bool(_OTHER.fullmatch(plain_words(text)))


def diagnosis_code(question: Question, text: str) -> int | None:
    """The code of a cell that names a diagnosis or says that there is no result. None if it could be misread."""
    code = _binary_code(question, text) if question.answers.are_yes_or_no else _level_code(question, text)
    return no_result_code(text) if code is None else code


def _binary_code(question: Question, text: str) -> int | None:
    asked, own_names = _asked_term(question, vocabulary()), _own_names(question, vocabulary())
    if "?" in text:
        return None
    if answer_key(text) in own_names:
        return 1
    if negation := _NEGATION.fullmatch(text.strip()):
        denied = read_term(negation["rest"])
        return 0 if answer_key(negation["rest"]) in own_names or (asked and denied and denied.covers(asked)) else None
    if asked is None:
        return None
    if means_other(text):
        return 0
    term = read_term(text)
    if term and asked.covers(term):
        return 1
    return 0 if term and asked.excludes(term) else None


@lru_cache(maxsize=1024)
def _own_names(question: Question, _in_use: Vocabulary) -> frozenset[str]:
    """A label such as "High-risk BCC" asks something else than the key BCC says."""
    key_misleads = mentions_diagnosis(question.written_title) and known_diagnosis(question.key)
    return frozenset(
        map(answer_key, [question.written_title] if key_misleads else [question.written_title, question.key])
    )


@lru_cache(maxsize=1024)
def _asked_term(question: Question, _in_use: Vocabulary) -> Term | None:
    """What a binary question asks about. Its label knows best: the key SK may stand for "Streaks"."""
    by_label, by_key = (read_term(_ASKING.sub("", name.strip())) for name in (question.written_title, question.key))
    if by_label or mentions_diagnosis(question.written_title):
        return by_label
    return by_key if len(question.key) > 4 or question.key.lower() in ("bcc", "scc") else None


def _level_code(question: Question, text: str) -> int | None:
    same_words = [code for code, level in enumerate(question.levels) if answer_key(level) == answer_key(text)]
    term = read_term(text)
    if same_words or term is None:
        return _only(same_words)
    levels = {code: level for code, name in enumerate(question.levels) if (level := read_term(name))}
    if same_term := [code for code, level in levels.items() if level == term]:
        return _only(same_term)
    code = _only([code for code, level in levels.items() if not level.excludes(term)])
    return code if code is not None and levels[code].covers(term) else None


def _only(codes: list[int]) -> int | None:
    return codes[0] if len(codes) == 1 else None


def no_result_code(text: str) -> int | None:
    if _NO_RESULT.fullmatch(plain_words(text)):
        return UNANSWERED
    return CANNOT_ASSESS if _INCONCLUSIVE.fullmatch(plain_words(text)) else NO_ANSWER.get(answer_key(text))
