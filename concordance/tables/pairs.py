"""Two label sets that are to be compared, read so that the same question or answer has the same name in both."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from concordance.errors import InputError
from concordance.protocol import Protocol, Question
from concordance.protocol.spelling import BINARY_WORDS, answer_key
from concordance.report.language import gettext as _
from concordance.tables import questions
from concordance.tables.files import Source, naming
from concordance.tables.label_sets import LabelSetTable, propose_label_set
from concordance.tables.model_outputs import SIDES
from concordance.tables.preview import Proposal
from concordance.text import listed
from concordance.vocabulary import read_term

Proposals = list[Proposal[LabelSetTable]]


def read_label_set_pair(
    a: Source,
    b: Source,
    *,
    protocol: Protocol | None = None,
    diagnosis: str | None = None,
    mappings: Sequence[Any] = (None, None),
) -> tuple[LabelSetTable, LabelSetTable]:
    """Read two tables without raters. Their layouts, spellings, questions and answers may all differ.

    Args:
        a: A path, or the bytes of a CSV or XLSX file. An experiment's table gives its model A.
        b: The other. An experiment's table gives its model B.
        protocol: By default it is inferred from both.
        diagnosis: The question to keep out of the codeword.
        mappings: A mapping, or None, for each table.

    Returns:
        Both tables, with what they share spelt alike.

    Raises:
        InputError: The table cannot be read. The message names the row and column.
        Doubtful: It raises questions, which a `mapping` settles.
    """
    tables = []
    for source, proposal in zip((a, b), propose_pair(a, b, protocol=protocol, mappings=mappings), strict=True):
        with naming(source):
            tables.append(proposal.require())
    return in_common_terms(*tables, respell=protocol is None, diagnosis=diagnosis)


def propose_pair(a: Source, b: Source, *, protocol: Protocol | None, mappings: Sequence[Any]) -> Proposals:
    """Without a protocol, each table helps to read the other. The second's images are matched to the first's."""
    found: Proposals = []

    def read(at: int, **options: Any) -> Proposal[LabelSetTable]:
        known = {name: name for name in found[0].images.values() if name} if at else {}
        with naming((a, b)[at]):
            return propose_label_set((a, b)[at], mapping=mappings[at], known_images=known, side=SIDES[at], **options)

    for at in (0, 1):
        found.append(read(at, protocol=protocol))
    for at in (0, 1) if protocol is None else ():
        own, other = (_protocol_of(found[each]) for each in (at, 1 - at))
        binary = [question.key for question in other.questions if question.answers.are_yes_or_no] if other else []
        matches = filter(None, map(partial(questions.match_question, own), binary)) if own else ()
        if binary and (own is None or any(not match.answers.are_yes_or_no for match in matches)):
            found[at] = read(at, binary=binary)  # its numbers may be percentages
    if protocol is None and not _share_a_question(found):
        # Predictions of BCC beside a column called dx share a question, though not by name.
        order = (0, 1) if (second := _protocol_of(found[1])) and questions.shipped_diagnosis_key(second) else (1, 0)
        retried = {
            at: read(at, protocol=other, new_answers=True) for at in order if (other := _protocol_of(found[1 - at]))
        }
        best = min(retried, key=lambda at: (not retried[at].table, not retried[at].questions), default=None)
        if best is not None and (retried[best].table or retried[best].questions):
            found[best] = retried[best]
        elif all(proposal.table for proposal in found):
            keys = [listed(proposal.require().label_set.protocol.keys) for proposal in found]
            raise InputError(
                _("The two tables share no question. One has %(keys)s, and the other %(other)s.")
                % {"keys": keys[0], "other": keys[1]}
            )
    return found


def _protocol_of(proposal: Proposal[LabelSetTable]) -> Protocol | None:
    return proposal.table.label_set.protocol if proposal.table else None


def _share_a_question(found: Proposals) -> bool:
    first, second = map(_protocol_of, found)
    return bool(first and second and any(_counterpart(second, question) for question in first.questions))


def _counterpart(other: Protocol, question: Question) -> Question | None:
    return questions.match_question(other, question.key) or questions.match_question(other, question.written_title)


def in_common_terms(
    first: LabelSetTable, second: LabelSetTable, *, respell: bool, diagnosis: str | None
) -> tuple[LabelSetTable, LabelSetTable]:
    if respell:
        first = _spelled_as(first, second.label_set.protocol, keep_own=True)
        second = _spelled_as(second, first.label_set.protocol, keep_own=False)
    if diagnosis is None:
        return first, second
    keys = dict.fromkeys(first.label_set.protocol.keys + second.label_set.protocol.keys)
    key = questions.named_among(keys, diagnosis)
    return _with_diagnosis(first, key), _with_diagnosis(second, key)


def _with_protocol(table: LabelSetTable, protocol: Protocol) -> LabelSetTable:
    return replace(table, label_set=replace(table.label_set, protocol=protocol))


def _with_diagnosis(table: LabelSetTable, key: str) -> LabelSetTable:
    protocol = table.label_set.protocol
    return _with_protocol(table, questions.adjusted(protocol, key, {})) if key in protocol.keys else table


def _spelled_as(table: LabelSetTable, other: Protocol, *, keep_own: bool) -> LabelSetTable:
    """Take the other's spelling of keys and answers. With `keep_own`, only yes and no change, to meet its 1 and 0."""
    protocol = table.label_set.protocol
    renamed = {}
    for question in protocol.questions:
        match = _counterpart(other, question)
        renamed[question.key] = question
        if match is not None and (match.answers.are_yes_or_no or not keep_own):
            taken = {*protocol.keys, *(earlier.key for earlier in renamed.values())}
            key = question.key if keep_own or match.key in taken else match.key
            renamed[question.key] = replace(question, key=key, levels=_levels_as(question, match))
    diagnosis = protocol.diagnosis and renamed[protocol.diagnosis].key
    return _with_protocol(table, Protocol(tuple(renamed.values()), diagnosis=diagnosis))


def _levels_as(question: Question, other: Question) -> tuple[str, ...]:
    if question.answers.are_yes_or_no:
        return question.levels
    if other.answers.are_yes_or_no:
        theirs: dict[object, str] = {word: str(bit) for word, bit in BINARY_WORDS.items()}
    else:
        theirs = {read_term(level) or answer_key(level): level for level in other.levels}
    levels = tuple(theirs.get(read_term(level) or answer_key(level), level) for level in question.levels)
    return levels if len(set(levels)) == len(levels) else question.levels
