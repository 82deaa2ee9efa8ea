"""Reading back what is particular to exports: JSON, the history of every revision, and flagged readings."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.protocol import Protocol
from concordance.protocol.spelling import MISSING_WORDS, answer_key, plain_number
from concordance.report.language import gettext
from concordance.tables import limits
from concordance.tables.grid import Grid
from concordance.text import counted, listed, thousands

JSON_START = '{"study": '
HISTORY_COLUMNS = ("current", "counted", "training", "image_excluded", "rater_excluded")
_FLAGGED_BY = ("image", "rater", "occasion", "flag", "submitted_at")


def json_rows(text: str) -> list[list[str]]:
    """A JSON export, as the rows of the same export in CSV."""
    if len(text) > limits.MAX_JSON_LETTERS:
        raise InputError(
            gettext("A JSON export is read up to %s characters. Export it as CSV.") % thousands(limits.MAX_JSON_LETTERS)
        )

    def cell(value: Any, null: str = "") -> str:
        return null if value is None else str(int(value) if isinstance(value, bool) else value)

    try:
        export = json.loads(text)
        records = export["readings" if "readings" in export else "consensus"]
        keys = Protocol.from_dict(export["protocol"]).keys
        others = [name for name in (records[0] if records else ["image", "rater"]) if name != "answers"]
        limits.check_size(len(records) * (len(keys) + len(others)), limits.MAX_CELLS, gettext("cells"))
        rows = (
            [*(cell(record["answers"].get(key, ""), "?") for key in keys), *(cell(record[name]) for name in others)]
            for record in records
        )
        return [[*map(str, keys), *map(str, others)], *rows]
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            gettext("This JSON is not a whole export of readings or of a consensus. Export it again.")
        ) from None


def is_export(grid: Grid) -> bool:
    return {"image", "rater", "codeword", "occasion"} <= set(grid.keys)


def round_column(grid: Grid) -> int | None:
    """That of an export of several rounds. A question called round would stand before the occasion."""
    return grid.find(["round"], grid.columns[grid.keys.index("occasion") :]) if is_export(grid) else None


def keep_first_readings(grid: Grid) -> None:
    """As `keep_voting_readings`, and without an export's repeats."""
    keep_voting_readings(grid)
    if is_export(grid):
        grid.keep_rows(_rows_with(grid, "occasion", lambda text: plain_number(text) == "1"))


def keep_ground_truth_round(grid: Grid) -> list[int]:
    """Of an export of several rounds, the readings that the study's own results use. Gives the column of rounds."""
    column = round_column(grid)
    if column is None or "counted" not in grid.keys:
        return []
    grid.keep_rows(_rows_with(grid, "counted", lambda text: plain_number(text) == "1"))
    grid.notes.append(
        gettext("Only the readings that give the ground truth were read, of the rounds %s.") % listed(grid.uses(column))
    )
    return [column]


def keep_voting_readings(grid: Grid) -> list[int]:
    """Leave of an export the readings that may vote, and give the columns that said which. Other tables stay whole."""
    history = _drop_history(grid)
    _drop_flagged(grid)
    return history


def _drop_flagged(grid: Grid) -> None:
    """A flagged image gives no vote. Nor does the repeat of one, which would otherwise pass for the first reading."""
    if not set(_FLAGGED_BY) <= set(grid.keys):
        return
    # R saves an empty cell as NA. A rater may also type that as their reason, and then `counted` says so.
    flagged = ~_rows_with(grid, "flag", lambda text: answer_key(text) in MISSING_WORDS)
    if "counted" in grid.keys:
        flagged |= _rows_with(grid, "flag", bool) & _rows_with(grid, "counted", lambda text: plain_number(text) == "0")
    if not flagged.any():
        return
    owners = [*map(grid.keys.index, ("image", "rater")), round_column(grid)]
    pair = grid.row_kinds(*(column for column in owners if column is not None))
    is_first = _rows_with(grid, "occasion", lambda text: plain_number(text) == "1")
    kept = ~flagged & ~np.isin(pair, pair[flagged & is_first])
    grid.notes.append(
        gettext("Passed over because the rater flagged the image: %s.") % counted(int((~kept).sum()), "row")
    )
    grid.keep_rows(kept)


def _rows_with(grid: Grid, key: str, wanted: Callable[[str], bool]) -> NDArray[np.bool_]:
    return grid.rows_with(grid.keys.index(key), wanted)


def _drop_history(grid: Grid) -> list[int]:
    """Of an export of every revision, the readings that the statistics use. Any other table is left as it is."""
    width = len(grid.header) - len(HISTORY_COLUMNS)
    if tuple(grid.keys[width:]) != HISTORY_COLUMNS:
        return []
    is_one = np.array([text == "1" for text in grid.texts])
    _, is_counted, training, image_excluded, rater_excluded = grid.body[:, width:].T
    kept = is_one[is_counted] & ~is_one[training] & (image_excluded == 0) & (rater_excluded == 0)
    grid.notes.append(
        gettext("Passed over as not counted, training or excluded: %s.") % counted(int((~kept).sum()), "row")
    )
    grid.keep_rows(kept)
    return list(grid.columns[width:])
