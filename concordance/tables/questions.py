"""Finding a question by its name, and the options that change a protocol."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from concordance.errors import InputError
from concordance.protocol import Protocol, Question
from concordance.protocol.shipped import DIAGNOSIS_KEYS, RECOGNISED
from concordance.report.language import gettext as _
from concordance.report.language import in_every_language
from concordance.tables.headers import header_key
from concordance.tables.names import natural_key
from concordance.text import counted, listed, quoted, uncapitalised

DEFAULT_QUESTION = "label"


def match_question(protocol: Protocol, name: str) -> Question | None:
    """The question with this key or, failing that, this label. Case counts only where it tells two apart."""
    if name in protocol.keys:
        return protocol.question(name)
    wanted = header_key(name)
    for found in (
        [question for question in protocol.questions if header_key(question.key) == wanted],
        [question for question in protocol.questions if question.label and header_key(question.label) == wanted],
        [question for question in protocol.questions if question.label and wanted in _as_headers(question.label)],
    ):
        if len(found) == 1:
            return found[0]
    return None


@lru_cache(maxsize=1024)
def _as_headers(label: str) -> frozenset[str]:
    return frozenset(map(header_key, in_every_language(label)))


def parts_named(protocol: Protocol | None, name: str) -> list[Question]:
    """The parts of the question that takes several answers and has this key or label."""
    for parts in protocol.parts.values() if protocol else ():
        if (stem := parts[0].part_of) and header_key(name) in (header_key(stem.key), header_key(stem.title)):
            return parts
    return []


def is_known_question(protocol: Protocol | None, name: str) -> bool:
    """Whether the protocol has it or, where none is given, a shipped one does."""
    protocols = [protocol] if protocol else [each.protocol for each in RECOGNISED]
    return any(match_question(each, name) for each in protocols)


def require_question(protocol: Protocol, name: str) -> Question:
    question = match_question(protocol, name)
    if question is None:
        raise InputError(
            _("There is no question %(name)s. The questions are %(keys)s.")
            % {"name": quoted(name), "keys": listed(protocol.keys)}
        )
    return question


def diagnosis_key(protocol: Protocol) -> str | None:
    return protocol.diagnosis or shipped_diagnosis_key(protocol)


def shipped_diagnosis_key(protocol: Protocol) -> str | None:
    return next((key for key in DIAGNOSIS_KEYS if key in protocol.keys), None)


def in_asking_order(keys: Iterable[str], *, keep_order: bool) -> list[str]:
    """A shipped protocol's in its order, so that codewords are its paper's; others as given, or in natural order."""
    ordered = list(keys) if keep_order else sorted(keys, key=natural_key)
    leading = [each.protocol for each in RECOGNISED if not keep_order or each.has_its_criteria_among(ordered)]
    known = [key for protocol in leading for key in protocol.keys if key in ordered]
    return list(dict.fromkeys(known + ordered))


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


def describe_questions(questions: Iterable[Question], diagnosis: str | None) -> str:
    criteria, sentences = [], []
    for question in questions:
        if question.criterion:
            criteria.append(question.key)
        else:
            role = _("Diagnosis") if question.key == diagnosis else _("Question")
            kind = uncapitalised(_(question.answers.title))
            levels = "" if question.answers.fixed_levels is not None else f": {listed(question.levels)}"
            sentences.append(f"{role}: {question.key} ({kind}{levels}).")
    shown = sentences[:12] + [_("And %s.") % counted(len(sentences) - 12, "more question")] * (len(sentences) > 12)
    return " ".join([_("Binary criteria: %s.") % listed(criteria)] * bool(criteria) + shown)
