"""Which question each of a table's names for one stands for."""

from collections.abc import Mapping
from dataclasses import replace

from concordance.protocol import Protocol
from concordance.protocol.spelling import NO_ANSWER, answer_key
from concordance.report.language import gettext as _
from concordance.tables.answer_cells import Answers
from concordance.tables.diagnoses import diagnosis_code, known_diagnosis
from concordance.tables.grid import Grid
from concordance.tables.headers import header_key
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import LEFT_OUT
from concordance.tables.names import checked_name
from concordance.tables.questions import (
    DEFAULT_QUESTION,
    diagnosis_key,
    in_asking_order,
    match_question,
    require_question,
)
from concordance.tables.slips import misspellings
from concordance.text import folded, listed, quoted


def by_key(grid: Grid, inquiry: Inquiry, found: Mapping[str, Answers]) -> dict[str, Answers]:
    """Names that stand for one question are joined. Without raters, one that the protocol lacks is passed over."""
    protocol, given = inquiry.protocol, inquiry.given.questions
    chosen = {header_key(name): key for name, key in given.items()}
    keys: dict[str, str] = {}
    for name, answers in found.items():
        key = given.get(name, chosen.get(header_key(name))) if name else None
        if not name:
            keys[name] = _only_question(inquiry, answers)
        elif protocol is None:
            key = checked_name(name if key is None else key)
            keys[name] = next((earlier for earlier in keys.values() if folded(earlier) == folded(key)), key)
        elif key is None:
            keys[name] = _key_in(protocol, inquiry, name, found)
        else:
            keys[name] = key and require_question(protocol, key).key
    if protocol is None and inquiry.has_raters:
        _ask_about_misspellings(inquiry, found, keys)
    said = {name: key for name, key in keys.items() if name and (name != key or header_key(name) in chosen)}
    inquiry.decide(questions={name: key for name, key in said.items() if ("questions", name) not in inquiry.doubts})
    if unread := [name for name, key in keys.items() if not key]:
        grid.notes.append(_("Not among the questions, and passed over: %s.") % listed(unread, 20))
    joined: dict[str, Answers] = {}
    for name, key in keys.items():
        if key:
            earlier = joined[key].pieces if key in joined else []
            joined[key] = replace(found[name], pieces=earlier + found[name].pieces)
    return {key: joined[key] for key in in_asking_order(joined, keep_order=inquiry.column_of("question") is None)}


def _choices(protocol: Protocol) -> list[tuple[str, str]]:
    return [(question.key, question.title) for question in protocol.questions]


def _key_in(protocol: Protocol, inquiry: Inquiry, name: str, found: Mapping[str, Answers]) -> str:
    question, diagnosis = match_question(protocol, name), diagnosis_key(protocol)
    if question is not None:
        return question.key
    is_answered = any(diagnosis == getattr(match_question(protocol, other), "key", "") for other in found)
    if diagnosis and not is_answered and header_key(name) in ("diagnosis", "dx") and _names_diseases(found[name]):
        return diagnosis
    if inquiry.has_raters or found[name].is_listed:
        piece = found[name].pieces[0]
        grid, asking = found[name].grid, inquiry.column_of("question")
        place = grid.header_place(piece.column)
        if asking is not None:
            place = grid.place(found[name].of.row[piece.entries[0]], asking)
        cause = _("%(place)s: %(name)s is no question of the protocol, which has %(keys)s.") % {
            "place": place,
            "name": quoted(name),
            "keys": listed(protocol.keys),
        }
        inquiry.ask(("questions", name), cause, [*_choices(protocol), (LEFT_OUT, _("Leave it out"))])
    return LEFT_OUT


def _names_diseases(answers: Answers) -> bool:
    return any(map(known_diagnosis, answers.joined()[1].values))


def _only_question(inquiry: Inquiry, answers: Answers) -> str:
    """The question of answers that do not name one."""
    protocol, named = inquiry.protocol, inquiry.given.question
    if protocol is None:
        return checked_name(named) or DEFAULT_QUESTION
    if named:
        return require_question(protocol, named).key
    question = protocol.questions[0] if len(protocol.questions) == 1 else match_question(protocol, DEFAULT_QUESTION)
    if question is not None:
        return question.key
    if (diagnosis := diagnosis_key(protocol)) and _names_diseases(answers):
        texts = [text for text in answers.joined()[1].values if answer_key(text) not in NO_ANSWER]
        if all(diagnosis_code(protocol.question(diagnosis), text) is not None for text in texts):
            return diagnosis
    inquiry.ask_first(("question",), _("The table does not say which question it answers."), _choices(protocol))


def _ask_about_misspellings(inquiry: Inquiry, found: Mapping[str, Answers], keys: Mapping[str, str]) -> None:
    """Only where questions are typed into cells, and a slip would make one more."""
    uses = {}
    for name, answers in found.items():
        if answers.is_listed:
            uses[name] = answers.joined()[1].uses.get("1", 0)
        elif inquiry.column_of("question") is not None:
            uses[name] = sum(len(piece.entries) for piece in answers.pieces)
    for name, twin in misspellings(uses).items():
        if name not in inquiry.given.questions and keys[name] != keys[twin]:
            choices = [(twin, _("It is %s") % twin), (name, _("It is another question")), (LEFT_OUT, _("Leave it out"))]
            inquiry.ask(
                ("questions", name),
                _("%(name)s may be %(twin)s, misspelled.") % {"name": quoted(name), "twin": quoted(twin)},
                choices,
            )
