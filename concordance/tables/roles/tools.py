"""The exports of other tools and archives: which of their columns are bookkeeping, and which rows unfinished."""

import re
from collections.abc import Callable, Iterable
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from concordance.protocol.spelling import BINARY_WORDS, answer_key
from concordance.report.language import gettext
from concordance.tables import headers
from concordance.tables.items import unwrapped
from concordance.tables.mapping import UNFINISHED, Column, worded
from concordance.tables.questions import match_question
from concordance.tables.roles import clues
from concordance.tables.roles.casting import Casting
from concordance.text import counted, folded, listed

_LABEL_STUDIO = ("annotation_id", "lead_time", "agreement", "inner_id", "draft_id", "was_cancelled", "project")
_QUALTRICS = (
    *("startdate", "enddate", "status", "ipaddress", "progress", "duration_(in_seconds)", "finished", "recordeddate"),
    *("recipientlastname", "recipientfirstname", "recipientemail", "externalreference", "externaldatareference"),
    *("locationlatitude", "locationlongitude", "distributionchannel", "userlanguage", "q_recaptchascore", "responseid"),
)
_QUALTRICS_EXTRAS = re.compile(r".*_(text|first_click|last_click|page_submit|click_count|do(_.*)?)")
_QUALTRICS_NO_RESPONSE = ("1", "2", "8", "9", "12", "17", "survey preview", "survey test", "spam")
_REDCAP = ("event_name", "repeat_instrument", "repeat_instance", "data_access_group", "survey_identifier")
_REDCAP_BOX = re.compile(r"(?P<field>.+?)(___(?P<code>.+)| \(choice=(?P<label>.+)\))")


def recognise_tool(casting: Casting) -> None:
    keys = set(casting.keys)
    for name, fits, cast in (
        ("Label Studio", {"annotation_id", "annotator"} <= keys, _label_studio),
        ("Mechanical Turk", "workerid" in keys and any(key.startswith("answer_") for key in keys), _mechanical_turk),
        ("Qualtrics", "responseid" in keys and bool(keys & {"startdate", "recordeddate", "finished"}), _qualtrics),
        ("REDCap", "record_id" in keys or any(key.startswith("redcap_") for key in keys), _redcap),
    ):
        if fits:
            casting.tool = name
            casting.grid.notes.append(gettext("Its columns are those of an export from %s.") % name)
            cast(casting)
            for column in casting.answering:
                casting.grid.rewrite(column, unwrapped)
            return


def _ignore(casting: Casting, is_bookkeeping: Callable[[str], object]) -> None:
    casting.ignore(at for at in casting.free if is_bookkeeping(casting.keys[at]) and not casting.is_declared(at))


def _settle_unfinished(casting: Casting, rows: NDArray[np.bool_], what: str) -> None:
    grid, inquiry = casting.grid, casting.inquiry
    if not rows.any():
        return
    numbers = listed(grid.row_name(row) for row in np.flatnonzero(rows).tolist())
    if not inquiry.given.unfinished:
        inquiry.ask(
            ("unfinished",),
            gettext("Some rows are %(what)s: %(numbers)s.") % {"what": what, "numbers": numbers},
            worded(UNFINISHED),
        )
    if inquiry.given.unfinished != "read":
        grid.notes.append(
            gettext("Left out as %(what)s: %(rows)s.") % {"what": what, "rows": counted(int(rows.sum()), "row")}
        )
        grid.keep_rows(~rows)


def _label_studio(casting: Casting) -> None:
    _ignore(casting, _LABEL_STUDIO.__contains__)
    if casting.cast("image", headers.IMAGE) is None:
        _cast_pictures(casting, casting.free)


def _cast_pictures(casting: Casting, columns: Iterable[int]) -> None:
    """A project's own name for its pictures is known by their file names."""
    firsts = {column: next(iter(casting.grid.uses(column)), "") for column in columns}
    found = [column for column, text in firsts.items() if text and clues.images_among([text], casting.inquiry)]
    if len(found) == 1:
        casting.give(found[0], Column("image"))


def _mechanical_turk(casting: Casting) -> None:
    grid = casting.grid
    if "assignmentstatus" in casting.keys:
        rejected = grid.rows_with(casting.keys.index("assignmentstatus"), lambda text: folded(text) == "rejected")
        _settle_unfinished(casting, rejected, gettext("assignments that were rejected"))
    casting.cast("rater", ["workerid"])
    inputs = [column for column in casting.free if casting.keys[column].startswith("input_")]
    answers = [column for column in casting.answering if casting.keys[column].startswith("answer_")]
    casting.ignore(column for column in casting.free if column not in inputs and column not in answers)
    for column in inputs + answers:
        title = casting.titles[column][len("Input.") + (column in answers) :]
        casting.retitle(column, re.sub(r"(?<=.)\.(labels?|on)$", "", title))
    if casting.cast("image", headers.IMAGE + headers.IMAGE_STAND_INS) is None:
        _cast_pictures(casting, inputs)
    if casting.one("image") is None and len(inputs) == 1:
        casting.give(inputs[0], Column("image"))
    if casting.one("image") is not None:
        casting.ignore(column for column in inputs if column in casting.free)


def _qualtrics(casting: Casting) -> None:
    grid = casting.grid
    if "status" in casting.keys:
        trials = grid.rows_with(casting.keys.index("status"), lambda text: folded(text) in _QUALTRICS_NO_RESPONSE)
        _settle_unfinished(casting, trials, gettext("previews, tests or spam"))
    if casting.inquiry.has_raters:
        casting.cast("rater", (*headers.RATER, *headers.RATER_STAND_INS, "responseid"))
    _ignore(casting, lambda key: key in _QUALTRICS or _QUALTRICS_EXTRAS.fullmatch(key))
    captions = {column: grid.captions.get(column, "") for column in casting.answering}
    protocol = casting.inquiry.protocol
    for column, caption in captions.items():
        parts = [part.strip() for part in caption.removesuffix(" - Selected Choice").split(" - ")]
        if len(parts) == 2 and clues.images_among(parts, casting.inquiry):  # a loop, or the row of a matrix
            casting.tiers[column] = (parts[0], parts[1])
        elif protocol and match_question(protocol, caption.rstrip("?")):
            casting.retitle(column, caption.rstrip("?"))
    if casting.find(headers.IMAGE) is None and not casting.tiers and len(captions) > 1:
        _name_by_difference(casting, captions)


def _name_by_difference(casting: Casting, captions: dict[int, str]) -> None:
    """Where "Is pic01 a BCC?" differs from the next wording in one word, that word is the image."""
    words = {column: caption.split() for column, caption in captions.items()}
    start, end = _shared_words(list(words.values())), _shared_words([each[::-1] for each in words.values()])
    own = {column: " ".join(each[start : len(each) - end]).strip("?:,()") for column, each in words.items()}
    are_single_words = start + end > 0 and all(len(name.split()) == 1 for name in own.values())
    are_images = len(clues.images_among(list(own.values()), casting.inquiry)) == len(own)
    if are_images or (are_single_words and len(set(own.values())) == len(own)):
        for column, name in own.items():
            casting.retitle(column, name)
    else:
        _name_by_mention(casting, words)


def _name_by_mention(casting: Casting, words: dict[int, list[str]]) -> None:
    """A survey also asks about the respondent, or several things of each image."""
    parts = {}
    for column, each in words.items():
        bare = [word.strip("?:,()") for word in each]
        if len(images := clues.images_among(bare, casting.inquiry)) == 1:
            parts[column] = images[0], " ".join(word for word in bare if word != images[0])
    if len({question for _, question in parts.values()}) > 1:
        casting.tiers |= parts
    elif len(parts) > 1:
        for column, (image, _) in parts.items():
            casting.retitle(column, image)


def _shared_words(texts: list[list[str]]) -> int:
    return sum(1 for _ in takewhile(lambda words: len(set(words)) == 1, zip(*texts, strict=False)))


def _redcap(casting: Casting) -> None:
    grid = casting.grid
    statuses = [at for at in casting.free if casting.keys[at] == "complete?" or casting.keys[at].endswith("_complete")]
    casting.ignore(column for column in statuses if not casting.is_declared(column))
    _ignore(casting, lambda key: key.endswith("_timestamp") or key.removeprefix("redcap_") in _REDCAP)
    boxes = {at: box for at in casting.answering if (box := _REDCAP_BOX.fullmatch(casting.titles[at]))}
    choices = [box["code"] or box["label"] for box in boxes.values()]
    for (column, box), choice in zip(boxes.items(), choices, strict=True):
        is_plain = choices.count(choice) == 1 and not choice.isdigit()
        casting.retitle(column, choice if is_plain else f"{box['field']} {choice}")
    record = casting.find(["record_id"])
    if record is not None:
        _cast_record(casting, record)
    if boxes:  # a form that nobody opened is exported with every box unticked
        asked = [at for at in casting.free if casting.keys[at] not in headers.NEVER_ANSWERS and at not in boxes]
        untouched = ~grid.body[:, asked].any(axis=1) & grid.body[:, list(boxes)].any(axis=1)
        for column in boxes:
            untouched &= grid.rows_with(column, lambda text: BINARY_WORDS.get(answer_key(text)) != 1)
        incomplete = np.zeros(len(grid.body), dtype=bool)
        for column in statuses:
            incomplete |= grid.rows_with(column, lambda text: answer_key(text) in ("0", "incomplete"))
        _settle_unfinished(casting, untouched & incomplete, gettext("incomplete forms with nothing ticked"))


def _cast_record(casting: Casting, record: int) -> None:
    """A record is whatever no other column names."""
    has_image = casting.one("image") is not None or casting.find(headers.IMAGE + headers.IMAGE_STAND_INS) is not None
    has_rater = casting.one("rater") is not None or casting.find(headers.RATER + headers.RATER_STAND_INS) is not None
    titles = [casting.titles[column] for column in casting.answering if column != record]
    if has_image:
        casting.ignore([record])
    elif len(clues.images_among(titles, casting.inquiry)) > len(titles) / 2:
        casting.give(record, Column("ignored" if has_rater else "rater"))
    elif not has_rater and record not in casting.given and casting.inquiry.has_raters and _is_survey(casting, titles):
        casting.ask(
            record, gettext("may number the images, or the people who answered the survey."), ["image", "rater"]
        )
        casting.inquiry.halt_if_in_doubt()
    else:
        casting.give(record, Column("image"))
        if casting.inquiry.has_raters and not has_rater and casting.repeats(record):
            _ask_about_events(casting)


def _is_survey(casting: Casting, titles: list[str]) -> bool:
    is_timed = any(key.endswith(("_timestamp", "survey_identifier")) for key in casting.keys)
    return is_timed and not clues.most(titles, lambda title: clues.is_rater(title, casting.inquiry))


def _ask_about_events(casting: Casting) -> None:
    for column, key in enumerate(casting.keys):
        is_event = key.removeprefix("redcap_") in ("event_name", "repeat_instance")
        if is_event and column not in casting.given and len(casting.grid.uses(column)) > 1:
            cause = gettext("tells the rows of a record apart, and may name the raters or the rounds.")
            casting.ask(column, cause, ["rater", "round", "ignored"])
            casting.inquiry.halt_if_in_doubt()
