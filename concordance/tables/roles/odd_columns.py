"""In a table with a column per rater, the columns that may be something else, and would vote."""

from collections.abc import Mapping

from concordance.report.language import gettext as _
from concordance.tables.headers import words_of
from concordance.tables.roles import clues
from concordance.tables.roles.casting import Casting
from concordance.tables.roles.strays import with_values_of_their_own
from concordance.text import quoted

_FEWEST_CELLS = 4  # fewer show no pattern
_AGAIN = frozenset(("again", "bis", "reread", "repeated"))


def odd_columns(casting: Casting, raters: Mapping[int, str]) -> dict[int, str]:
    """Why some of the columns do not look like raters."""
    columns = list(raters)
    odd = _by_name(casting, raters)
    for column, example in with_values_of_their_own(casting.grid, columns).items():
        if not _holds_typed_answers(casting, column):
            odd[column] = _("does not look like a rater: no other column has its values, such as %s.") % quoted(example)
    unlike = [at for at in columns if not clues.is_rater(casting.titles[at], casting.inquiry)]
    if len(unlike) == 1 and len(columns) > 3 and _follows_majority(casting, unlike[0], columns):
        odd[unlike[0]] = _("is not named like the raters, and always agrees with their majority.")
    is_long = len(casting.grid.body) > _FEWEST_CELLS
    if len(columns) > 1 and is_long and casting.one("image") is None and casting.numbers_rows(columns[0]):
        odd[columns[0]] = _("does not look like a rater: it numbers the rows.")
    return odd


def _holds_typed_answers(casting: Casting, column: int) -> bool:
    """Two raters' measurements may well have no value in common."""
    protocol, texts = casting.inquiry.protocol, casting.grid.uses(column)
    kinds = [question.answers for question in protocol.questions] if protocol else []
    return any(not kind.are_categories and clues.most(texts, kind.accepts) for kind in kinds)


def second_reads(raters: Mapping[int, str]) -> dict[int, str]:
    """The columns named as `Ana 2` or `Ana (repeat)` is beside `Ana`, with that rater."""
    by_words = {tuple(words_of(name)): name for name in raters.values()}
    found = {}
    for column, name in raters.items():
        words = tuple(words_of(name))
        for cut in range(1, len(words)):
            is_again = all(clues.is_round(word) or word in _AGAIN for word in words[cut:])
            if is_again and words[:cut] in by_words and not clues.is_profession(by_words[words[:cut]]):
                found[column] = by_words[words[:cut]]
    return found


def _by_name(casting: Casting, raters: Mapping[int, str]) -> dict[int, str]:
    """A word that all share says nothing, as in grade_Ana and grade_Luis."""
    shared = set.intersection(*(set(words_of(name)) for name in raters.values())) if len(raters) > 1 else set()
    odd = {}
    for column, name in raters.items():
        own = " ".join(word for word in words_of(name) if word not in shared)
        if clues.suggests_truth(own) and not clues.names_a_rater(name, casting.inquiry):
            odd[column] = _("may hold the true answers, and not a rater's.")
        elif clues.suggests_no_person(own) and not clues.is_rater(name, casting.inquiry):
            odd[column] = _("is not named like a rater, and would vote.")
    return odd


def _follows_majority(casting: Casting, column: int, columns: list[int]) -> bool:
    others, own = casting.grid.body[:, [at for at in columns if at != column]], casting.grid.body[:, [column]]
    agreeing, voting = ((others == own) & (others > 0)).sum(axis=1), (others > 0).sum(axis=1)
    return bool(own.any() and (2 * agreeing >= voting)[own[:, 0] > 0].all())
