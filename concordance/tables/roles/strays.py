"""Columns that stand among others of one question's answers, and hold something else."""

from collections import Counter

from concordance.protocol.spelling import BINARY_WORDS, NO_ANSWER, answer_key, is_yes_or_no
from concordance.tables.grid import Grid
from concordance.tables.roles import lists


def with_values_of_their_own(grid: Grid, columns: list[int], least_cells: int = 4) -> dict[int, str]:
    """Each such column, with one of its values. Sharing no value tells only in a column of `least_cells`."""
    answers = {
        at: {answer_key(text): text for text in grid.uses(at) if answer_key(text) not in NO_ANSWER} for at in columns
    }
    givers = Counter(answer for given in answers.values() for answer in given)
    says_yes_or_no = [at for at in columns if answers[at] and is_yes_or_no(answers[at])]
    have_scales = not says_yes_or_no and all(1 < len(answers[at]) <= sum(grid.uses(at).values()) / 2 for at in columns)
    strays = {}
    for column, given in answers.items() if len(columns) > 1 else ():
        own = [text for answer, text in given.items() if givers[answer] == 1 and answer not in BINARY_WORDS]
        is_filled = sum(grid.uses(column).values()) >= least_cells
        is_alone = (len(columns) > 2 or have_scales) and len(own) == len(given) and is_filled
        is_shifted = given.keys() == {"1", "2"} and "0" in givers and is_filled  # for yes and no, beside 1 and 0
        is_wider = (len(own) >= 2 or is_shifted) and len(says_yes_or_no) == len(columns) - 1 >= 2
        is_unshared = len(own) >= max(5, len(givers) - len(own) + 1)
        if own and (is_alone or is_wider or is_unshared) and not lists.holds_lists(own):
            strays[column] = min(own)
    return strays
