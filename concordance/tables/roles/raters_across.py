"""Tables whose columns are raters, perhaps crossed with questions or rounds."""

from dataclasses import replace

from concordance.errors import InputError
from concordance.protocol.spelling import answer_key
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.headers import usual_key
from concordance.tables.mapping import Column, role_noun
from concordance.tables.questions import is_known_question
from concordance.tables.roles import clues, name_parts, odd_columns, summaries, vote_counts
from concordance.tables.roles.casting import IGNORED, Casting
from concordance.text import folded, listed, quoted

_CROSSED = {
    "column-per-rater-and-question": ("rater", "question"),
    "column-per-question-and-rater": ("question", "rater"),
    "column-per-rater-and-round": ("rater", "round"),
}
_MOST_JUDGED = 200


def cast_raters(casting: Casting) -> str:
    """No column names the raters, so the header must."""
    given = casting.inquiry.given
    casting.ignore(at for at in casting.free if casting.keys[at] in headers.ABOUT_THE_IMAGE + headers.BOOKKEEPING)
    if not casting.answering:
        raise InputError(_("No column holds answers. %s") % casting.grid.header_sentence)
    summaries.ask_if_summary(casting)
    if (
        given.layout == "vote-counts"
        or casting.having("count")
        or (not given.layout and vote_counts.counts_votes(casting))
    ):
        return vote_counts.cast_counts(casting)
    _ask_if_transposed(casting)
    parts = name_parts.parts_of(casting) or _partly_crossed(casting)
    is_told = all(casting.given.get(column, IGNORED).rater for column in parts)
    layout = given.layout or (_crossed_layout(casting, parts) if parts and not is_told else "column-per-rater")
    if layout not in _CROSSED:
        _cast_one_column_each(casting)
        return "column-per-rater"
    if not parts and not casting.having("answer"):
        raise InputError(
            _("The names of the columns do not have two parts, as Ana_ulcer has. %s") % casting.grid.header_sentence
        )
    for column in casting.answering:
        if column in parts:
            role = Column("answer", **dict(zip(_CROSSED[layout], parts[column], strict=True)))
            _cast_rater(casting, column, name_parts.beside_answers(role))
        elif column in casting.free and not _cast_if_no_rater(
            casting, column, Column("answer", rater=casting.titles[column])
        ):
            casting.ask(
                column, _("does not have the two parts of the other columns' names."), ["ignored", "truth", "field"]
            )
    return layout


def _ask_if_transposed(casting: Casting) -> None:
    inquiry, side = casting.inquiry, casting.one("image")
    if inquiry.given.layout or side is None or side in casting.given or casting.keys[side] in headers.IMAGE:
        return
    names = list(casting.grid.uses(side))[:_MOST_JUDGED]
    if clues.most(names, lambda name: clues.names_a_rater(name, inquiry)) and not clues.images_among(names, inquiry):
        cause = _("The rows are named %s, which look like raters and not images.") % listed(map(quoted, names), 3)
        del casting.roles[side]  # or a saved mapping would settle it
        casting.ask_layout(cause, ["row-per-rater", "column-per-rater"])


def _partly_crossed(casting: Casting) -> name_parts.Parts:
    """Where not every rater had every question, the questions' names still show that the columns have two parts."""
    parts = name_parts.loosely_crossed(casting.answer_titles)
    sides = name_parts.sides(parts) if parts else ()
    is_asked = any(all(clues.is_question(name, casting.inquiry) for name in side) for side in sides)
    return parts if is_asked else {}


def _crossed_layout(casting: Casting, parts: name_parts.Parts) -> str:
    firsts, seconds = name_parts.sides(parts)
    if all(map(clues.is_profession, firsts)) and all(map(str.isdigit, seconds)):  # derm_1, derm_2, gp_1, gp_2
        return "column-per-rater"
    raters_first = clues.raters_come_first(firsts, seconds, casting.inquiry)
    if raters_first is None:
        first, second = next(iter(parts.values()))
        casting.inquiry.ask_first(
            ("layout",),
            _("The columns pair %(firsts)s with %(seconds)s, and do not show which are the raters.")
            % {"firsts": listed(firsts, 4), "seconds": listed(seconds, 4)},
            [
                *(
                    (
                        layout,
                        _("%(first)s is a %(role)s, and %(second)s a %(other)s")
                        % {"first": first, "role": role_noun(axes[0]), "second": second, "other": role_noun(axes[1])},
                    )
                    for layout, axes in _CROSSED.items()
                ),
                ("column-per-rater", _("Each column is another rater")),
            ],
        )
    return "column-per-rater-and-question" if raters_first else "column-per-question-and-rater"


def _cast_rater(casting: Casting, column: int, role: Column) -> None:
    if column in casting.given or not _cast_if_no_rater(casting, column, role):
        casting.give(column, role)


def _cast_if_no_rater(casting: Casting, column: int, role: Column) -> bool:
    """The majority and the biopsy stand beside the raters in many sheets, and must not vote."""
    key = usual_key(role.rater)
    if role.role != "answer" or folded(role.rater) in casting.inquiry.rater_spellings:
        return False
    is_among_initials = len(key) == 2 and clues.most(casting.answer_titles.values(), lambda title: len(title) == 2)
    if clues.is_derived(role.rater, casting.inquiry):
        casting.ignore([column])
    elif key in headers.VERDICTS and not is_among_initials:
        has_one = any(casting.roles[at].question == role.question for at in casting.having("truth"))
        casting.give(column, IGNORED if has_one else Column("truth", question=role.question))
    elif key in headers.TRUTH + headers.DIAGNOSIS + headers.DIAGNOSIS_STAND_INS and len(casting.answering) > 1:
        truth = Column("truth", question=role.question)
        casting.ask(
            column, _("may hold the true answers, and not a rater's."), [truth, (role, _("A rater")), "ignored"]
        )
    else:
        return False
    return True


def _cast_one_column_each(casting: Casting) -> None:
    grid, inquiry = casting.grid, casting.inquiry
    _refuse_answers_as_header(casting)
    for column in casting.free:
        _cast_if_no_rater(casting, column, Column("answer", rater=casting.titles[column]))
    titles = casting.answer_titles
    question, raters = name_parts.with_one_in_common(titles)
    if not (question and is_known_question(inquiry.protocol, question)):
        question, raters = "", titles
    is_told = inquiry.given.layout or casting.one("question") is not None or not casting.free
    if not is_told and raters and clues.look_like_questions(raters.values(), inquiry):
        inquiry.ask_first(
            ("layout",),
            _("No column names the raters, and the others look like questions: %s.") % listed(raters.values()),
            [
                ("row-per-reading", _("They are one rater's answers to questions")),
                ("column-per-rater", _("They are raters")),
            ],
        )
    twins: dict[str, int] = {}
    for column, name in raters.items():
        if column not in casting.given and twins.setdefault(folded(name), column) != column:
            grid.refuse_twins([twins[folded(name)], column])
    odd, again = odd_columns.odd_columns(casting, raters), odd_columns.second_reads(raters)
    for column, name in raters.items():
        role = Column("answer", rater=name, question=question)
        if column in odd and column not in casting.given:
            image = ["image"] * (casting.one("image") is None)
            casting.ask(column, odd[column], [*image, "ignored", "truth", "field", (role, _("A rater"))])
        elif column in again and column not in casting.given:
            second = (replace(role, rater=again[column], round="2"), _("A second round of %s") % again[column])
            casting.ask(column, _("may be %s again.") % again[column], [second, (role, _("Another rater")), "ignored"])
        else:
            casting.give(column, role)


def _refuse_answers_as_header(casting: Casting) -> None:
    grid, columns = casting.grid, list(casting.answer_titles)
    if casting.one("image") is None and not casting.inquiry.given.header_rows:
        answers = {answer_key(text) for column in columns for text in grid.uses(column)}
        if all(answer_key(grid.header[column]) in answers for column in columns[1:] or columns):
            raise InputError(
                _("Row %s holds answers, not a header. Add a first row that names the columns.") % grid.header_row
            )
