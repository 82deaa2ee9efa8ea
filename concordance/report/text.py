"""The renderer for a terminal."""

import re
import textwrap
from collections.abc import Iterable
from itertools import zip_longest

from concordance.report.section import Section
from concordance.report.stored_sentences import retold
from concordance.report.table import Cell, Row, Table

WIDTH = 118
GAP = "  "
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # names come from files, and must not steer the terminal

Lines = list[str]  # of one cell


def document_text(sections: Iterable[Section]) -> str:
    """Returns the `sections` as text, with a blank line between them."""
    return "\n\n".join(filter(None, map(_section, sections)))


def paragraph(text: str, bullet: str = "") -> str:
    """Returns `text` wrapped to the terminal's width, hanging from a `bullet` if there is one."""
    return textwrap.fill(
        _CONTROLS.sub(" ", text),
        WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\u00a0", " ")


def table_text(table: Table) -> str:
    """Returns a `table` in aligned columns. One that is too wide goes on below, with its first column repeated."""
    rows = [*([_head(table)] if table.head else []), *(_row(table, row) for row in table.rows)]
    widths = [max((len(line) for cell in column for line in cell), default=0) for column in zip(*rows, strict=True)]
    blocks = [[0]]
    for column in range(1, len(widths)):
        if len(blocks[-1]) > 1 and sum(widths[at] + len(GAP) for at in blocks[-1]) + widths[column] > WIDTH:
            blocks.append([0])
        blocks[-1].append(column)
    has_words = table.has_words

    def aligned(row: list[Lines], block: list[int]) -> Iterable[str]:
        for texts in zip_longest(*(row[at] for at in block), fillvalue=""):
            padded = (
                text.ljust(widths[at]) if has_words[at] else text.rjust(widths[at])
                for at, text in zip(block, texts, strict=True)
            )
            yield GAP.join(padded).rstrip()

    body = "\n\n".join("\n".join(line for row in rows for line in aligned(row, block)) for block in blocks)
    notes = (paragraph(retold(reason), f"[{number}] ") for reason, number in table.notes.items())
    return "\n".join(filter(None, [paragraph(table.full_caption), body, paragraph(table.legend), *notes]))


def _section(section: Section) -> str:
    bullet = "- " if section.title else ""
    sentences = [paragraph(sentence, bullet) for sentence in dict.fromkeys(filter(None, section.sentences))]
    tables = "\n\n".join(map(table_text, section.tables))
    if not sentences and not tables:
        return ""
    return "\n".join(filter(None, [paragraph(section.title), *sentences, tables, paragraph(section.after)]))


def _head(table: Table) -> list[Lines]:
    """Headings take up to two lines, which end level, so that a long one does not widen its column."""
    groups = ["", *(title for title, span in table.groups for _column in range(span))]
    headings = [_halved(f"{group} {text}".strip()) for group, text in zip_longest(groups, table.head, fillvalue="")]
    height = max(map(len, headings))
    return [[""] * (height - len(lines)) + lines for lines in headings]


def _halved(heading: str) -> Lines:
    words = _CONTROLS.sub(" ", heading).split()
    if len(heading) <= 14 or len(words) < 2:
        return [" ".join(words)]
    halves = ([" ".join(words[:at]), " ".join(words[at:])] for at in range(1, len(words)))
    return min(halves, key=lambda lines: max(map(len, lines)))


def _row(table: Table, row: Row) -> list[Lines]:
    label = " ".join([row.label, *(f"[{badge.text}]" for badge in row.badges)])
    texts = [label, *(_marked(table, cell) for cell in row.cells)]
    return [
        [_CONTROLS.sub(" ", line) for line in (text, *detail.splitlines())]
        for text, detail in zip(texts, table.details(row), strict=True)
    ]


def _marked(table: Table, cell: Cell) -> str:
    text = f"▼ {cell.text}" if cell.low else cell.text
    return f"{text} [{table.notes[cell.reason]}]" if cell.reason else text
