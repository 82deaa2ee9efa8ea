"""Columns whose cells list several things that are present, as a form's tick boxes are exported."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

from concordance.protocol.spelling import answer_key, number
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.headers import header_key
from concordance.tables.inquiry import Inquiry
from concordance.tables.items import is_structured, items_of
from concordance.tables.questions import match_question, parts_named
from concordance.tables.roles.casting import Casting
from concordance.text import quoted

_MOST_VALUES = 20_000
_CLEAR_SHARE = 0.1


def _lists_among(values: Collection[str]) -> list[str]:
    """The values made of several items that each stand in some other value too. "Melanoma, nodular" seldom is."""
    if len(values) > _MOST_VALUES:
        return []
    items = {text: set(map(answer_key, items_of(text))) for text in values if number(text) is None}
    holders = Counter(item for each in items.values() for item in each)
    return [
        text
        for text, each in items.items()
        if (text.startswith(("[", '{"choices"')) and each != {answer_key(text)})
        or (len(each) > 1 and (any if set(text) & set(";|") else all)(holders[item] > 1 for item in each))
    ]


def holds_lists(values: Collection[str]) -> bool:
    return bool(_lists_among(values))


def lists_questions(values: Collection[str], inquiry: Inquiry) -> bool:
    """Whether most of the items are binary questions of the protocol."""
    if inquiry.protocol is None or len(values) > _MOST_VALUES:
        return False
    items = {item for text in values for item in items_of(text)}
    found = [match_question(inquiry.protocol, item) for item in items]
    return sum(question is not None and question.criterion for question in found) > len(items) / 2


def cast_lists(casting: Casting) -> None:
    """All the columns of one question are judged together, since one rater may never have ticked two boxes."""
    by_question: dict[str, list[int]] = {}
    for column in casting.having("answer", "several"):
        by_question.setdefault(casting.roles[column].question, []).append(column)
    for name, columns in by_question.items():
        chosen = {casting.given[column].role for column in columns if column in casting.given}
        uses: Counter[str] = Counter()
        for column in columns:
            uses.update(casting.grid.uses(column))
        if not chosen and (record := next(filter(is_structured, uses), None)):
            column = next(column for column in columns if record in casting.grid.uses(column))
            whole = (casting.roles[column], _("The whole cell is one answer"))
            casting.ask(
                column, _("holds records such as %s, and not plain answers.") % quoted(record), ["ignored", whole]
            )
        elif "several" in chosen or (not chosen and _are_lists(casting, name, columns[0], uses)):
            for column in columns:
                casting.give(column, replace(casting.roles[column], role="several"))


def _are_lists(casting: Casting, name: str, column: int, uses: Mapping[str, int]) -> bool:
    inquiry = casting.inquiry
    if parts_named(inquiry.protocol, name):
        return True
    if inquiry.protocol is not None:
        is_declared = casting.one("question") is not None or match_question(inquiry.protocol, name)
        return not is_declared and lists_questions(uses, inquiry)
    found = _lists_among(uses)
    if not found:
        return False
    is_a_tools = any(text.startswith(("[", "{")) for text in found) or bool(casting.tool)
    is_common = sum(uses[text] for text in found) >= _CLEAR_SHARE * sum(uses.values())
    is_plain = all(set(text) & set(";|") for text in found) and header_key(name) not in headers.DIAGNOSIS
    if is_a_tools or (is_common and is_plain):
        return True
    role = casting.roles[column]
    casting.ask(
        column,
        _("has cells that seem to hold several answers, such as %s.") % quoted(found[0]),
        [
            (replace(role, role="several"), _("Each item is a question of its own, present if listed")),
            (role, _("The whole cell is one answer")),
        ],
    )
    inquiry.halt_if_in_doubt()
    return False
