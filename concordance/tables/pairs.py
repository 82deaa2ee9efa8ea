"""Two label sets that are to be compared, read so that the same question or answer has the same name in both."""

from dataclasses import replace

from concordance.errors import InputError
from concordance.protocol import Protocol, Question
from concordance.tables import questions
from concordance.tables.answers import BINARY_WORDS, answer_key
from concordance.tables.files import Source, naming
from concordance.tables.label_sets import LabelSetTable, read_label_set
from concordance.tables.model_outputs import Side


def read_label_set_pair(
    a: Source, b: Source, *, protocol: Protocol | None = None, diagnosis: str | None = None
) -> tuple[LabelSetTable, LabelSetTable]:
    """Read two tables without raters. Their layouts, spellings, questions and answers may all differ.

    An experiment's table gives its model A as `a`, and its model B as `b`.
    """
    first, second = _read(a, "a", protocol), _read(b, "b", protocol)
    if protocol is None:
        first = _spelled_as(first, second.label_set.protocol, keep_own=True)
        second = _spelled_as(second, first.label_set.protocol, keep_own=False)
        if set(first.label_set.protocol.keys).isdisjoint(second.label_set.protocol.keys):
            first, second = _through_stand_in(a, b, first, second)
    if diagnosis is None:
        return first, second
    key = questions.named_among(
        dict.fromkeys(first.label_set.protocol.keys + second.label_set.protocol.keys), diagnosis
    )
    return _with_diagnosis(first, key), _with_diagnosis(second, key)


def _read(source: Source, side: Side, protocol: Protocol | None, *, new_answers: bool = False) -> LabelSetTable:
    with naming(source):
        return read_label_set(source, protocol=protocol, new_answers=new_answers, side=side)


def _through_stand_in(
    a: Source, b: Source, first: LabelSetTable, second: LabelSetTable
) -> tuple[LabelSetTable, LabelSetTable]:
    """Predictions of BCC beside a column called dx share a question, though not by name."""
    try:
        if "BCC" in second.label_set.protocol.keys:
            return _read(a, "a", second.label_set.protocol, new_answers=True), second
        return first, _read(b, "b", first.label_set.protocol, new_answers=True)
    except InputError as error:
        raise InputError(f"The two tables share no question. {error}") from None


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
        match = questions.match_question(other, question.key) or questions.match_question(other, question.title)
        renamed[question.key] = question
        if match is not None and (match.kind == "binary" or not keep_own):
            taken = {*protocol.keys, *(earlier.key for earlier in renamed.values())}
            key = question.key if keep_own or match.key in taken else match.key
            renamed[question.key] = replace(question, key=key, levels=_levels_as(question, match))
    diagnosis = protocol.diagnosis and renamed[protocol.diagnosis].key
    return _with_protocol(table, Protocol(tuple(renamed.values()), diagnosis=diagnosis))


def _levels_as(question: Question, other: Question) -> tuple[str, ...]:
    if question.kind == "binary":
        return question.levels
    if other.kind == "binary":
        theirs = {word: str(bit) for word, bit in BINARY_WORDS.items()}
    else:
        theirs = {answer_key(level): level for level in other.levels}
    levels = tuple(theirs.get(answer_key(level), level) for level in question.levels)
    return levels if len(set(levels)) == len(levels) else question.levels
