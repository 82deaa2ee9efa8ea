"""The roles in a table with one answer per image and question."""

from collections.abc import Sequence

import numpy as np

from concordance.errors import InputError
from concordance.labels import UNANSWERED
from concordance.protocol import Question
from concordance.protocol.spelling import answer_key
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.diagnoses import diagnosis_code, known_diagnosis
from concordance.tables.grid import Grid
from concordance.tables.headers import header_key
from concordance.tables.mapping import ANSWER_ROLES, LAYOUTS, SHEET_MEANINGS, Column
from concordance.tables.model_outputs import ANSWER_ENDING, SIDES, Side, experiment_columns, scored_by
from concordance.tables.questions import diagnosis_key, match_question, require_question
from concordance.tables.roles import classes, clues, lists
from concordance.tables.roles.casting import IGNORED, Casting
from concordance.tables.roles.metadata import name_standard_fields
from concordance.tables.roles.tools import recognise_tool
from concordance.text import listed, quoted

_LAYOUTS = ("", "row-per-answer", "column-per-question", "column-per-class")
_ISIC_DIAGNOSIS = "diagnosis_3"  # the levels above it are too wide to name a disease, and those below are subtypes
_ANY_ANSWER = (*headers.TRUTH, *headers.ANSWER, "result", "prediction", "predicted", "pred", "choice")
_MOST_ASKED = 3


def cast_label_set(casting: Casting, side: Side | None, keep: Sequence[int]) -> None:
    grid, inquiry = casting.grid, casting.inquiry
    if inquiry.given.layout not in _LAYOUTS:
        raise InputError(_("%s is no layout of a table with one answer per image.") % _(LAYOUTS[inquiry.given.layout]))
    if not len(grid.body):
        raise InputError(_("The table has a header but no answers."))
    for column in casting.having("truth"):
        casting.roles[column] = casting.given[column] = Column("answer", question=casting.roles[column].question)
    recognise_tool(casting)
    casting.require_image()
    casting.ignore(column for column in keep if column in casting.free)
    name_standard_fields(casting)
    _refuse_raters(casting)
    _cast_sheets(casting)
    is_long = _cast_long(casting, side)
    if not is_long:
        _cast_wide(casting)
    if not casting.having(*ANSWER_ROLES) and not is_long:
        _ask_for_answers(casting)
    casting.finish(
        "row-per-answer" if is_long else "column-per-class" if casting.having("class") else "column-per-question"
    )


def _refuse_raters(casting: Casting) -> None:
    column = casting.cast("rater", headers.RATER)
    if column is not None and len(casting.grid.uses(column)) > 1 and casting.repeats(casting.one("image")):
        raise InputError(
            _(
                "%s names several raters, but this table needs one answer per image. Keep one rater's rows, or "
                "make a consensus first."
            )
            % casting.grid.header_place(column)
        )
    if column is not None:
        casting.roles[column] = IGNORED
    if votes := casting.having("count"):
        raise InputError(
            _("%s counts votes, but this table needs one answer per image.") % casting.grid.header_place(votes[0])
        )


def _cast_sheets(casting: Casting) -> None:
    grid, inquiry, image = casting.grid, casting.inquiry, casting.require_image()
    if grid.sheet_column is None:
        return
    meaning = inquiry.given.sheets_are or "rows" * casting.is_set_by(grid.sheet_column, image)
    if meaning not in ("rows", "question"):
        inquiry.ask_first(
            ("sheets_are",),
            _("The sheets %s have the same columns and images.") % listed(map(quoted, grid.uses(grid.sheet_column)), 4),
            [(each, _(SHEET_MEANINGS[each])) for each in ("first", "question", "rows")],
        )
    inquiry.decide(sheets_are=meaning)
    casting.roles[grid.sheet_column] = Column("question") if meaning == "question" else IGNORED


def _cast_long(casting: Casting, side: Side | None) -> bool:
    if of_model := experiment_columns(casting.grid, side):
        for column in casting.grid.columns:  # a mapping that was made for one model serves the other
            if casting.keys[column].startswith(tuple(f"{each}_" for each in SIDES)):
                casting.roles[column] = IGNORED
        for at, role in zip(of_model, ("question", "answer", "probability"), strict=True):
            if at is not None:
                casting.roles[at] = Column(role)
        return True
    if casting.inquiry.given.layout in _LAYOUTS[2:] or casting.cast("question", headers.QUESTION) is None:
        return False
    if casting.cast("answer", (*_ANY_ANSWER, "present")) is not None:
        casting.cast("probability", ["probability"])
    elif casting.cast("answer", ["probability", "score"]) is None:
        casting.ignore_what_is_no_answer()
        for column in casting.free:
            if not casting.grid.is_empty(column):
                cause = _("may hold the answers: there is a question column, but no answer column.")
                casting.ask(column, cause, ["answer", "ignored"])
        casting.inquiry.halt_if_in_doubt()
    return True


def _cast_wide(casting: Casting) -> None:
    grid, inquiry, protocol = casting.grid, casting.inquiry, casting.inquiry.protocol
    wanted = header_key(inquiry.given.question)
    _cast_model_answers(casting)
    for column in casting.free:
        key = casting.keys[column]
        name = key.removesuffix("_probability")
        if name not in casting.keys and not casting.is_declared(column):
            casting.retitle(column, casting.titles[column][: len(name)] or casting.titles[column])
    for column in casting.answering:
        if (wanted and casting.keys[column] == wanted) or column in casting.given or casting.question_of(column):
            _cast_answers(casting, column)
    probability = casting.find(["probability"])
    companions = {at: casting.keys[at] for at in casting.free if casting.keys[at].endswith("_probability")}
    casting.ignore_what_is_no_answer()
    if protocol is not None:
        _cast_scores(casting)
    classes.cast_classes(casting)
    if protocol is not None:
        _cast_stand_in(casting, probability)
    for column in casting.free if protocol is None else ():
        is_exported = f"{casting.keys[column]}_status" in casting.keys
        if is_exported or not (casting.keys[column] in headers.ABOUT_THE_IMAGE or grid.is_empty(column)):
            _cast_answers(casting, column)
    answers = casting.having("answer")
    for column in answers:
        own = [at for at, key in companions.items() if key == f"{casting.keys[column]}_probability"]
        if not own and probability is not None and probability != column and len(answers) == 1:
            own = [probability]
        for at in own:
            casting.roles[at] = Column("probability", question=casting.roles[column].question)
    _keep_wanted(casting)
    _refuse_twins(casting)


def _cast_answers(casting: Casting, column: int) -> None:
    """A column that is called `answer`, or is chosen with no question, answers the one that is not named."""
    if column in casting.roles and (casting.roles[column].question or casting.roles[column].role != "answer"):
        return
    name = casting.question_of(column) or casting.titles[column]
    if not casting.question_of(column) and (casting.keys[column] == "answer" or casting.inquiry.protocol):
        name = _target(casting) or ""
    casting.give(column, Column("answer", question=name))


def _cast_model_answers(casting: Casting) -> None:
    """A model's own answers, in `Q_answer`, are taken before its probabilities."""
    grid = casting.grid
    for column in casting.answering:
        scores = scored_by(grid, column)
        if scores and not casting.question_of(column):
            name = casting.titles[column][: -len(ANSWER_ENDING)]
            question = casting.inquiry.protocol and match_question(casting.inquiry.protocol, name)
            casting.give(column, Column("answer", question=question.key if question else name))
            for at in scores:
                is_own = casting.keys[at] == header_key(name)
                casting.give(at, Column("probability", question=casting.roles[column].question) if is_own else IGNORED)
    if casting.having("probability"):
        grid.notes.append(_("The model's own answers were read, and not its probabilities."))


def _answered(casting: Casting) -> set[str]:
    protocol = casting.inquiry.protocol
    assert protocol is not None
    found = (match_question(protocol, casting.roles[at].question) for at in casting.having(*ANSWER_ROLES))
    return {question.key for question in found if question}


def _cast_scores(casting: Casting) -> None:
    """`prob_BCC` and `BCC (%)` answer BCC. So may a list of what is present."""
    protocol = casting.inquiry.protocol
    assert protocol is not None
    for column in casting.free:
        question = match_question(protocol, classes.class_name(casting.titles[column]))
        is_votes = bool({"n", "vote", "votes", "count"}.intersection(headers.words_of(casting.titles[column])))
        if question and question.answers.are_yes_or_no and question.key not in _answered(casting) and not is_votes:
            casting.give(column, Column("answer", question=question.key))
        elif casting.grid.uses(column) and lists.lists_questions(casting.grid.uses(column), casting.inquiry):
            casting.give(column, Column("several", question=casting.titles[column]))


def _target(casting: Casting) -> str | None:
    """The question that a column with a general name answers."""
    protocol, named = casting.inquiry.protocol, casting.inquiry.given.question
    if protocol is None:
        return named or None
    if named:
        return require_question(protocol, named).key
    return protocol.keys[0] if len(protocol.keys) == 1 else diagnosis_key(protocol)


def _cast_stand_in(casting: Casting, probability: int | None) -> None:
    """A reference seldom knows the protocol's key: its column is called diagnosis, dx or truth."""
    grid, protocol, target = casting.grid, casting.inquiry.protocol, _target(casting)
    if protocol is None or target is None:
        return
    if target in _answered(casting):
        _ask_if_contradicted(casting, protocol.question(target))
        return
    usual: tuple[str, ...] = _ANY_ANSWER
    if target == diagnosis_key(protocol) or not protocol.question(target).label:
        usual += (*headers.DIAGNOSIS, *headers.DIAGNOSIS_STAND_INS, _ISIC_DIAGNOSIS)
    found = [at for at in casting.free if casting.keys[at] in usual and not grid.is_empty(at)]
    if found and target == diagnosis_key(protocol):  # a clinical diagnosis must not hide the biopsy beside it
        found += [at for at in casting.free if at not in found and _names_true_diagnoses(casting, at)]
    found = found or [at for at in casting.free if casting.keys[at] in usual][:1]
    if not found and probability is not None and protocol.question(target).answers.are_yes_or_no:
        del casting.roles[probability]
        found = [probability]
    role = Column("answer", question=target)
    choices: list[Column | str | tuple[Column, str]] = [
        (role, _("Answers to %s") % protocol.question(target).title),
        "ignored",
    ]
    if any((grid.body[:, column] != grid.body[:, found[0]]).any() for column in found):
        for column in found:
            others = listed(grid.names[at] for at in found if at != column)
            casting.ask(
                column,
                _("may hold the answers to %(target)s, but so may %(others)s.") % {"target": target, "others": others},
                choices,
            )
    elif found and casting.keys[found[0]] == "biopsy" and {"yes", "no"} & set(map(answer_key, grid.uses(found[0]))):
        casting.ask(found[0], _("may say whether a biopsy was done, and not whether it showed %s.") % target, choices)
    elif found:
        casting.give(found[0], role)
        grid.notes.append(
            _("%(titles)s was read as %(target)s.") % {"titles": quoted(casting.titles[found[0]]), "target": target}
        )


def _ask_if_contradicted(casting: Casting, question: Question) -> None:
    """A column called BCC may be a clinician's opinion, where the biopsy beside it says otherwise."""
    named = [at for at in casting.having("answer") if casting.roles[at].question == question.key]
    if not named or named[0] in casting.given:
        return
    choices: list[Column | str | tuple[Column, str]] = [
        (Column("answer", question=question.key), _("Answers to %s") % question.title),
        "ignored",
    ]
    for rival in casting.free:
        if _names_true_diagnoses(casting, rival) and _contradict(casting.grid, question, named[0], rival):
            for column, other in (named[0], rival), (rival, named[0]):
                cause = _("may hold the answers to %(key)s, but %(names)s says otherwise.") % {
                    "key": question.key,
                    "names": casting.grid.names[other],
                }
                casting.ask(column, cause, choices)


def _contradict(grid: Grid, question: Question, *columns: int) -> bool:
    def code(text: str) -> int:
        try:
            return question.answers.parse(text)
        except InputError:
            found = diagnosis_code(question, text)
            return UNANSWERED if found is None else found

    first, second = (grid.cells(column).parse(code, np.int16) for column in columns)
    return bool(((first != second) & (first >= 0) & (second >= 0)).any())


def _names_true_diagnoses(casting: Casting, column: int) -> bool:
    return clues.suggests_truth(casting.titles[column]) and any(map(known_diagnosis, casting.grid.uses(column)))


def _keep_wanted(casting: Casting) -> None:
    """Without a protocol, the one column of a table may go by a general name."""
    named, answers = casting.inquiry.given.question, casting.having("answer")
    if named and casting.inquiry.protocol is None and len(answers) == 1 and casting.keys[answers[0]] in _ANY_ANSWER:
        casting.roles[answers[0]] = Column("answer", question=named)


def _refuse_twins(casting: Casting) -> None:
    seen: dict[str, int] = {}
    for column in casting.having("answer"):
        name = casting.roles[column].question
        first = seen.setdefault(name if casting.inquiry.protocol else header_key(name), column)
        casting.grid.refuse_twins(sorted({first, column}))


def _ask_for_answers(casting: Casting) -> None:
    grid, inquiry = casting.grid, casting.inquiry
    inquiry.halt_if_in_doubt()
    free = [at for at in casting.free if casting.keys[at] not in headers.ABOUT_THE_IMAGE and not grid.is_empty(at)]
    wanted = inquiry.given.question or listed(inquiry.protocol.keys if inquiry.protocol else ())
    for column in free if inquiry.protocol and len(free) <= _MOST_ASKED else ():
        cause = _("may hold the answers, since no column is named after %s.") % wanted
        casting.ask(column, cause, [*casting.question_choices(), "ignored"])
    inquiry.halt_if_in_doubt()
    lacks = _("The table has no answers to %s.") % wanted if wanted else _("The table has no answers.")
    raise InputError(f"{lacks} {grid.header_sentence}")
