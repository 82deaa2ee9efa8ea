"""Tables with a row per rater, whose columns are images, perhaps crossed with questions."""

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.mapping import Column
from concordance.tables.roles import clues, name_parts
from concordance.tables.roles.casting import Casting
from concordance.tables.roles.strays import with_values_of_their_own
from concordance.text import listed, quoted


def cast_raters_down_the_side(casting: Casting) -> bool:
    """Whether images stand across the top, with the raters in the first column, however it is named."""
    inquiry, titles = casting.inquiry, {at: title for at, title in casting.answer_titles.items() if title}
    if casting.one("image") is not None:
        return False
    if inquiry.given.layout != "row-per-rater":
        names = [casting.tiers[at][0] if at in casting.tiers else title for at, title in titles.items()]
        images = [name for name in clues.images_among(names, inquiry) if not clues.is_rater(name, inquiry)]
        if inquiry.given.layout or len(images) < max(2, 0.6 * len(names)):
            return False
        named = casting.find(headers.IMAGE + headers.IMAGE_STAND_INS)
        if named is not None and clues.images_among(list(casting.grid.uses(named))[:20], inquiry):
            return False
        if named is not None and casting.one("rater") is None:
            cause = _("There is a column of images, but %s look like images too.") % listed(images, 3)
            casting.ask_layout(cause, ["row-per-rater", "column-per-rater"])
        if named is not None:
            return False
    if casting.one("rater") is None and casting.grid.sheet_column is None:
        filled = [column for column in casting.free if not casting.grid.is_empty(column)]
        first = next((column for column in filled if casting.keys[column] not in headers.TIMES), None)
        if first is not None and clues.images_among([casting.titles[first]], inquiry):
            first = filled[0]  # an anonymous form tells its respondents apart only by their times
        if first is None or clues.images_among([casting.titles[first]], inquiry):
            raise InputError(
                _("The images stand across the top, but no column names the raters. %s") % casting.grid.header_sentence
            )
        casting.give(first, Column("rater"))
    return True


def cast_images(casting: Casting) -> str:
    """A row per rater."""
    inquiry, titles, parts = casting.inquiry, casting.answer_titles, name_parts.parts_of(casting)
    is_chosen = inquiry.given.layout == "row-per-rater" or any(role.image for role in casting.given.values())
    if not parts:
        question, own = name_parts.with_one_in_common(titles)
        if question and clues.is_question(question, inquiry):
            parts = {column: (name, question) for column, name in own.items()}
    elif _questions_come_first(casting, *name_parts.sides(parts)):
        parts = {column: (second, first) for column, (first, second) in parts.items()}
    names = {column: parts[column][0] if column in parts else title for column, title in titles.items()}
    images = set(clues.images_among(list(names.values()), inquiry))
    if not is_chosen and sum(name in images for name in names.values()) <= len(names) / 2:
        if casting.repeats(casting.one("rater"), casting.one("question")):
            casting.ask_for_image()
        inquiry.halt_if_in_doubt()
        if clues.look_like_questions(titles.values(), inquiry) and not casting.tool:
            raise InputError(_("No column names the images. %s") % casting.grid.header_sentence)
        cause = _("No column names the images. The columns %s may each be one image.") % listed(titles.values(), 4)
        casting.ask_layout(cause, ["row-per-rater"])
    strays = {} if parts else with_values_of_their_own(casting.grid, list(names), least_cells=2)
    for column, name in names.items():
        role = Column("answer", image=name, question=parts[column][1] if column in parts else "")
        if column in casting.given or name in images:
            casting.give(column, name_parts.beside_answers(role))
        elif casting.keys[column] in headers.ABOUT_THE_RATER + headers.BOOKKEEPING or clues.is_derived(name, inquiry):
            casting.ignore([column])
        elif len(images) > len(set(names.values())) / 2 or (parts and column not in parts):
            casting.ask(column, _("is not named like the other images."), ["ignored", (role, _("Answers on an image"))])
        elif column in strays and len(casting.grid.uses(column)) > 1:
            cause = _("does not look like an image: no other column has its values, such as %s.") % quoted(
                strays[column]
            )
            casting.ask(column, cause, ["ignored", (role, _("Answers on an image"))])
        else:
            casting.give(column, name_parts.beside_answers(role))
    return "row-per-rater"


def _questions_come_first(casting: Casting, firsts: list[str], seconds: list[str]) -> bool:
    inquiry = casting.inquiry
    first, second = (len(clues.images_among(side, inquiry)) / len(side) for side in (firsts, seconds))
    if first != second:
        return second > first
    return clues.axis_of(firsts, inquiry) == "question" != clues.axis_of(seconds, inquiry)
