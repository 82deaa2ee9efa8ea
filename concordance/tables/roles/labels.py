"""The roles in a table of readings."""

from concordance.errors import InputError
from concordance.protocol.remarks import CONFIDENCE_ENDING
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.exported import is_export, round_column
from concordance.tables.headers import header_key
from concordance.tables.mapping import LAYOUTS, SHEET_MEANINGS, Column, worded
from concordance.tables.roles import clues, images_across, lists, questions_across, raters_across, vote_counts
from concordance.tables.roles.casting import Casting
from concordance.tables.roles.metadata import name_standard_fields
from concordance.tables.roles.tools import recognise_tool
from concordance.text import listed, quoted

_BY_ROW = ("row-per-answer", "row-per-reading")
_WITHOUT_RATERS = ("column-per-question", "column-per-class", "details")


def cast_labels(casting: Casting) -> None:
    inquiry = casting.inquiry
    if inquiry.given.layout in _WITHOUT_RATERS:
        raise InputError(_("%s is no layout of a table of readings.") % _(LAYOUTS[inquiry.given.layout]))
    recognise_tool(casting)
    name_standard_fields(casting)
    casting.cast("rater", headers.RATER)
    casting.cast("round", headers.OCCASION)
    if not casting.having("comment"):
        casting.cast("comment", headers.COMMENT)
    _cast_remarks(casting)
    casting.cast("question", headers.QUESTION)
    if not images_across.cast_raters_down_the_side(casting):
        casting.cast_image()
    casting.ignore_what_is_no_answer()
    _cast_arm(casting)
    _cast_rater_by_another_name(casting)
    _cast_sheets(casting)
    _cast_round(casting)
    casting.finish(_cast_answers(casting))


def _cast_answers(casting: Casting) -> str:
    given, grid = casting.inquiry.given, casting.grid
    has_image, has_rater = (casting.one(role) is not None for role in ("image", "rater"))
    if not casting.answering and casting.one("question") is None:
        raise InputError(_("No column holds answers. %s") % grid.header_sentence)
    if has_rater and not has_image:
        layout = images_across.cast_images(casting)
    elif has_rater or given.rater or given.layout in _BY_ROW or _is_one_raters_table(casting):
        casting.require_image()
        layout = questions_across.cast_questions(casting)
        if not has_rater and not given.rater and not all(casting.roles[at].rater for at in casting.having("answer")):
            titles = listed(casting.titles[column] for column in casting.answering)
            casting.inquiry.ask_first(
                ("rater",),
                _(
                    "No column names the raters, and %s look like answers to questions. If they are all one "
                    "rater's, name that rater; otherwise add a column called rater."
                )
                % titles,
                [],
            )
    else:
        layout = raters_across.cast_raters(casting)
    lists.cast_lists(casting)
    return layout


def _is_one_raters_table(casting: Casting) -> bool:
    if casting.one("question") is not None:
        return any(casting.keys[column] in headers.ANSWER for column in casting.answering) or not casting.answering
    if casting.inquiry.given.layout or casting.one("image") is None or vote_counts.may_count_votes(casting):
        return False
    return sum(bool(casting.question_of(column)) for column in casting.answering) >= min(2, len(casting.answering))


def _naming_columns(casting: Casting) -> list[int | None]:
    return [*map(casting.one, ("image", "rater", "question", "round", "arm")), casting.grid.sheet_column]


def _cast_rater_by_another_name(casting: Casting) -> None:
    """Where images repeat down a table without raters, some column must tell the rows apart."""
    given = casting.inquiry.given
    if casting.one("rater") is not None or casting.one("image") is None or given.rater:
        return
    naming = _naming_columns(casting)
    if not casting.repeats(*naming) or len(casting.answering) < 2:
        return
    if casting.cast("rater", headers.RATER_STAND_INS) is not None or given.layout not in ("", *_BY_ROW):
        return
    grid = casting.grid
    for column in casting.free:
        if column == grid.sheet_column or casting.keys[column] in headers.ROUND:
            continue
        others = set().union(*(grid.uses(other) for other in casting.answering if other != column))
        has_own_values = others.isdisjoint(grid.uses(column)) and len(grid.uses(column)) > 1
        if has_own_values or (len(grid.body) > 4 and not given.repeats and not casting.repeats(*naming, column)):
            casting.ask(
                column,
                _(
                    "does not look like one rater's answers: images repeat, and its values (%s) tell the rows "
                    "apart. It may name the raters."
                )
                % listed(map(quoted, grid.uses(column)), 3),
                ["rater", "round", "question", "answer", "ignored"],
            )
            casting.inquiry.halt_if_in_doubt()


def _cast_sheets(casting: Casting) -> None:
    grid, inquiry = casting.grid, casting.inquiry
    column = grid.sheet_column
    if column is None:
        return
    casting.roles.pop(column, None)
    meaning = inquiry.given.sheets_are or _sheet_meaning(casting, column)
    if not meaning:
        taken = [role for role in ("rater", "question", "round") if casting.one(role) is not None]
        inquiry.ask_first(
            ("sheets_are",),
            _("The sheets %s have the same columns and images, and their names do not show what sets them apart.")
            % listed(map(quoted, grid.uses(column)), 4),
            [(meaning, label) for meaning, label in worded(SHEET_MEANINGS) if meaning not in taken],
        )
    inquiry.decide(sheets_are=meaning)
    casting.roles[column] = Column("ignored" if meaning == "rows" else meaning)


def _sheet_meaning(casting: Casting, column: int) -> str:
    naming = [at for at in _naming_columns(casting)[:-1] if at is not None]
    sheets = list(casting.grid.uses(column))
    titles = [casting.titles[at] for at in casting.answering if at != column]
    axis = clues.axis_of(sheets, casting.inquiry)
    # Raters who shared out the images have no image in common either.
    if naming and casting.is_set_by(column, *naming) and (casting.one("rater") is not None or axis == "round"):
        return "rows"
    if casting.one("rater") is not None:
        return "question" if axis == "question" and casting.one("question") is None else ""
    if casting.one("question") is not None:
        return "rater" if axis in ("rater", "") else ""
    if axis != "round" and len(clues.images_among(titles, casting.inquiry)) <= len(titles) / 2 and titles:
        return {True: "rater", False: "question", None: ""}[clues.raters_come_first(sheets, titles, casting.inquiry)]
    return ""


def _cast_remarks(casting: Casting) -> None:
    """Without a protocol, only an export shows which columns are no questions."""
    protocol = casting.inquiry.protocol
    remarks = {
        header_key(name): key
        for key, each in (protocol.remarks if protocol else {}).items()
        for name in (each.written_title, key)
    }
    for column in casting.free + casting.having("remark"):
        key = header_key(casting.titles[column])
        if key in remarks and not casting.question_of(column):
            casting.give(column, Column("remark", question=remarks[key]))
        elif (
            not protocol
            and is_export(casting.grid)
            and key.endswith(CONFIDENCE_ENDING)
            and key.removesuffix(CONFIDENCE_ENDING) in casting.keys
        ):
            casting.ignore([column])


def _cast_arm(casting: Casting) -> None:
    """Beside a column of occasions, or for a study that has several rounds, "round" cannot mean a repeat."""
    if casting.inquiry.known_rounds:
        casting.cast("arm", headers.ARM_NAMES)
    elif (column := round_column(casting.grid)) is not None and column in casting.free:
        casting.give(column, Column("arm"))


def _cast_round(casting: Casting) -> None:
    naming = _naming_columns(casting)[:-1]
    if casting.having("round", "arm") or casting.one("image") is None:
        return
    column = casting.find(headers.ROUND + headers.ARM)
    if column is None:
        return
    if casting.repeats(*naming) and casting.inquiry.keeps_rounds and casting.keys[column] in headers.STUDY_ROUND:
        casting.give(column, Column("arm"))
        casting.grid.notes.append(
            _("%s was read as rounds of the study. If these are blind repeats, call the column occasion.")
            % quoted(casting.titles[column])
        )
    elif casting.repeats(*naming) and casting.keys[column] in headers.ROUND:
        casting.give(column, Column("round"))
        casting.grid.notes.append(
            _(
                "%s was read as repeats. If raters saw something new each time, give it the role of a round of "
                "the study (arm)."
            )
            % quoted(casting.titles[column])
        )
    elif casting.repeats(*naming) or (casting.keys[column] in headers.ROUND and _is_numbered(casting, column)):
        casting.ask(column, _("may say in which round each reading was made."), ["round", "arm", "answer", "ignored"])
        casting.inquiry.halt_if_in_doubt()


def _is_numbered(casting: Casting, column: int) -> bool:
    """Ones and noughts under "round" are rather answers about a shape."""
    values = casting.grid.uses(column)
    return all(map(clues.is_round, values)) and "0" not in values
