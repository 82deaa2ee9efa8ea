"""Which question a column or a name stands for, and the protocol that a table implies when none is given."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from concordance.bcc import BCC_PROTOCOL
from concordance.errors import InputError
from concordance.protocol import MAX_LEVELS, MAX_QUESTIONS, Protocol, Question
from concordance.tables import headers
from concordance.tables.answers import (
    BINARY_WORDS,
    MISSING_WORDS,
    NO_ANSWER,
    answer_key,
    is_answer,
    number,
    plain_number,
)
from concordance.tables.grid import Cells, Grid
from concordance.tables.headers import header_key
from concordance.tables.names import counted, folded, listed, natural_key, quoted

DEFAULT_QUESTION = "label"
STRAY_SHARE = 0.02
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_BCC_CRITERIA = {question.key for question in BCC_PROTOCOL.criteria}


def match_question(protocol: Protocol, name: str) -> Question | None:
    """The question with this key or, failing that, this label. Case counts only where it tells two apart."""
    if name in protocol.keys:
        return protocol.question(name)
    wanted = header_key(name)
    for found in (
        [question for question in protocol.questions if header_key(question.key) == wanted],
        [question for question in protocol.questions if question.label and header_key(question.label) == wanted],
    ):
        if len(found) == 1:
            return found[0]
    return None


def require_question(protocol: Protocol, name: str) -> Question:
    question = match_question(protocol, name)
    if question is None:
        raise InputError(f"There is no question {quoted(name)}. The questions are {listed(protocol.keys)}.")
    return question


def is_extra(grid: Grid, column: int, protocol: Protocol | None) -> bool:
    """Whether a column is one that exports add, or has no name, and so holds no answers."""
    key = grid.keys[column]
    if protocol is not None and key in map(header_key, protocol.keys):
        return False
    companion = any(key.endswith(end) and key.removesuffix(end) in grid.keys for end in headers.COMPANION_ENDINGS)
    return not key or key in headers.NEVER_ANSWERS or key == "answer" or companion or key.startswith("unnamed:")


def usual_spellings(uses: Mapping[str, int]) -> dict[str, str]:
    """Each text's commonest spelling among those that differ from it only in case or spacing."""
    best: dict[str, str] = {}
    for text in sorted(uses, key=lambda text: (-uses[text], text)):
        best.setdefault(folded(text), text)
    return {text: best[folded(text)] for text in uses}


def in_asking_order(keys: Iterable[str], *, keep_order: bool) -> list[str]:
    """The BCC questions in their own order, so that codewords are the paper's; others as given, or in natural order."""
    ordered = list(keys) if keep_order else sorted(keys, key=natural_key)
    known = [key for key in BCC_PROTOCOL.keys if key in ordered]
    if keep_order and not _BCC_CRITERIA.issubset(known):
        return ordered
    return known + [key for key in ordered if key not in known]


def infer_protocol(
    answers: Mapping[str, Sequence[Cells]], *, declared: Iterable[Question] = (), diagnosis: str | None = None
) -> Protocol:
    """A question per key of `answers`, from what its cells hold, unless it is among those `declared`."""
    if len(answers) > MAX_QUESTIONS:
        raise InputError(f"The table has {len(answers):,} questions; the limit is {MAX_QUESTIONS}.")
    given = {question.key: question for question in declared}
    is_bcc = _BCC_CRITERIA.issubset(answers)
    if diagnosis is None:
        diagnosis = _named_diagnosis(answers)
    questions = []
    for key, cells in answers.items():
        known = BCC_PROTOCOL.question(key) if key in BCC_PROTOCOL.keys else None
        question = given.get(key) or (Question(key) if known and is_bcc else _infer_question(key, cells))
        if question.kind == "binary":
            question = replace(known or question, criterion=key != diagnosis and not _is_bcc_column(key))
        questions.append(question)
    return Protocol(tuple(questions), diagnosis=diagnosis)


def _is_bcc_column(key: str) -> bool:
    return header_key(key) in ("bcc", "basal_cell_carcinoma")


def _named_diagnosis(keys: Iterable[str]) -> str | None:
    """A diagnosis is never a bit of the codeword, so one that goes by a known name needs no option."""
    return next((key for key in keys if header_key(key) in headers.DIAGNOSIS or _is_bcc_column(key)), None)


def _infer_question(key: str, groups: Sequence[Cells]) -> Question:
    spelled: Counter[str] = Counter()
    for cells in groups:
        for text, count in cells.uses.items():
            if answer_key(text) not in NO_ANSWER:
                spelled[plain_number(text)] += count
    uses: Counter[str] = Counter()
    for text, level in usual_spellings(spelled).items():
        uses[level] += spelled[text]
    if all(answer_key(level) in BINARY_WORDS for level in uses):
        return Question(key)
    if len(uses) > MAX_LEVELS:
        raise InputError(
            f"{_place(groups, next(reversed(uses)))}: {quoted(key)} has {len(uses):,} different answers; the limit "
            f"is {MAX_LEVELS}. If this column is no question, remove it."
        )
    if strays := _strays(uses):
        others = [level for level in uses if level not in strays]
        raise InputError(
            f"{_place(groups, strays[0])}: {quoted(strays[0])} is unlike the other answers to {key} "
            f'({listed(others)}). Correct it, leave it blank, or write ? for "cannot assess". If it is an answer, '
            "list it in a protocol (--protocol) or a scale (--ordinal)."
        )
    numeric = all(number(level) is not None for level in uses)
    order = sorted(uses, key=lambda level: (number(level) if numeric else 0, natural_key(level)))
    return Question(key, "nominal", tuple(order))


def _strays(uses: Counter[str]) -> list[str]:
    """Slips and private codes. Taking one for an answer would change every figure, and drop a criterion."""
    if errors := [level for level in uses if _SPREADSHEET_ERROR.fullmatch(level)]:
        return errors
    words = [level for level in uses if not re.match(r"[^\w]?\d", level) and answer_key(level) not in BINARY_WORDS]
    coded = uses.keys() - words
    rare = sum(uses[word] for word in words) <= STRAY_SHARE * uses.total()
    marks = any(map(str.isdigit, coded)) and not any(letter.isalpha() for word in words for letter in word)
    return words if coded and (rare or marks or coded == {"0", "1"}) else []


def _place(groups: Sequence[Cells], level: str) -> str:
    return next(cells.place(text) for cells in groups for text in cells.values if plain_number(text) == level)


def named_among(keys: Iterable[str], name: str) -> str:
    """The key of an inferred question that an option names."""
    return require_question(Protocol(tuple(Question(key) for key in keys)), name).key


def ordinal_question(key: str, levels: Sequence[str]) -> Question:
    return Question(key, "ordinal", tuple(str(level).strip() for level in levels))


def adjusted(protocol: Protocol, diagnosis: str | None, ordinal: Mapping[str, Sequence[str]]) -> Protocol:
    """A given protocol, with the options that were given beside it."""
    questions = {question.key: question for question in protocol.questions}
    for name, levels in ordinal.items():
        old = require_question(protocol, name)
        questions[old.key] = replace(ordinal_question(old.key, levels), label=old.label, definition=old.definition)
    key = protocol.diagnosis if diagnosis is None else require_question(protocol, diagnosis).key
    if key is not None:
        questions[key] = replace(questions[key], criterion=False)
    changed = replace(protocol, questions=tuple(questions.values()), diagnosis=key)
    return protocol if changed == protocol else changed


def widened(protocol: Protocol, answers: Mapping[str, Cells]) -> Protocol:
    """A protocol whose nominal questions also take the answers in these cells."""
    asked = {question.key: question for question in protocol.questions}
    for key, cells in answers.items():
        if asked[key].kind == "nominal":
            new = {plain_number(text): uses for text, uses in cells.uses.items() if not is_answer(asked[key], text)}
            added = sorted(set(usual_spellings(new).values()), key=natural_key)
            if len(new) == len(set(cells.values) - {""}):
                continue  # no answer in common means another coding, which is refused cell by cell
            if added:
                cells.grid.notes.append(f"Answers to {key} that the labels lack: {listed(added)}.")
            asked[key] = replace(asked[key], levels=(*asked[key].levels, *added))
    return replace(protocol, questions=tuple(asked.values()))


def describe_questions(questions: Iterable[Question], diagnosis: str | None) -> str:
    criteria, sentences = [], []
    for question in questions:
        if question.criterion:
            criteria.append(question.key)
        else:
            role = "Diagnosis:" if question.key == diagnosis else "Question:"
            levels = "" if question.kind == "binary" else f": {listed(question.levels)}"
            sentences.append(f"{role} {question.key} ({question.kind}{levels}).")
    shown = sentences[:12] + [f"And {counted(len(sentences) - 12, 'more question')}."] * (len(sentences) > 12)
    return " ".join([f"Binary criteria: {listed(criteria)}."] * bool(criteria) + shown)


def note_missing_words(grid: Grid, answers: Iterable[tuple[Question, Cells]]) -> None:
    words = {
        text
        for question, cells in answers
        for text in cells.values
        if text and folded(text) in MISSING_WORDS and folded(text) not in map(folded, question.levels)
    }
    if words:
        grid.notes.append(f"Read as unanswered: {listed(map(quoted, sorted(words)))}.")
