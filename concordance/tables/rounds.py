"""The order of a rater's readings of one image, from the names that a table gives its rounds."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.protocol.spelling import plain_number
from concordance.tables.entries import Entries
from concordance.tables.grid import Grid
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import LEFT_OUT
from concordance.tables.names import natural_key
from concordance.text import folded, listed, quoted

UNREAD = -1
_ORDERED = re.compile(r"\D*[0-9]+\D*|[0-9]{4}-[0-9]{2}-[0-9]{2}.*")
_MOST_CHOICES = 10


class Rounds(NamedTuple):
    """`rank` gives each text of the grid its order, or UNREAD. `first` is the earliest's number, or None for a date."""

    rank: NDArray[np.int64]
    first: int | None


def order_rounds(grid: Grid, inquiry: Inquiry, entries: Entries) -> Rounds:
    """A blank comes first."""
    texts = [grid.texts[at] for at in np.flatnonzero(np.bincount(entries.round)).tolist()]
    chosen = {folded(text): place for text, place in inquiry.given.rounds.items()}
    names = {text: plain_number(folded(chosen.get(folded(text), text))) for text in texts}
    left_out = [text for text in texts if chosen.get(folded(text)) == LEFT_OUT]
    unordered = [text for text, name in names.items() if name and not _ORDERED.fullmatch(name)]
    for text in unordered:
        if folded(text) in chosen:
            raise InputError(f"In the mapping, the round {quoted(text)} needs a number: 1 for the first, and so on.")
        column = inquiry.column_of("round")
        place = f"{grid.cells(column).place(text)}: " if column is not None and text in grid.uses(column) else ""
        choices = [(str(number), f"Read number {number}") for number in range(1, min(len(texts), _MOST_CHOICES) + 1)]
        cause = f"{place}{quoted(text)} does not say which read came first."
        inquiry.ask(("rounds", text), cause, [*choices, (LEFT_OUT, "Leave it out")])
    orders = {text: natural_key(name)[0] for text, name in names.items() if text not in left_out}
    ranks = {order: rank for rank, order in enumerate(sorted(set(orders.values())))}
    rank = np.full(len(grid.texts), UNREAD, dtype=np.int64)
    rank[[grid.number_of(text) for text in orders]] = [ranks[order] for order in orders.values()]
    if left_out:
        grid.notes.append(f"Rounds left out by choice: {listed(left_out)}.")
    numbers = [re.fullmatch(r"\D*([0-9]{1,2})\D*", names[text] or "1") for text in orders]
    first = max(1, min((int(number[1]) for number in numbers if number), default=1)) if all(numbers) else None
    return Rounds(rank, first)
