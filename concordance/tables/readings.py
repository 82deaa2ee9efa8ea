"""A label table: what each rater answered on each image."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from concordance.errors import InputError
from concordance.labels import UNANSWERED, Codes, Labels, LabelSet
from concordance.protocol import Protocol, Question
from concordance.protocol.remarks import Remarks
from concordance.protocol.spelling import BINARY_WORDS, number
from concordance.report.language import gettext
from concordance.tables import limits, questions, unlisted
from concordance.tables.answer_cells import Answers, find_answers
from concordance.tables.assembling import Owners, assemble, pairs_of, with_empty_readings
from concordance.tables.details import ImageMetadata, read_details
from concordance.tables.entries import Entries, find_entries, row_images
from concordance.tables.exported import keep_ground_truth_round, keep_voting_readings
from concordance.tables.files import Source
from concordance.tables.grid import Grid, Positions
from concordance.tables.identities import identify_images, identify_raters, without_unread
from concordance.tables.inferred_values import (
    implied_question,
    infer_question,
    is_known_binary,
    named_diagnosis,
    protocol_of,
)
from concordance.tables.inquiry import Inquiry
from concordance.tables.known_values import doubt_shifted_scale, recognise
from concordance.tables.mapping import LAYOUTS, Column, TableMapping
from concordance.tables.preview import Proposal
from concordance.tables.proposing import propose
from concordance.tables.question_keys import by_key
from concordance.tables.remarks import comments_of, remarks_of
from concordance.tables.roles.casting import Casting
from concordance.tables.roles.labels import cast_labels
from concordance.tables.rounds import UNREAD, name_arms, order_rounds
from concordance.tables.slips import is_missing_code
from concordance.tables.truth_column import truth_cells, truth_of
from concordance.tables.unasked import without_unasked
from concordance.tables.values import Values
from concordance.text import counted, folded, listed, quoted

Scales = Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False)
class LabelTable:
    """`description` says how the table was read. `comments` has one text per reading, if the table has that column.

    `labels.occasion` counts from 0 within the table. `first_occasion` is the number that the table gives its earliest,
    or None for a date. Without `images_named`, the images are only row numbers. `details` are those of the columns
    that the mapping makes fields. `remarks` has each reading's confidences and texts, if the table has any.

    Of a table with several rounds of a study, this is the one called `round_name`, and the rest are `other_rounds`.
    """

    labels: Labels
    description: str
    truth: LabelSet | None = None
    comments: tuple[str, ...] | None = None
    first_occasion: int | None = 1
    images_named: bool = True
    details: Mapping[str, ImageMetadata] = field(default_factory=dict)
    remarks: tuple[Remarks, ...] | None = None
    round_name: str = ""
    other_rounds: tuple["LabelTable", ...] = ()


def propose_labels(
    source: Source,
    *,
    protocol: Protocol | None = None,
    mapping: Any = None,
    known_images: Mapping[str, str] | None = None,
    known_raters: Collection[str] = (),
    diagnosis: str | None = None,
    ordinal: Scales | None = None,
    question: str | None = None,
    repeats: bool = False,
    truth_column: str | None = None,
    round_name: str | None = None,
    known_rounds: Sequence[str] | None = None,
) -> Proposal[LabelTable]:
    """How a table of readings would be read.

    Args:
        source: A path, or the bytes of a CSV or XLSX file.
        protocol: By default it is inferred: binary questions are criteria, except the diagnosis, and others nominal.
        mapping: A `TableMapping` or its JSON. It overrules what would be proposed.
        known_images: Maps every name of an existing image to its own, for the names in the table to match.
        known_raters: Existing raters, for the names in the table to match.
        diagnosis: The question to keep out of the codeword.
        ordinal: By question, its answers, lowest first.
        question: The one question of a table that names none.
        repeats: Lets a rater read an image again, in file order. An `occasion` column does so by itself.
        truth_column: A column of true answers.
        round_name: The one round of a study to read. By default, the first.
        known_rounds: Reads every round, and matches them to these if there are several.

    Returns:
        The mapping, what is in doubt and, if nothing is, the table. `require()` gives the table or raises.
    """
    given = TableMapping.from_json(mapping)
    given = replace(given, question=(question or given.question).strip(), repeats=repeats or given.repeats)
    if truth_column is not None and given.columns.get(truth_column, Column("")).role != "truth":
        given = replace(given, columns={**given.columns, truth_column: Column("truth")})
    if protocol is not None:
        protocol = questions.adjusted(protocol, diagnosis, ordinal or {})
    inquiry = Inquiry(given, protocol, known_images or {}, known_raters, has_raters=True)
    inquiry.keeps_rounds = known_rounds is not None
    inquiry.known_rounds = known_rounds if known_rounds and len(known_rounds) > 1 else ()
    read_round = partial(_read_round, inquiry=inquiry, diagnosis=diagnosis, ordinal=ordinal or {})
    read = partial(_read, inquiry=inquiry, read_round=read_round, only=round_name)
    return propose(source, inquiry, read)


def read_labels(source: Source, **options: Any) -> LabelTable:
    """Read a table of readings.

    Args:
        source: A path, or the bytes of a CSV or XLSX file.
        options: Those of `propose_labels`.

    Returns:
        The `labels`, any true answers beside them as `truth`, and a `description` of how it was read.

    Raises:
        InputError: The table cannot be read. The message names the row and column.
        Doubtful: It raises questions, which a `mapping` settles.
    """
    return propose_labels(source, **options).require()


def _read(grid: Grid, inquiry: Inquiry, read_round: Callable[..., LabelTable], only: str | None) -> LabelTable:
    if not len(grid.body):
        raise InputError(gettext("The table has a header but no answers."))
    history = keep_voting_readings(grid) + ([] if inquiry.keeps_rounds or only else keep_ground_truth_round(grid))
    casting = Casting(grid, inquiry)
    casting.ignore(history)
    cast_labels(casting)
    inquiry.halt_if_in_doubt()
    entries = find_entries(grid, inquiry)
    if not entries.arm.any():
        if only:
            raise InputError(
                gettext("The table has no rounds of a study, so none is %s. Give its column the role arm.")
                % quoted(only)
            )
        if inquiry.known_rounds:
            grid.notes.append(
                gettext("No column names the round, so these readings go to %s.") % inquiry.known_rounds[0]
            )
        return read_round(grid, entries)
    arms = name_arms(grid, inquiry, entries.arm)
    inquiry.halt_if_in_doubt()
    by_name = {
        name: entries.only(own) for at, name in enumerate(arms.names) if (own := arms.place[entries.arm] == at).any()
    }
    wanted = [name for name in by_name if only is None or folded(name) == folded(only)][
        : None if inquiry.keeps_rounds else 1
    ]
    if not wanted:
        raise InputError(gettext("The table has no such round. Its rounds are: %s.") % listed(by_name))
    if len(by_name) > len(wanted):
        grid.notes.append(
            gettext("Of the rounds %(by_name)s, only %(wanted)s was read. --round chooses another.")
            % {"by_name": listed(by_name), "wanted": wanted[0]}
        )
    first, *others = (replace(read_round(grid, by_name[name]), round_name=name) for name in wanted)
    sizes = (
        gettext("Round %(round_name)s: %(readings)s.")
        % {"round_name": each.round_name, "readings": counted(len(each.labels.image), "reading")}
        for each in others
    )
    return replace(
        first,
        other_rounds=tuple(others),
        description=" ".join([gettext("Round %s.") % first.round_name, first.description, *sizes]),
    )


def _read_round(grid: Grid, entries: Entries, inquiry: Inquiry, diagnosis: str | None, ordinal: Scales) -> LabelTable:
    entries, owners, first_occasion = _owned_entries(grid, inquiry, entries)
    found = by_key(grid, inquiry, find_answers(grid, inquiry, entries))
    if not found or not len(entries.row):
        raise InputError(gettext("The table has a header but no answers."))
    if inquiry.protocol is not None:
        diagnosis = inquiry.protocol.diagnosis
    else:
        diagnosis = named_diagnosis(found) if diagnosis is None else questions.named_among(found, diagnosis)

    joined = {key: answers.joined() for key, answers in found.items()}
    values = {key: Values(key, cells, inquiry) for key, (_, cells) in joined.items()}
    true_values = {
        key: Values(key, cells, inquiry)
        for key, cells in truth_cells(grid, inquiry, owners.images, found, diagnosis).items()
    }
    protocol, open_ended = _protocol(inquiry, values, true_values, diagnosis, ordinal)
    codes = {key: own.read(protocol.question(key), may_grow=key in open_ended) for key, own in values.items()}
    true_codes = {
        key: (own.cells, own.read(protocol.question(key), may_grow=key in open_ended))
        for key, own in true_values.items()
    }
    inquiry.halt_if_in_doubt()

    answered = {key: (joined[key][0][own != UNANSWERED], own[own != UNANSWERED]) for key, own in codes.items()}
    labels, entry_reading = assemble(grid, inquiry, protocol, entries, owners, answered)
    labels, entry_reading = _with_absences(grid, inquiry, labels, entry_reading, owners, found, values, codes)
    labels = without_unasked(grid, labels)
    if not len(labels.image):
        raise InputError(gettext("The table has a header but no answers."))
    is_named = inquiry.column_of("image") is not None or any(role.image for role in inquiry.roles.values())
    if not is_named:
        grid.notes.append(gettext("No column names the images, so they are numbered from 1 in row order."))
    _note_unblinded(grid)
    truth = truth_of(grid, inquiry, protocol, owners.images, true_codes) if true_codes else None
    details = (
        read_details(grid, inquiry, owners.images, row_images(grid, inquiry)) if inquiry.columns_of("field") else {}
    )
    remarks = remarks_of(grid, inquiry, entries, entry_reading, len(labels.image))
    comments = comments_of(grid, inquiry, entries, entry_reading, len(labels.image))
    return LabelTable(
        labels, _describe(grid, inquiry, labels, found), truth, comments, first_occasion, is_named, details, remarks
    )


def _owned_entries(grid: Grid, inquiry: Inquiry, entries: Entries) -> tuple[Entries, Owners, int | None]:
    """The entries that are not left out, whose they are, and the number of the first round."""
    if inquiry.column_of("image") is None and not any(role.image for role in inquiry.roles.values()):
        images = identify_images(grid, inquiry, row_images(grid, inquiry), np.zeros(len(grid.body), dtype=np.int32))
    else:
        images = identify_images(grid, inquiry, entries.image, entries.rater)
    raters, rounds = identify_raters(grid, inquiry, entries), order_rounds(grid, inquiry, entries)
    images = without_unread(inquiry, images, entries.image, raters.place[entries.rater] >= 0)
    is_named = (images.place[entries.image] >= 0) & (raters.place[entries.rater] >= 0)
    entries = entries.only(is_named & (rounds.rank[entries.round] != UNREAD))
    places = images.place[entries.image], raters.place[entries.rater], rounds.rank[entries.round]
    return entries, Owners(images, raters, *places), rounds.first


def _protocol(
    inquiry: Inquiry, values: Mapping[str, Values], truth: Mapping[str, Values], diagnosis: str | None, ordinal: Scales
) -> tuple[Protocol, set[str]]:
    """With the keys of the questions whose answers are whatever the table holds."""
    given = inquiry.protocol
    known = {question.key: question for question in given.questions} if given else {}
    for name, levels in ordinal.items() if given is None else ():
        key = questions.named_among(values, name)
        known[key] = questions.ordinal_question(key, levels)
    asked, open_ended = dict(known) if given else {}, set()
    for key, own in values.items():
        if key not in known or known[key].answers.are_yes_or_no:
            unlisted.recognise_ticks(own)
        if key in known or is_known_binary(key, own, values.keys()):
            asked[key] = recognise(own, known.get(key) or Question(key))
        elif implied := implied_question(own):
            asked[key] = recognise(own, implied)
        else:
            if key in truth:
                doubt_shifted_scale(truth[key], [text for text in own.open if _is_grade(text)])
            asked[key] = infer_question(own, true_answers=truth[key].open if key in truth else ())
            open_ended.add(key)
    for key, own in truth.items():
        asked[key] = recognise(own, asked[key], is_result=True, may_grow=key in open_ended)
    return given or protocol_of(asked.values(), diagnosis), open_ended


def _is_grade(text: str) -> bool:
    return number(text) is not None and not is_missing_code(text)


def _with_absences(
    grid: Grid,
    inquiry: Inquiry,
    labels: Labels,
    entry_reading: Positions,
    owners: Owners,
    found: Mapping[str, Answers],
    values: Mapping[str, Values],
    codes: Mapping[str, Codes],
) -> tuple[Labels, Positions]:
    protocol = labels.protocol
    ticked = unlisted.present_only(protocol, found, codes)
    if not ticked and not inquiry.given.unlisted:
        return labels, entry_reading
    mentioned, every = np.unique(owners.pair), len(labels.images) * len(labels.raters)
    unmade = next(iter(found.values())).of.blank
    blank = unmade + len(np.setdiff1d(mentioned, pairs_of(labels)))
    is_incomplete = len(np.unique(owners.image)) < len(mentioned) < every - unmade
    columns = unlisted.absent_columns(
        grid, inquiry, protocol, found, ticked, labels.answers, blank=blank, is_incomplete=is_incomplete
    )
    if not columns:
        return labels, entry_reading
    if inquiry.given.unlisted == "all-absent":
        limits.check_size(every * len(protocol.questions), limits.MAX_CELLS, gettext("readings × questions"))
        mentioned = np.arange(every)
    labels, entry_reading = with_empty_readings(labels, mentioned, entry_reading)
    for at in columns:
        key, gaps = protocol.keys[at], labels.answers[:, at] == UNANSWERED
        if key in found:
            gaps &= ~np.isin(pairs_of(labels), owners.pair[found[key].joined()[0][unlisted.said_missing(values[key])]])
        labels.answers[gaps, at] = 0
    kept = (labels.answers != UNANSWERED).any(axis=1)
    parts = {name: getattr(labels, name)[kept] for name in ("image", "rater", "occasion", "answers")}
    return replace(labels, **parts), np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[entry_reading]


def _note_unblinded(grid: Grid) -> None:
    column = grid.find(["blind"])
    if column is not None:
        seen = sum(uses for text, uses in grid.uses(column).items() if BINARY_WORDS.get(folded(text)) == 0)
        if seen:
            grid.notes.append(gettext("Marked as not blind, and read all the same: %s.") % counted(seen, "row"))


def _describe(grid: Grid, inquiry: Inquiry, labels: Labels, found: Collection[str]) -> str:
    repeated, images = int(np.count_nonzero(labels.occasion)), counted(len(labels.images), "image")
    size = gettext("%(readings)s of %(images)s by %(raters)s") % {
        "readings": counted(len(labels.image), "reading"),
        "images": images,
        "raters": counted(len(labels.raters), "rater"),
    }
    if inquiry.columns_of("count"):
        size = gettext("%(votes)s on %(images)s") % {
            "votes": counted(len(labels.image), "anonymous vote"),
            "images": images,
        }
    size += gettext(", including %s.") % counted(repeated, "repeat") if repeated else "."
    asked = [question for question in labels.protocol.questions if question.key in found]
    described = questions.describe_questions(asked, labels.protocol.diagnosis)
    return " ".join([f"{gettext(LAYOUTS[inquiry.mapping.layout])}: {size}", described, *grid.notes])
