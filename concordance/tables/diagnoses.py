"""A named diagnosis, as a biopsy report or HAM10000 has, read as the answer to a question. A doubt gives None."""

import re
from functools import lru_cache

from concordance.errors import InputError
from concordance.labels import CANNOT_ASSESS, UNANSWERED
from concordance.protocol import Question
from concordance.tables.answers import BINARY_WORDS, NO_ANSWER, answer_key
from concordance.tables.grid import Cells
from concordance.tables.names import listed, natural_key, quoted
from concordance.vocabulary import Diagnosis, Term, mentions_diagnosis, plain_words, read_term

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


def diagnosis_code(question: Question, text: str) -> int | None:
    """The code of a cell that names a diagnosis or says that there is no result. None if it could be misread."""
    code = _binary_code(question, text) if question.kind == "binary" else _level_code(question, text)
    return _no_result_code(text) if code is None else code


def _binary_code(question: Question, text: str) -> int | None:
    asked, own_names = _asked_term(question), _own_names(question)
    if "?" in text:
        return None
    if answer_key(text) in own_names:
        return 1
    if negation := _NEGATION.fullmatch(text.strip()):
        denied = read_term(negation["rest"])
        return 0 if answer_key(negation["rest"]) in own_names or (asked and denied and denied.covers(asked)) else None
    if asked is None:
        return None
    if _OTHER.fullmatch(plain_words(text)):
        return 0
    term = read_term(text)
    if term and asked.covers(term):
        return 1
    return 0 if term and asked.excludes(term) else None


@lru_cache(maxsize=1024)
def _own_names(question: Question) -> frozenset[str]:
    """A label such as "High-risk BCC" asks something else than the key BCC says."""
    key_misleads = mentions_diagnosis(question.title) and known_diagnosis(question.key)
    return frozenset(map(answer_key, [question.title] if key_misleads else [question.title, question.key]))


@lru_cache(maxsize=1024)
def _asked_term(question: Question) -> Term | None:
    """What a binary question asks about. Its label knows best: the key SK may stand for "Streaks"."""
    by_label, by_key = (read_term(_ASKING.sub("", name.strip())) for name in (question.title, question.key))
    if by_label or mentions_diagnosis(question.title):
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


def _no_result_code(text: str) -> int | None:
    if _NO_RESULT.fullmatch(plain_words(text)):
        return UNANSWERED
    return CANNOT_ASSESS if _INCONCLUSIVE.fullmatch(plain_words(text)) else NO_ANSWER.get(answer_key(text))


def holds_names(cells: Cells) -> bool:
    """Whether a column names diagnoses, rather than saying yes or no."""
    given = {answer_key(text) for text in cells.values} - set(NO_ANSWER)
    return any(word[0].isalpha() for word in given) and not given & set(BINARY_WORDS)


def named_diagnoses(question: Question, cells: Cells) -> dict[str, int]:
    """Each name's code: 1 for the question's own diagnosis, 0 for another. One that may be either is refused."""

    def code_of(text: str) -> int:
        code = diagnosis_code(question, text)
        if code is None:
            raise InputError(
                f"It is not clear whether {quoted(text)} is {question.key}. Write {question.key} or other."
            )
        return code

    codes = dict(zip(cells.values, cells.parse_values(code_of), strict=True))
    present, absent = (sorted((text for text in codes if codes[text] == code), key=natural_key) for code in (1, 0))
    cells.grid.notes.append(
        f"{question.key} is 1 for {listed(present) or 'none'}, and 0 for {listed(absent, 30) or 'none'}."
    )
    return codes
