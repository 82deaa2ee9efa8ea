"""A table with one answer per image and question: a reference, predictions, training labels or a consensus."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.labels import UNANSWERED, Codes, LabelSet
from concordance.protocol import Protocol, Question
from concordance.protocol.spelling import NO_ANSWER, answer_key
from concordance.report.language import gettext
from concordance.tables import chances, limits, questions, unlisted
from concordance.tables.answer_cells import Answers, find_answers
from concordance.tables.class_chances import class_chances
from concordance.tables.details import ImageMetadata, read_details
from concordance.tables.diagnoses import takes_diagnoses
from concordance.tables.entries import find_entries, row_images
from concordance.tables.files import Source
from concordance.tables.grid import Cells, Grid
from concordance.tables.headers import header_key
from concordance.tables.identities import identify_images
from concordance.tables.inferred_values import implied_question, infer_question, is_known_binary, protocol_of
from concordance.tables.inquiry import Inquiry
from concordance.tables.known_values import recognise
from concordance.tables.mapping import DECLINED, LAYOUTS, MISSING, TableMapping
from concordance.tables.model_outputs import ANSWER_ENDING, Side
from concordance.tables.per_image import one_per_image, text_per_image
from concordance.tables.preview import Proposal
from concordance.tables.proposing import propose
from concordance.tables.question_keys import by_key
from concordance.tables.roles.casting import Casting
from concordance.tables.roles.label_sets import cast_label_set
from concordance.tables.values import Values
from concordance.text import counted, listed

Chances = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class LabelSetTable:
    """`description` says how the table was read. `kept` holds each `keep` column's text, in the order of the images.

    `details` are those of the columns that the mapping makes fields.
    """

    label_set: LabelSet
    description: str
    kept: Mapping[str, tuple[str, ...]]
    details: Mapping[str, ImageMetadata] = field(default_factory=dict)


def propose_label_set(
    source: Source,
    *,
    protocol: Protocol | None = None,
    mapping: Any = None,
    known_images: Mapping[str, str] | None = None,
    question: str | None = None,
    keep: Sequence[str] = (),
    new_answers: bool = False,
    binary: Collection[str] = (),
    side: Side | None = None,
) -> Proposal[LabelSetTable]:
    """How a table without raters would be read: `image,question,answer`, or a column per question or class.

    A binary question may hold probabilities; 0.5 or more is present. A model's own answers, in `Q_answer` beside `Q`,
    are taken before its probabilities.

    Args:
        source: A path, or the bytes of a CSV or XLSX file.
        protocol: The result has all of its questions, and what the table holds besides is passed over.
        mapping: A `TableMapping` or its JSON. It overrules what would be proposed.
        known_images: Maps every name of an existing image to its own, for the names in the table to match.
        question: Picks one question, or names the only one.
        keep: Columns to return as text, and not read as answers.
        new_answers: Lets a nominal question gain the answers that only this table has, as an inferred protocol needs.
        binary: Without a protocol, the questions that are known to be binary.
        side: Picks one of an experiment's two models.

    Returns:
        The mapping, what is in doubt and, if nothing is, the table. `require()` gives the table or raises.
    """
    given = TableMapping.from_json(mapping)
    inquiry = Inquiry(replace(given, question=question or given.question), protocol, known_images or {})
    read = partial(_read, inquiry=inquiry, keep=keep, new_answers=new_answers, binary=binary, side=side)
    return propose(source, inquiry, read)


def read_label_set(source: Source, **options: Any) -> LabelSetTable:
    """Read a table without raters: a reference, predictions or a consensus.

    Args:
        source: A path, or the bytes of a CSV or XLSX file.
        options: Those of `propose_label_set`.

    Returns:
        The `label_set`, and a `description` of how it was read.

    Raises:
        InputError: The table cannot be read. The message names the row and column.
        Doubtful: It raises questions, which a `mapping` settles.
    """
    return propose_label_set(source, **options).require()


def _read(
    grid: Grid, inquiry: Inquiry, keep: Sequence[str], new_answers: bool, binary: Collection[str], side: Side | None
) -> LabelSetTable:
    kept = {name: grid.require(name) for name in keep}
    cast_label_set(Casting(grid, inquiry), side, list(kept.values()))
    inquiry.halt_if_in_doubt()
    entries = find_entries(grid, inquiry)
    images = identify_images(grid, inquiry, entries.image, entries.rater)
    entries = entries.only(images.place[entries.image] >= 0)
    found = _wanted(inquiry, by_key(grid, inquiry, find_answers(grid, inquiry, entries)))
    joined = {key: answers.joined() for key, answers in found.items()}
    values = {key: Values(key, cells, inquiry) for key, (_, cells) in joined.items()}
    protocol, scored = _questions(inquiry, found, values, new_answers, binary)
    codes, sureness = _codes(grid, inquiry, protocol, found, values, scored, new_answers)
    inquiry.halt_if_in_doubt()

    limits.check_size(len(images.names) * len(protocol.questions), limits.MAX_CELLS, gettext("images × questions"))
    answers = np.full((len(images.names), len(protocol.questions)), UNANSWERED, dtype=protocol.code_type)
    probability = np.full(answers.shape, np.nan) if sureness else None
    classes: dict[str, dict[str, Chances]] = {}
    for key, (own, cells) in joined.items():
        given, at = codes[key] != UNANSWERED, protocol.index(key)
        texts = entries.image[own[given]]
        one_per_image(grid, inquiry, images, cells.positions[given], texts, codes[key][given], answers[:, at])
        if probability is not None and key in sureness:
            np.fmax.at(probability[:, at], images.place[texts], sureness[key][given])
        for answer, of_cells in class_chances(found[key], values[key], protocol.question(key)).items():
            of_images = classes.setdefault(key, {})[answer] = np.full(len(images.names), np.nan)
            of_images[images.place[texts]] = of_cells[given]
    ticked = [key for key in unlisted.present_only(protocol, found, codes) if key not in scored]
    # A list of the cancers among some biopsies says nothing of those that it leaves blank.
    ticked = [key for key in ticked if key not in values or not unlisted.names_diseases(values[key])]
    for at in unlisted.absent_columns(grid, inquiry, protocol, found, ticked, answers, blank=0):
        gaps = answers[:, at] == UNANSWERED
        if protocol.keys[at] in joined:
            own, cells = joined[protocol.keys[at]]
            gaps[images.place[entries.image[own[unlisted.said_missing(values[protocol.keys[at]])]]]] = False
        answers[gaps, at] = 0
    is_consensus = any(key.endswith("status") for key in grid.keys)  # which may be all ties
    if (answers == UNANSWERED).all() and not is_consensus:
        raise InputError(gettext("The table has no answers: no cell for %s gives one.") % listed(found))
    row_image = row_images(grid, inquiry)
    asked = questions.describe_questions([q for q in protocol.questions if q.key in found], protocol.diagnosis)
    return LabelSetTable(
        LabelSet(protocol, images.names, answers, probability, classes),
        " ".join(
            [f"{gettext(LAYOUTS[inquiry.mapping.layout])}: {counted(len(images.names), 'image')}.", asked, *grid.notes]
        ),
        {name: text_per_image(grid, inquiry, images, row_image, column) for name, column in kept.items()},
        read_details(grid, inquiry, images, row_image),
    )


def _wanted(inquiry: Inquiry, found: dict[str, Answers]) -> dict[str, Answers]:
    named, protocol = inquiry.given.question, inquiry.protocol
    if named and protocol is not None:
        named = questions.require_question(protocol, named).key
    wanted = {key: each for key, each in found.items() if not named or header_key(key) == header_key(named)}
    if not wanted:
        inquiry.halt_if_in_doubt()
        has = (
            gettext(" Its questions are %s.") % listed(names) if (names := [*found, *inquiry.mapping.questions]) else ""
        )
        raise InputError(
            gettext("The table has no answers to %(named)s.%(has)s")
            % {"named": named or listed(protocol.keys if protocol else ()), "has": has}
        )
    return wanted


def _title(answers: Answers) -> str:
    return answers.grid.titles[answers.pieces[0].column]


def _questions(
    inquiry: Inquiry,
    found: Mapping[str, Answers],
    values: Mapping[str, Values],
    new_answers: bool,
    binary: Collection[str],
) -> tuple[Protocol, list[str]]:
    """The protocol, and the keys of the binary questions that hold probabilities."""
    given, asked, scored = inquiry.protocol, {}, []
    for key, own in values.items():
        is_binary = given.question(key).answers.are_yes_or_no if given else header_key(key) in map(header_key, binary)
        says_so = chances.says_percent(_title(found[key])) or "probability" in _title(found[key]).lower()
        is_scored = chances.holds_scores(own.open) if is_binary or (says_so and not given) else False
        if is_scored or (not given and chances.holds_fractions(own.open)):
            asked[key] = given.question(key) if given else Question(key)
            scored.append(key)
            continue
        if is_binary or not given:
            unlisted.recognise_ticks(own)
        if given:
            is_result = key == questions.diagnosis_key(given) or takes_diagnoses(given.question(key))
            asked[key] = recognise(own, given.question(key), is_result=is_result, may_grow=new_answers)
        elif is_known_binary(key, own, values.keys()):
            asked[key] = recognise(own, Question(key), is_result=True)
        elif implied := implied_question(own):
            asked[key] = recognise(own, implied)
        else:
            asked[key] = infer_question(own, is_result=True)
    if given is None:
        return protocol_of(asked.values(), None), scored
    grown = tuple(asked.get(question.key, question) for question in given.questions)
    return given if grown == given.questions else replace(given, questions=grown), scored


def _codes(
    grid: Grid,
    inquiry: Inquiry,
    protocol: Protocol,
    found: Mapping[str, Answers],
    values: Mapping[str, Values],
    scored: list[str],
    new_answers: bool,
) -> tuple[dict[str, Codes], dict[str, Chances]]:
    """Each cell's answer and, where it is known, the probability of that answer."""
    companions = {key: cells for key in found if (cells := _companion(grid, inquiry, found[key])) is not None}
    titled = {f"{key} {_title(found[key])}": values[key].cells for key in scored}
    whole = chances.whole_of(titled | {f"{key} companion": cells for key, cells in companions.items()}, inquiry)
    codes, sureness = {}, {}
    for key, own in values.items():
        question, first = protocol.question(key), found[key].pieces[0]
        if key in scored:
            codes[key], sureness[key] = _from_scores(own, whole)
            continue
        if scored and whole == 100 and question.answers.are_yes_or_no and "1" in own.open:
            own.doubted["1"] = gettext('Beside percentages, "1" may be 1%% and not yes to %s.') % key
        may_grow = inquiry.protocol is None or (new_answers and question.answers.may_grow)
        codes[key] = own.read(question, may_grow=may_grow)
        if key in companions:
            sureness[key] = chances.chances_in(companions[key], whole)
            if question.answers.are_yes_or_no and _is_of_yes(grid, first.column, sureness[key][codes[key] == 0]):
                sureness[key] = np.where(codes[key] == 0, 1 - sureness[key], sureness[key])
        elif first.shares is not None and len(found[key].pieces) == 1:
            sureness[key] = np.max(list(first.shares.values()), axis=0)
    if scored:
        as_what = (
            gettext("percentages, with 50") if whole == 100 else gettext("probabilities, with %s") % chances.THRESHOLD
        )
        grid.notes.append(
            gettext("Read as %(as_what)s or more as present: %(scored)s.")
            % {"as_what": as_what, "scored": listed(scored)}
        )
    return codes, sureness


def _is_of_yes(grid: Grid, column: int, beside_no: Chances) -> bool:
    """Whether the probabilities are those of "yes", as `predict` and most models write them, and not of the answer."""
    if grid.keys[column].endswith(ANSWER_ENDING):
        return True
    is_low = bool((beside_no < chances.THRESHOLD).sum() > (beside_no >= chances.THRESHOLD).sum())
    if is_low:
        grid.notes.append(gettext("The probabilities beside %s were read as those of yes.") % grid.titles[column])
    return is_low


def _companion(grid: Grid, inquiry: Inquiry, answers: Answers) -> Cells | None:
    """The probabilities that stand beside a question's answers."""
    name = header_key(inquiry.roles[answers.pieces[0].column].question)
    columns = [at for at in inquiry.columns_of("probability") if header_key(inquiry.roles[at].question) in (name, "")]
    if not columns:
        return None
    return grid.cells(columns[0], answers.of.row[np.concatenate([piece.entries for piece in answers.pieces])])


def _from_scores(values: Values, whole: int) -> tuple[Codes, Chances]:
    def meant(text: str) -> str:
        meaning = values.meanings.get(text, text)
        return (
            {MISSING: "", DECLINED: "?", "0": "0%", "1": "100%"}.get(meaning, meaning) if text in values.given else text
        )

    def code(text: str) -> int:
        return NO_ANSWER.get(answer_key(meant(text)), chances.chance_of(meant(text), whole) >= chances.THRESHOLD)

    present = values.cells.parse(lambda text: chances.chance_of(meant(text), whole), np.float64)
    return values.cells.parse(code, np.int16), np.maximum(present, 1 - present)
