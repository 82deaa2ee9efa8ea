"""The renderer for HTML. It escapes all text, and writes no inline style or script."""

from html import escape
from itertools import accumulate

from concordance.report.language import gettext as _
from concordance.report.stored_sentences import retold
from concordance.report.table import Cell, Row, Table

TALL = 18  # rows, beyond which a table scrolls under its header
SHORT_LABEL = 22  # characters, below which a row's label stays on one line


def table_html(table: Table) -> str:
    """Returns the HTML of a `table`, with its legend and notes. `results/tables.css` styles it."""
    tall = len(table.rows) > TALL
    parts = [
        f'<div class="result-table"><div class="scroll{" tall" if tall else ""}" tabindex="0"><table>',
        f"<caption>{escape(table.full_caption)}</caption>",
        _head(table),
        "<tbody>",
        *(_row(table, row) for row in table.rows),
        "</tbody></table></div>",
    ]
    if tall:
        parts.append(f'<p class="hint no-print">{escape(_("Scroll the table for all %d rows.") % len(table.rows))}</p>')
    if table.legend:
        parts.append(f'<p class="hint">{escape(table.legend)}</p>')
    if table.notes:
        parts += ['<ol class="hint notes">', *(f"<li>{escape(retold(note))}</li>" for note in table.notes), "</ol>"]
    return "\n".join([*parts, "</div>"])


def cell_html(cell: Cell) -> str:
    """Returns one `cell` as a `<td>`, for a table that a template lays out. Its reason is a tooltip."""
    return _cell(cell, cell.detail, "*", first_of_group=False)


def _group_starts(table: Table) -> set[int]:
    """Places among a row's cells. One group alone needs no line before it."""
    spans = [span for _title, span in table.groups]
    return set(accumulate([0, *spans[:-1]])) if len(spans) > 1 else set()


def _head(table: Table) -> str:
    if not table.head:
        return ""
    starts, headings = _group_starts(table), []
    for at, (text, words) in enumerate(zip(table.head, table.has_words, strict=False)):
        shown = escape(text)
        if text in table.titles:
            shown = f'<abbr title="{escape(table.titles[text])}">{shown}</abbr>'
        look = _classes("" if words else "figures", "first" if at - 1 in starts else "")
        span = ' rowspan="2"' if table.groups and not at else ""
        headings.append(f'<th scope="col"{span}{look}>{shown}</th>' if text else f"<td{span}></td>")
    if not table.groups:
        return f"<thead><tr>{''.join(headings)}</tr></thead>"
    look = _classes("group", "first" if starts else "")
    groups = "".join(f'<th colspan="{span}"{look}>{escape(title)}</th>' for title, span in table.groups)
    return f"<thead><tr>{headings[0]}{groups}</tr>\n<tr>{''.join(headings[1:])}</tr></thead>"


def _row(table: Table, row: Row) -> str:
    (detail, *details), starts = table.details(row), _group_starts(table)
    label = _linked(row.label, row.url)
    for badge in row.badges:
        label += f" <span{_classes('badge', badge.tone)}>{escape(badge.text)}</span>"
    if detail:
        label += f" <small>{escape(detail)}</small>"
    look = "nowrap" if len(row.label) < SHORT_LABEL and not row.badges else ""
    cells = "".join(
        _cell(cell, details[at], table.notes[cell.reason] if cell.reason else "", at in starts)
        for at, cell in enumerate(row.cells)
    )
    return f'<tr{_classes("strong" if row.strong else "")}><th scope="row"{_classes(look)}>{label}</th>{cells}</tr>'


def _cell(cell: Cell, detail: str, note: int | str, first_of_group: bool) -> str:
    shown = _linked(cell.text, cell.url)
    if cell.low:
        shown = f'<span role="img" aria-label="{escape(_("under 0.40"))}">▼</span> {shown}'
    if cell.reason:
        shown += f'<sup title="{escape(retold(cell.reason))}">[{note}]</sup>'
    if detail:
        shown += f" <small>{escape(detail)}</small>"
    if cell.aside:
        shown += f' <small class="aside">{escape(cell.aside)}</small>'
    look = _classes(
        "words" if cell.words else "number", "low" if cell.low else "", "first" if first_of_group else "", cell.look
    )
    return f"<td{look}>{shown}</td>"


def _linked(text: str, url: str) -> str:
    return f'<a href="{escape(url)}">{escape(text)}</a>' if url else escape(text)


def _classes(*names: str) -> str:
    given = " ".join(filter(None, names))
    return f' class="{escape(given)}"' if given else ""
