"""What a table seems to be, judged by its header, so that a person need only confirm it."""

from functools import partial

from concordance.protocol import Protocol
from concordance.tables import headers
from concordance.tables.chances import holds_scores
from concordance.tables.details import STANDARD
from concordance.tables.files import Source
from concordance.tables.grid import Grid
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import TableMapping
from concordance.tables.model_outputs import ANSWER_ENDING
from concordance.tables.proposing import propose
from concordance.tables.questions import match_question
from concordance.tables.roles import classes, clues

_OF_RATERS = (*headers.RATER, "workerid", "responseid")
_RESULTS = (*headers.DIAGNOSIS, *headers.DIAGNOSIS_STAND_INS, *headers.TRUTH, *headers.QUESTION, "diagnosis_3")
_DETAILS = frozenset(headers.ABOUT_THE_IMAGE).union(*STANDARD.values())


def likely_purposes(source: Source, protocol: Protocol) -> tuple[str, ...]:
    """What a table is for, by its header.

    Args:
        source: A path, or the bytes of a CSV or XLSX file.
        protocol: The study's.

    Returns:
        Some of labels, reference, predictions and metadata, the likeliest first. Empty if the header does not show.
    """
    inquiry = Inquiry(TableMapping(), protocol, has_raters=True)
    return propose(source, inquiry, partial(_judge, inquiry=inquiry, protocol=protocol)).table or ()


def _judge(grid: Grid, inquiry: Inquiry, protocol: Protocol) -> tuple[str, ...]:
    if any(key in _OF_RATERS for key in grid.keys) or grid.tiers:
        return ("labels",)
    image = grid.find(headers.IMAGE + headers.IMAGE_STAND_INS)
    others = [column for column in grid.columns if column not in (image, grid.sheet_column)]
    names = {column: classes.class_name(grid.titles[column]) for column in others}
    answers = [
        column
        for column, name in names.items()
        if grid.keys[column] in _RESULTS or match_question(protocol, name) or clues.is_disease(name)
    ]
    details = ("metadata",) * any(grid.keys[column] in _DETAILS for column in others)
    if sum(clues.is_rater(grid.titles[column], inquiry) for column in others) > 1:
        return ("labels", *details)
    if answers and _holds_opinions(grid, image):
        return ("labels", *details)
    if any(grid.keys[at].endswith(ANSWER_ENDING) or (at in answers and holds_scores(grid.uses(at))) for at in others):
        return ("predictions", *details)
    if _count_votes(grid, [column for column in answers if clues.is_disease(names[column])]):
        return ("labels", *details)
    if answers and grid.sheet_column is not None:
        return ("labels", "reference", *details)
    return (*details, "reference") if answers else details


def _holds_opinions(grid: Grid, image: int | None) -> bool:
    """A column names a doctor. In a list of biopsy results, with one row an image, that may be who referred."""
    if grid.find([key for key in headers.RATER_STAND_INS if key != "name"]) is None:
        return False
    images_repeat = image is not None and any(uses > 1 for text, uses in grid.uses(image).items() if text)
    return images_repeat or not any(key in _RESULTS for key in grid.keys)


def _count_votes(grid: Grid, diseases: list[int]) -> bool:
    values = {text for column in diseases for text in grid.uses(column)}
    return len(diseases) > 1 and all(map(str.isdigit, values)) and bool(values - {"0", "1"})
