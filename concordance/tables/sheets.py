"""From a file to one grid: choose the sheets, find each one's header and body, and lay them end to end."""

from collections import Counter
from itertools import islice

import numpy as np

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.report.language import ngettext
from concordance.tables import headers, limits
from concordance.tables.body_rows import Body, find_body
from concordance.tables.book import Book, Sheet
from concordance.tables.grid import Grid
from concordance.tables.header_rows import SEARCH_ROWS, Block, Header, find_header
from concordance.tables.headers import header_key, words_of
from concordance.tables.inquiry import Inquiry
from concordance.tables.preview import SHOWN_ROWS, ShownRow
from concordance.tables.scanning import Scanner
from concordance.text import listed, quoted

SHEET_TITLE = "Sheet"
_NO_READINGS = headers.DERIVED.union(headers.TRUTH, ["template", "example", "biopsy", "histology", "key", "all"])


def read_sheets(book: Book, inquiry: Inquiry) -> Grid:
    chosen = _choose(book, inquiry)
    scanner = Scanner()
    scanned = [scanner.scan(sheet.rows()) for sheet in chosen]
    texts = scanner.texts
    top = scanned[0].cells[: SEARCH_ROWS + SHOWN_ROWS]
    inquiry.proposal.top_rows = [
        ShownRow(row + 1, tuple(texts[cell] for cell in top[row]))
        for row in np.flatnonzero(top.any(axis=1))[: 2 * SHOWN_ROWS].tolist()
    ]
    found = [find_header(sheet.cells, texts, inquiry.given.header_rows) for sheet in scanned]
    first = found[0]
    if all(header.rows == first.rows for header in found):
        inquiry.decide(header_rows=tuple(row + 1 for row in first.rows))
    bodies = [
        find_body(sheet, header, texts, inquiry, is_text=book.is_text)
        for sheet, header in zip(scanned, found, strict=True)
    ]
    notes = [book.form, *_sheet_notes(book, chosen)]
    if scanned[0].cells[: first.rows[0]].any():
        notes.append(_("The header is row %s; what stands above it was passed over.") % (first.rows[0] + 1))
    if len(first.rows) > 1:
        notes.append(_("Rows %s together name the columns.") % listed(str(row + 1) for row in first.rows))
    blocks = [sheet.cells[body.rows] for sheet, body in zip(scanned, bodies, strict=True)]
    row_numbers = np.concatenate([body.rows for body in bodies]) + 1
    grid = Grid(list(first.titles), first.rows[0] + 1, blocks[0], row_numbers, texts, notes)
    grid.tiers, grid.captions = dict(first.tiers), bodies[0].captions
    if len(chosen) == 1:
        grid.notes += bodies[0].notes
    else:
        _stack(grid, chosen, found, bodies, blocks)
    return grid


def _sheet_notes(book: Book, chosen: list[Sheet]) -> list[str]:
    if not chosen[0].name:
        return []
    others = [quoted(sheet.name) for sheet in book.sheets if sheet not in chosen]
    read = ngettext("Sheet read: %s.", "Sheets read: %s.", len(chosen)) % listed(quoted(sheet.name) for sheet in chosen)
    return [read, *([_("Sheets not read: %s.") % listed(others)] if others else [])]


def _stack(grid: Grid, sheets: list[Sheet], found: list[Header], bodies: list[Body], blocks: list[Block]) -> None:
    """Columns meet by name, since each sheet may have its own order."""
    places: dict[tuple[str, int], int] = {}
    titles: list[str] = []
    targets: list[list[int]] = []
    for header in found:
        seen: Counter[str] = Counter()
        targets.append([])
        for column, title in enumerate(header.titles):
            key = header_key(title)
            if places.setdefault((key, seen[key]), len(titles)) == len(titles):
                if column in header.tiers:
                    grid.tiers[len(titles)] = header.tiers[column]
                titles.append(title)
            targets[-1].append(places[key, seen[key]])
            seen[key] += 1
    limits.check_size(len(titles), limits.MAX_COLUMNS, _("columns"))
    limits.check_size(len(grid.row_numbers) * len(titles), limits.MAX_CELLS, _("cells"))
    grid.header, grid.sheet_column = [*titles, SHEET_TITLE], len(titles)
    grid.body = np.zeros((len(grid.row_numbers), len(grid.header)), dtype=np.int32)
    top = 0
    for sheet, body, block, columns in zip(sheets, bodies, blocks, targets, strict=True):
        grid.body[top : top + len(block), columns] = block
        grid.body[top : top + len(block), -1] = grid.number_of(sheet.name.strip() or SHEET_TITLE)
        grid.notes += [
            _("Sheet %(name)s: %(note)s") % {"name": quoted(sheet.name), "note": note} for note in body.notes
        ]
        top += len(block)


def _choose(book: Book, inquiry: Inquiry) -> list[Sheet]:
    given = inquiry.given.sheets
    names = [sheet.name for sheet in book.sheets]
    if not names:
        raise InputError(_("The table is empty."))
    if names == [""]:
        return book.sheets
    inquiry.proposal.sheets = {name: given.get(name, False) for name in names}
    if lacking := [
        name for name, read in given.items() if read and name not in names and given.keys().isdisjoint(names)
    ]:
        raise InputError(
            _("There is no sheet %(lacking)s. The sheets are %(names)s.")
            % {"lacking": quoted(lacking[0]), "names": listed(map(quoted, names))}
        )
    open_to_us = [sheet for sheet in book.sheets if given.get(sheet.name, True)]
    if not open_to_us:
        raise InputError(_("Every sheet is left out. Choose at least one."))
    alike = open_to_us if len(open_to_us) == 1 else _likeliest(open_to_us, inquiry)
    chosen = [sheet for sheet in open_to_us if given.get(sheet.name) or sheet in alike]
    if inquiry.given.sheets_are == "first":
        chosen = chosen[:1]
    inquiry.proposal.sheets = {sheet.name: sheet in chosen for sheet in book.sheets}
    for sheet in chosen if len(chosen) > 1 and inquiry.has_raters else ():
        if sheet.name not in given and _NO_READINGS.intersection([header_key(sheet.name), *words_of(sheet.name)]):
            inquiry.ask(
                ("sheets", sheet.name),
                _(
                    "Sheet %s has the same columns as others, but its name suggests that it holds no rater's "
                    "own answers."
                )
                % quoted(sheet.name),
                [(False, _("Leave it out")), (True, _("Read it"))],
            )
    asked = {setting[1] for setting in inquiry.doubts}
    inquiry.decide(sheets={name: read for name, read in inquiry.proposal.sheets.items() if name not in asked})
    return [sheet for sheet in chosen if sheet.name not in asked] or chosen


def _likeliest(sheets: list[Sheet], inquiry: Inquiry) -> list[Sheet]:
    """The sheet that holds the table, with those that have its columns."""
    keys = [_header_keys(sheet, inquiry) for sheet in sheets]
    naming = set(headers.IMAGE + headers.IMAGE_STAND_INS + headers.RATER * inquiry.has_raters)
    every = range(len(sheets))
    tables = [at for at in every if inquiry.given.sheets.get(sheets[at].name)]
    tables = tables or [at for at in every if len(keys[at]) > 1 and keys[at] & naming] or list(every)

    def alike(at: int) -> list[int]:
        return [other for other in every if other == at or _same_table(keys[at], keys[other])]

    fitting = [at for at in tables if bool(keys[at].intersection(headers.RATER)) == inquiry.has_raters]
    best = fitting[0] if fitting else max(tables, key=lambda at: len(alike(at)))
    return [sheets[at] for at in alike(best)]


def _header_keys(sheet: Sheet, inquiry: Inquiry) -> set[str]:
    scanner = Scanner()
    try:
        top = scanner.scan(islice(sheet.rows(), SEARCH_ROWS))
        return find_header(top.cells, scanner.texts, inquiry.given.header_rows).keys
    except InputError:  # a sheet of charts or notes need not be a table
        return set()


def _same_table(one: set[str], other: set[str]) -> bool:
    if one.isdisjoint(headers.RATER) != other.isdisjoint(headers.RATER):
        return False
    ours, theirs = one - headers.NEVER_ANSWERS, other - headers.NEVER_ANSWERS
    return bool(ours and theirs) and len(ours & theirs) >= max(len(ours), len(theirs)) / 2
