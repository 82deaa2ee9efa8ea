"""Tables that count images, as a paper prints them, and whose rows must not be taken for one image each."""

from concordance.protocol.spelling import answer_key
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop
from concordance.tables.roles.casting import Casting
from concordance.text import listed

_FREQUENCIES = frozenset(("n", "count", "counts", "freq", "frequency", "frecuencia", "cases", "images"))
_REMEDY = gettext_noop("A table of totals cannot be read: write a row for each image.")


def ask_if_summary(casting: Casting) -> None:
    if casting.one("image") is None:
        _ask_about_frequencies(casting)
    elif not casting.inquiry.given.layout:
        _ask_about_cross_table(casting)


def _ask_about_frequencies(casting: Casting) -> None:
    grid = casting.grid
    for column in casting.free:
        others = [at for at in casting.answering if at != column]
        counts = {answer_key(text) for text in grid.uses(column)}
        is_counted = casting.keys[column] in _FREQUENCIES and all(map(str.isdigit, counts)) and counts - {"0", "1"}
        if is_counted and others and not casting.repeats(*others):
            casting.ask(column, _("may say how many images each row stands for. %s") % _(_REMEDY), ["ignored", "image"])
            casting.inquiry.halt_if_in_doubt()


def _ask_about_cross_table(casting: Casting) -> None:
    """The same answers stand down the side and across the top, with counts between."""
    grid, titles = casting.grid, casting.answer_titles
    across = {answer_key(title) for title in titles.values()} - {"total"}
    if len(grid.body) != len(across) or len(across) < 2:
        return
    down = {answer_key(text) for text in grid.uses(casting.having("image")[0])}
    cells = {answer_key(text) for column in titles for text in grid.uses(column)}
    if down == across and all(map(str.isdigit, cells)) and cells - across - {"0", "1"}:
        cause = _("%(titles)s name both the rows and the columns, as in a cross table. %(remedy)s") % {
            "titles": listed(titles.values(), 4),
            "remedy": _(_REMEDY),
        }
        casting.ask_layout(cause, ["column-per-rater"])
