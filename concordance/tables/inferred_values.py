"""The protocol that a table implies when none is given: each question's kind and answers, from its values."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from concordance.errors import InputError
from concordance.labels import UNANSWERED
from concordance.protocol import Protocol, Question, shipped
from concordance.protocol.kinds import KINDS
from concordance.protocol.kinds.categories import MAX_LEVELS
from concordance.protocol.spelling import BINARY_WORDS, NO_ANSWER, answer_key, number, plain_number
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.diagnoses import known_diagnosis, no_result_code
from concordance.tables.headers import header_key
from concordance.tables.mapping import DECLINED, MISSING
from concordance.tables.names import natural_key, usual_spellings
from concordance.tables.slips import is_missing_code, strays
from concordance.tables.values import Values
from concordance.text import listed, quoted, thousands
from concordance.vocabulary import read_term


def is_known_binary(key: str, values: Values, keys: Collection[str]) -> bool:
    """A question of a shipped protocol, beside all its criteria or with no other answers than yes, no and a code."""
    if any(key in each.protocol.keys and each.has_its_criteria_among(keys) for each in shipped.RECOGNISED):
        return True
    others = [
        text for text in values.open if answer_key(text) not in BINARY_WORDS and answer_key(text) not in NO_ANSWER
    ]
    return _is_shipped_diagnosis(key) and all(map(is_missing_code, others)) and not values.given


def protocol_of(questions: Iterable[Question], diagnosis: str | None) -> Protocol:
    """Binary questions are criteria, except the diagnosis."""
    asked = list(questions)
    diagnosis = diagnosis or named_diagnosis(question.key for question in asked)
    for at, question in enumerate(asked):
        if question.answers.are_yes_or_no:
            known = shipped.QUESTIONS.get(question.key, question)
            asked[at] = replace(known, criterion=question.key != diagnosis and not _is_shipped_diagnosis(question.key))
    return Protocol(tuple(asked), diagnosis=diagnosis)


def named_diagnosis(keys: Iterable[str]) -> str | None:
    """A diagnosis is never a bit of the codeword, so one that goes by a known name needs no option."""
    return next((key for key in keys if header_key(key) in headers.DIAGNOSIS or _is_shipped_diagnosis(key)), None)


def _is_shipped_diagnosis(key: str) -> bool:
    return header_key(key) in map(header_key, shipped.DIAGNOSIS_NAMES)


def implied_question(values: Values) -> Question | None:
    """For a column whose values are no list of answers, such as measurements."""
    uses = _answers_used(values)
    return next((Question(values.key, name) for name, kind in KINDS.items() if kind.is_implied_by(uses)), None)


def _answers_used(values: Values) -> Counter[str]:
    spelled: Counter[str] = Counter()
    for text, count in values.uses.items():
        meaning = values.meanings.get(text, text)
        if meaning and meaning != DECLINED and (text in values.meanings or answer_key(text) not in NO_ANSWER):
            spelled[plain_number(meaning)] += count
    return spelled


def infer_question(values: Values, *, is_result: bool = False, true_answers: Collection[str] = ()) -> Question:
    """Numbers among the `true_answers` are levels too, though no rater chose them."""
    if is_result and any(map(known_diagnosis, list(values.uses)[: 2 * MAX_LEVELS])):
        for text in values.open:
            if (code := no_result_code(text)) is not None:
                values.meanings[text] = MISSING if code == UNANSWERED else DECLINED
    spelled = _answers_used(values)
    level_of = usual_spellings(spelled)
    if len(set(level_of.values())) > MAX_LEVELS:
        raise InputError(
            _(
                "%(place)s: %(key)s has %(count)s different answers; the limit is %(max_levels)s. If this "
                "column is no question, leave it out."
            )
            % {
                "place": values.cells.place(next(reversed(values.uses))),
                "key": quoted(values.key),
                "count": thousands(len(set(level_of.values()))),
                "max_levels": MAX_LEVELS,
            }
        )
    level_of = _with_synonyms_joined(level_of, spelled, keep={plain_number(values.meanings[t]) for t in values.given})
    levels = _without_strays(values, level_of, spelled)
    if all(number(level) is not None for level in levels):
        levels |= {plain_number(text) for text in true_answers if _is_whole_grade(text)}
    if all(answer_key(level) in BINARY_WORDS for level in levels):
        return Question(values.key)
    for text in values.open:
        if plain_number(text) in level_of:
            values.meanings[text] = level_of[plain_number(text)]
    is_numeric = all(number(level) is not None for level in levels)
    order = sorted(levels, key=lambda level: (number(level) if is_numeric else 0, natural_key(level)))
    return Question(values.key, "nominal", tuple(order))


def _is_whole_grade(text: str) -> bool:
    return plain_number(text).isdigit() and not is_missing_code(text)


def _with_synonyms_joined(level_of: Mapping[str, str], uses: Counter[str], keep: Collection[str]) -> dict[str, str]:
    """`naevus` is `nevus`, and `Y` is `yes`. A level that the mapping names stays itself."""
    commonest: dict[object, str] = {}
    joined = {}
    for level in sorted(set(level_of.values()), key=lambda level: (level not in keep, -uses[level], level)):
        bit = BINARY_WORDS.get(answer_key(level)) if level.isalpha() else None
        sense = read_term(level) or (level if bit is None else bit)
        joined[level] = level if level in keep and sense in commonest else commonest.setdefault(sense, level)
    return {text: joined[level] for text, level in level_of.items()}


def _without_strays(values: Values, level_of: Mapping[str, str], spelled: Counter[str]) -> set[str]:
    uses: Counter[str] = Counter()
    for text, level in level_of.items():
        uses[level] += spelled[text]
    chosen = {level_of.get(plain_number(values.meanings[text])) for text in values.given}
    odd = set(strays(uses)) - chosen
    usual = sorted(uses.keys() - odd, key=natural_key)
    for text in values.open:
        if level_of.get(plain_number(text)) in odd:
            others = f" ({listed(usual)})" if usual else ""
            values.doubted[text] = _("%(text)s is unlike the other answers to %(key)s%(others)s.") % {
                "text": quoted(text),
                "key": values.key,
                "others": others,
            }
    return set(usual)
