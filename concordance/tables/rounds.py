"""The order of a rater's repeats, and of a study's rounds, from the names that a table gives them."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.protocol.spelling import plain_number
from concordance.report.language import gettext as _
from concordance.tables.entries import Entries, Texts
from concordance.tables.grid import Grid
from concordance.tables.headers import words_of
from concordance.tables.identities import NO_NAME, Names
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import LEFT_OUT
from concordance.tables.names import checked_name, natural_key, usual_spellings
from concordance.text import folded, listed, quoted, thousands

UNREAD = -1
_ORDERED = re.compile(r"\D*[0-9]+\D*|[0-9]{4}-[0-9]{2}-[0-9]{2}.*")
_MOST_CHOICES = 10
MOST_ARMS = 10
_COMES_FIRST = frozenset(
    ("unaided", "unassisted", "without", "no", "sin", "before", "pre", "baseline", "control", "alone")
)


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
            raise InputError(
                _("In the mapping, the round %s needs a number: 1 for the first, and so on.") % quoted(text)
            )
        column = inquiry.column_of("round")
        place = f"{grid.cells(column).place(text)}: " if column is not None and text in grid.uses(column) else ""
        choices = [
            (str(number), _("Read number %s") % number) for number in range(1, min(len(texts), _MOST_CHOICES) + 1)
        ]
        cause = _("%(place)s%(text)s does not say which read came first.") % {"place": place, "text": quoted(text)}
        inquiry.ask(("rounds", text), cause, [*choices, (LEFT_OUT, _("Leave it out"))])
    orders = {text: natural_key(name)[0] for text, name in names.items() if text not in left_out}
    ranks = {order: rank for rank, order in enumerate(sorted(set(orders.values())))}
    rank = np.full(len(grid.texts), UNREAD, dtype=np.int64)
    rank[[grid.number_of(text) for text in orders]] = [ranks[order] for order in orders.values()]
    if left_out:
        grid.notes.append(_("Rounds left out by choice: %s.") % listed(left_out))
    numbers = [re.fullmatch(r"\D*([0-9]{1,2})\D*", names[text] or "1") for text in orders]
    first = max(1, min((int(number[1]) for number in numbers if number), default=1)) if all(numbers) else None
    return Rounds(rank, first)


def name_arms(grid: Grid, inquiry: Inquiry, arms: Texts) -> Names:
    """The study's rounds, in order. If it is known to have several, they are those, even if the table lacks some."""
    held, first_rows, counts = np.unique(arms, return_index=True, return_counts=True)
    texts = [checked_name(grid.texts[at]) for at in held[np.argsort(first_rows)].tolist()]
    column = inquiry.column_of("arm")
    if len(texts) > 1 and "" in texts:
        where = grid.cells(column).place("") if column is not None else _("In some columns")
        raise InputError(_("%s: the round is blank. Every row with an answer needs one.") % where)
    chosen = {folded(text): name for text, name in inquiry.given.rounds.items()}
    usual = usual_spellings({grid.texts[at]: count for at, count in zip(held.tolist(), counts.tolist(), strict=True)})
    name_of = {text: plain_number(usual[text]) or "1" for text in texts if chosen.get(folded(text)) != LEFT_OUT}
    if inquiry.known_rounds:
        names = list(inquiry.known_rounds)
        name_of = {text: _known_arm(inquiry, text, chosen.get(folded(text), name)) for text, name in name_of.items()}
    else:
        places = {name: chosen.get(folded(text), name) for text, name in name_of.items()}
        names = list(places)
        if all(map(_ORDERED.fullmatch, places.values())):
            names.sort(key=lambda name: natural_key(places[name]))
        else:
            names.sort(key=lambda name: _COMES_FIRST.isdisjoint(words_of(name)))
    if len(names) > MOST_ARMS:
        raise InputError(
            _("The table names %(count)s rounds, such as %(names)s. The limit is %(most_arms)s.")
            % {"count": thousands(len(names)), "names": listed(names, 3), "most_arms": MOST_ARMS}
        )
    if left_out := [text for text in texts if text not in name_of]:
        grid.notes.append(_("Rounds left out by choice: %s.") % listed(left_out))
    place = np.full(len(grid.texts), NO_NAME, dtype=np.int32)
    place[[grid.number_of(text) for text in name_of]] = [names.index(name) for name in name_of.values()]
    return Names(tuple(names), place)


def _known_arm(inquiry: Inquiry, text: str, name: str) -> str:
    known = inquiry.known_rounds
    spellings = {
        f"{word}{number}": each for number, each in enumerate(known, start=1) for word in ("", "r", "round ", "round")
    }
    spellings |= {folded(each): each for each in known}
    if folded(name) not in spellings:
        choices = [(str(number), _("It is %s") % each) for number, each in enumerate(known, start=1)]
        cause = _("%(text)s is no round of the study, which has %(known)s.") % {
            "text": quoted(text),
            "known": listed(known),
        }
        inquiry.ask(("rounds", text), cause, [*choices, (LEFT_OUT, _("Leave it out"))])
    return spellings.get(folded(name), known[0])
