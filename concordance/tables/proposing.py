"""The steps that every kind of table shares: open it, let its reader work, and show what came of that."""

import hashlib
from collections.abc import Callable

from concordance.errors import InputError
from concordance.tables.files import Source, open_book
from concordance.tables.grid import Grid, letters
from concordance.tables.inquiry import Halted, Inquiry
from concordance.tables.model_outputs import TwoModels
from concordance.tables.preview import SHOWN_ROWS, Proposal, ShownColumn, Table
from concordance.tables.sheets import read_sheets


def propose(source: Source, inquiry: Inquiry, read: Callable[[Grid], Table]) -> Proposal[Table]:
    proposal, grid = inquiry.proposal, None
    with open_book(source, encoding=inquiry.given.encoding, separator=inquiry.given.separator) as book:
        proposal.form, proposal.encoding = book.form, book.encoding
        try:
            grid = read_sheets(book, inquiry)
            table = read(grid)
            inquiry.halt_if_in_doubt()
            proposal.table = table
        except Halted:
            pass
        except TwoModels:
            raise
        except InputError as error:
            proposal.error = None if inquiry.doubts else error  # it may follow from what is in doubt
    proposal.doubts = tuple(inquiry.doubts.values())
    if grid is not None:
        _show(grid, inquiry)
    return proposal


def _show(grid: Grid, inquiry: Inquiry) -> None:
    columns = [column for column in grid.columns if grid.header[column] or not grid.is_empty(column)]
    roles = {
        column: inquiry.roles[column]
        for column in columns
        if column in inquiry.roles and ("columns", grid.names[column]) not in inquiry.doubts
    }
    inquiry.decide(columns={grid.names[column]: role for column, role in roles.items() if column != grid.sheet_column})
    proposal = inquiry.proposal
    proposal.columns = [
        ShownColumn(grid.names[column], "" if column == grid.sheet_column else letters(column), roles.get(column))
        for column in columns
    ]
    proposal.rows = [grid.shown_row(row, columns) for row in range(min(SHOWN_ROWS, len(grid.body)))]
    proposal.row_count = len(grid.body)
    proposal.signature = hashlib.sha256("\n".join(sorted(grid.names[at] for at in columns)).encode()).hexdigest()
