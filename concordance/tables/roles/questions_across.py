"""The columns of a table with a row per reading or per answer: which hold answers, and to what."""

import re

from concordance.errors import InputError
from concordance.protocol.spelling import NO_ANSWER, answer_key, is_yes_or_no, number
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.mapping import Column
from concordance.tables.questions import diagnosis_key, parts_named
from concordance.tables.roles import classes, clues, lists
from concordance.tables.roles.casting import Casting
from concordance.text import folded, listed, quoted, thousands

_DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}([ T].*)?|[0-9]{1,2}:[0-9]{2}.*")
_DIAGNOSES = headers.DIAGNOSIS + headers.DIAGNOSIS_STAND_INS
_ONE_ANSWER = (*headers.ANSWER, "choice")


def cast_questions(casting: Casting) -> str:
    _ask_if_images_are_row_numbers(casting)
    if casting.one("question") is not None:
        _cast_answer_column(casting)
        return "row-per-answer"
    grid, inquiry = casting.grid, casting.inquiry
    classes.cast_classes(casting)
    casting.ignore(at for at in casting.free if grid.is_empty(at) and not casting.question_of(at) and len(grid.body))
    for column in casting.free:
        if len(casting.answering) > 1 and not casting.question_of(column):
            _set_aside_if_no_question(casting, column)
    columns = [column for column in casting.answering if casting.roles.get(column, Column("")).role != "class"]
    for column in columns:
        is_only = len(columns) == 1 and casting.keys[column] in _ONE_ANSWER and not casting.question_of(column)
        if is_only and (inquiry.given.question or inquiry.protocol or casting.keys[column] == "answer"):
            casting.give(column, Column("answer"))
        elif inquiry.protocol is None or casting.question_of(column) or column in casting.given:
            casting.give(column, Column("answer", question=casting.question_of(column) or casting.titles[column]))
        else:
            _cast_unknown(casting, column)
    _refuse_twins(casting)
    return "row-per-reading"


def _ask_if_images_are_row_numbers(casting: Casting) -> None:
    """An `id` that counts the rows would give each reading an image of its own."""
    image, rater = casting.having("image")[0], casting.one("rater")
    if rater is None or image in casting.given or casting.keys[image] not in ("", "id") or len(casting.free) < 2:
        return
    for column in casting.free if casting.numbers_rows(image) else ():
        uses = casting.grid.uses(column)
        is_named = casting.question_of(column) or casting.keys[column] in _ONE_ANSWER or is_yes_or_no(uses)
        if not is_named and casting.repeats(column) and not casting.repeats(column, rater, casting.one("question")):
            cause = _("may name the images, since %s only numbers the rows.") % casting.grid.column_name(image)
            casting.ask(column, cause, ["image", "answer", "ignored"])
            del casting.roles[image]  # or a saved mapping would settle it
            casting.inquiry.halt_if_in_doubt()


def _cast_answer_column(casting: Casting) -> None:
    """With none, each row lists something that is present."""
    if not casting.having("answer", "several"):
        column = casting.find((*_ONE_ANSWER, "present", "result", "score", "grade"))
        if column is not None:
            casting.give(column, Column("answer"))
    for column in casting.free:
        if casting.keys[column] in headers.TRUTH and not casting.having("truth"):
            casting.give(column, Column("truth"))
        elif not casting.having("answer", "several") and not casting.grid.is_empty(column):
            casting.ask(
                column,
                _("may hold the answers: there is a question column, but no answer column."),
                ["answer", "ignored"],
            )
            casting.inquiry.halt_if_in_doubt()


def _set_aside_if_no_question(casting: Casting, column: int) -> None:
    key, image, rater = casting.keys[column], casting.one("image"), casting.one("rater")
    assert image is not None
    is_of_image = casting.is_set_by(column, image) and casting.repeats(image)
    is_of_rater = rater is not None and casting.is_set_by(column, rater) and casting.repeats(rater)
    if key in headers.BOOKKEEPING or (key in headers.ABOUT_THE_RATER and is_of_rater):
        casting.ignore([column])
    elif is_of_image and key in headers.VERDICTS and not casting.having("truth"):
        casting.give(column, Column("truth"))
    elif is_of_image and (key in headers.ABOUT_THE_IMAGE or clues.is_derived(casting.titles[column], casting.inquiry)):
        casting.ignore([column])
    elif casting.inquiry.protocol is None and (cause := _oddity(casting, column, is_of_rater=is_of_rater)):
        roles = ["ignored", *["truth"] * is_of_image, "comment", "field", "answer"]
        casting.ask(column, _("does not look like a question: %s.") % cause, roles)


def _oddity(casting: Casting, column: int, *, is_of_rater: bool) -> str:
    uses = {text: n for text, n in casting.grid.uses(column).items() if answer_key(text) not in NO_ANSWER}
    filled, examples = sum(uses.values()), listed(map(quoted, uses), 3)
    if uses and all(map(_DATE.fullmatch, uses)):
        return _("it holds dates or times, such as %s") % examples
    image, title = casting.having("image")[0], casting.titles[column]
    is_beside_answer = any(casting.keys[at] in _ONE_ANSWER for at in casting.answering)
    may_be_true = clues.suggests_truth(title) or (is_beside_answer and casting.keys[column] in _DIAGNOSES)
    if may_be_true and casting.repeats(image) and casting.is_set_by(column, image):
        return _("every rater has the same value, so it may hold the true answers")
    if clues.suggests_checking(title) and not clues.is_question(title, casting.inquiry):
        return _("by its name it is about the work of reading")
    if lists.holds_lists(uses):
        return ""
    is_measured = any((value := number(text)) is not None and value % 1 for text in uses)
    if len(uses) == filled >= 6 or len(uses) > max(8 if is_measured else 20, filled / 2) or len(uses) > 100:
        return _("it has %(count)s different values, such as %(examples)s") % {
            "count": thousands(len(uses)),
            "examples": examples,
        }
    if is_of_rater and len(uses) > 1 and min(uses.values()) >= 5 and not is_yes_or_no(uses):
        return _("each rater has one value throughout, such as %s") % examples
    return ""


def _cast_unknown(casting: Casting, column: int) -> None:
    """A column that the protocol has no question for."""
    protocol, image = casting.inquiry.protocol, casting.one("image")
    assert protocol is not None
    assert image is not None
    diagnosis = diagnosis_key(protocol)
    is_unanswered = diagnosis is not None and diagnosis not in map(casting.question_of, casting.answering)
    is_raters_own = len(casting.answering) == 1 or not casting.is_set_by(column, image)
    if parts_named(protocol, casting.titles[column]) or lists.lists_questions(
        casting.grid.uses(column), casting.inquiry
    ):
        casting.give(column, Column("several", question=casting.titles[column]))
    elif diagnosis and is_unanswered and is_raters_own and casting.keys[column] in _DIAGNOSES:
        casting.give(column, Column("answer", question=diagnosis))
        casting.grid.notes.append(
            _("%(titles)s was read as %(diagnosis)s.")
            % {"titles": quoted(casting.titles[column]), "diagnosis": diagnosis}
        )
    else:
        cause = _("is no question of the protocol, which has %s.") % listed(protocol.keys)
        casting.ask(column, cause, ["ignored", *casting.question_choices(), "several", "comment", "field"])


def _refuse_twins(casting: Casting) -> None:
    seen: dict[tuple[str, ...], int] = {}
    for column in casting.having("answer"):
        role = casting.roles[column]
        name = role.question if casting.inquiry.protocol else folded(role.question)
        first = seen.setdefault((name, role.rater, role.image, role.round), column)
        if first != column:
            casting.grid.refuse_twins([first, column])
    if not casting.answering and not casting.inquiry.doubts:
        raise InputError(_("No column holds answers. %s") % casting.grid.header_sentence)
