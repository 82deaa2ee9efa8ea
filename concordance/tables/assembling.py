"""From entries and their answers to readings, sorted by image, rater and occasion."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.labels import UNANSWERED, Codes, Indices, Labels
from concordance.protocol import Protocol
from concordance.report.language import gettext
from concordance.tables import limits
from concordance.tables.entries import Entries
from concordance.tables.grid import Grid, Positions
from concordance.tables.identities import Names
from concordance.tables.inquiry import Inquiry


@dataclass(frozen=True, eq=False)
class Owners:
    """Whose each entry is. `pair` numbers its image and rater together, and `round` is its rank."""

    images: Names
    raters: Names
    image: Indices
    rater: Indices
    round: NDArray[np.int64]

    @property
    def pair(self) -> NDArray[np.int64]:
        return self.image.astype(np.int64) * len(self.raters.names) + self.rater


def assemble(
    grid: Grid,
    inquiry: Inquiry,
    protocol: Protocol,
    entries: Entries,
    owners: Owners,
    answered: Mapping[str, tuple[Positions, Codes]],
) -> tuple[Labels, Positions]:
    """The readings, and which of them each entry belongs to (-1 for none)."""
    is_long = bool(inquiry.columns_of("question", "count"))  # then each question's entries repeat separately
    live, part = np.zeros(len(entries.row), dtype=bool), np.zeros(len(entries.row), dtype=np.int64)
    for key, (own, _) in answered.items():
        live[own] = True
        part[own] = protocol.index(key) if is_long else 0
    chosen = np.flatnonzero(live)
    if len(entries.slots) > 1:
        chosen = chosen[np.argsort(entries.row[chosen], kind="stable")]
    pair, stated = owners.pair[chosen], owners.round[chosen]
    sitting = np.unique(pair * (stated.max() + 1) + stated, return_inverse=True)[1] if stated.any() else pair
    slot = sitting * len(protocol.questions) + part[chosen]
    earlier = _count_earlier(slot)
    if earlier.any() and not inquiry.given.repeats:
        again = int(np.argmax(earlier > 0))
        what = gettext(" and question %s") % protocol.keys[part[chosen[again]]] if is_long else ""
        _ask_about_repeat(grid, inquiry, entries, owners, chosen[np.argmax(slot == slot[again])], chosen[again], what)
    key_of_reading = sitting * (earlier.max(initial=0) + 1) + earlier
    _, first, reading = np.unique(key_of_reading, return_index=True, return_inverse=True)
    limits.check_size(len(first) * len(protocol.questions), limits.MAX_CELLS, gettext("readings × questions"))
    entry_reading = np.full(len(live), -1)
    entry_reading[chosen] = reading
    answers = np.full((len(first), len(protocol.questions)), UNANSWERED, dtype=protocol.code_type)
    for key, (own, codes) in answered.items():
        _put(grid, entries, key, own, entry_reading[own], codes, answers[:, protocol.index(key)])
    occasion = _count_earlier(pair[first]).astype(np.int32)
    image, rater = owners.image[chosen[first]], owners.rater[chosen[first]]
    return Labels(protocol, owners.images.names, owners.raters.names, image, rater, occasion, answers), entry_reading


def _put(
    grid: Grid, entries: Entries, key: str, own: Positions, readings: Positions, codes: Codes, into: Codes
) -> None:
    into[readings] = codes
    if (clash := into[readings] != codes).any():
        row = grid.row_name(entries.row[own[np.argmax(clash)]])
        raise InputError(
            gettext("Row %(row)s gives one rater two different answers to %(key)s. Read only one of those columns.")
            % {"row": row, "key": key}
        )


def _ask_about_repeat(
    grid: Grid, inquiry: Inquiry, entries: Entries, owners: Owners, first: int, second: int, what: str
) -> None:
    rows = entries.row[first], entries.row[second]
    where = gettext("Two columns of row %s") % grid.row_name(rows[0]) if rows[0] == rows[1] else grid.both_rows(*rows)
    cause = gettext(
        "%(where)s both hold image %(names)s, rater %(other)s%(what)s. Remove one, unless these are repeat reads."
    ) % {
        "where": where,
        "names": owners.images.names[owners.image[second]],
        "other": owners.raters.names[owners.rater[second]],
        "what": what,
    }
    if inquiry.mapping.layout == "column-per-rater":
        cause += gettext(" The table was read as a column per rater; a column that names the raters needs that role.")
    elif inquiry.mapping.layout == "row-per-reading":
        cause += gettext(
            " If a column says which question or finding each row is about, it needs the role of question."
        )
    inquiry.ask_first(("repeats",), cause, [(True, gettext("They are repeat reads, in the order of the rows"))])


def _count_earlier(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each key, how many times it has occurred before."""
    order = np.argsort(keys, kind="stable")
    ordered, places = keys[order], np.arange(len(keys))
    starts = np.maximum.accumulate(np.where(np.diff(ordered, prepend=-1) != 0, places, 0))
    counts = np.empty(len(keys), dtype=np.int64)
    counts[order] = places - starts
    return counts


def pairs_of(labels: Labels) -> NDArray[np.int64]:
    return labels.image.astype(np.int64) * len(labels.raters) + labels.rater


def with_empty_readings(labels: Labels, pairs: NDArray[np.int64], entry_reading: Positions) -> tuple[Labels, Positions]:
    """Adds a reading with no answers for each of these pairs that has none."""
    own = pairs_of(labels)
    new = np.setdiff1d(pairs, own)
    limits.check_size(
        (len(own) + len(new)) * labels.answers.shape[1], limits.MAX_CELLS, gettext("readings × questions")
    )
    every = np.concatenate([own, new])
    order = np.argsort(every, kind="stable")
    image, rater = np.divmod(every[order], len(labels.raters))
    occasion = np.concatenate([labels.occasion, np.zeros(len(new), dtype=np.int32)])[order]
    answers = np.concatenate(
        [labels.answers, np.full((len(new), labels.answers.shape[1]), UNANSWERED, labels.answers.dtype)]
    )
    grown = replace(
        labels, image=image.astype(np.int32), rater=rater.astype(np.int32), occasion=occasion, answers=answers[order]
    )
    return grown, np.append(np.argsort(order), -1)[entry_reading]
