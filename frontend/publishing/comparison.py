"""What changed between two releases, in the words that pages use."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotations.releases.changes import Changes, Listing
from concordance.intervals import Estimate
from concordance.protocol import Protocol
from concordance.report import cells, numbers, table
from concordance.report.names import method_name, status_names

Row = dict[str, Any]


class ImageChanges(NamedTuple):
    """A table whose rows have an image's `number` and name, `what` changed, `before` and `after`."""

    title: str
    subject: str
    listing: Listing
    folded: bool = False


def _setting_names() -> dict[str, str]:
    return {
        "title": _("Title"),
        "description": _("Description"),
        "method": _("Method"),
        "anchor": _("Anchored on the reference"),
        "validation_percent": _("Validation (%)"),
        "test_percent": _("Test (%)"),
        "stratified": _("Every answer spread over the splits"),
        "pictures": _("Pictures included"),
        "references": _("Images with a reference"),
        "rename_images": _("Numbers in place of names"),
        "typed_sites": _("Sites as typed"),
        "licence": _("Licence"),
        "creator": _("Credit"),
        "study_open": _("The study was open"),
        "seniority": _("Raters' ranks by experience"),
        "agreement_images": _("Agreement is limited to this many images"),
        "software": _("Software"),
    }


def setting_rows(changes: Changes) -> Iterator[tuple[str, str, str]]:
    def text(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return _("yes") if value else _("no")
        if isinstance(value, dict):
            value = ", ".join(f"{rater}: {rank:g}" for rater, rank in value.items())
        if value in (None, ""):
            return _("none")
        return method_name(value) if name == "method" else str(value)

    for name, (before, after) in changes.settings.items():
        yield _setting_names()[name], text(name, before), text(name, after)


def protocol_sentences(changes: Changes) -> Iterator[str]:
    sentences = {
        "added": _("“%s” was added."),
        "removed": _("“%s” was removed."),
        "answers": _("“%s” has other answers to choose from, so the answers given are not compared."),
        "described": _("“%s” is worded or asked differently."),
    }
    for row in changes.protocol_changes:
        yield sentences[row["change"]] % row["label"]


def kappa_table(changes: Changes) -> list[table.Table]:
    rows = [
        table.Row(
            found["label"],
            [
                cells.count(found["answers_changed"]),
                *(cells.estimate(Estimate(**found[side])) for side in ("kappa_before", "kappa_after")),
            ],
        )
        for found in changes.questions
        if found["kappa_before"] and found["kappa_after"]
    ]
    head = [_("Question"), _("Answers changed"), *(_("Release %d") % n for n in (changes.before, changes.after))]
    return [table.Table(_("Fleiss' kappa in each release, with 95% intervals."), head, rows)] if rows else []


def image_tables(changes: Changes, protocol: Protocol) -> list[ImageChanges]:
    """Those that have rows. `protocol` is the later release's."""
    questions = {question.key: question for question in protocol.questions}
    details = {
        "age": _("Age"),
        "sex": _("Sex"),
        "site": _("Site"),
        "lesion": _("Lesion"),
        "patient": _("Patient"),
        "picture": _("Picture"),
        "marks": _("Raters' marks"),
        "masks": _("Consensus masks"),
    }
    kinds = {"added": _("Added"), "removed": _("Removed"), "corrected": _("Corrected")}

    def answer(key: str, text: str) -> str:
        return questions[key].answers.word_for(text) if key in questions else text

    def title(key: str) -> str:
        return questions[key].title if key in questions else key

    def consensus(row: Row) -> Row:
        def side(found: Row) -> str:
            status = status_names(questions[row["question"]].answers.merged_by)[found["status"]]
            return f"{answer(row['question'], found['answer'])} ({status.lower()})" if found["answer"] else status

        return {"what": title(row["question"]), "before": side(row["before"]), "after": side(row["after"])}

    def reference(row: Row) -> Row:
        sides = {side: answer(row["question"], row[side]) for side in ("before", "after")}
        return {"what": title(row["question"]), **sides}

    def detail(row: Row) -> Row:
        length = 12 if row["field"] in ("picture", "marks", "masks") else None  # of its checksum
        return {"what": details[row["field"]], "before": row["before"][:length], "after": row["after"][:length]}

    def reading(row: Row) -> Row:
        def side(answers: Row) -> str:
            return "; ".join(f"{title(key)}: {answer(key, text) or '–'}" for key, text in answers.items())

        rater = _("%s, repeat") % row["rater"] if row["occasion"] > 1 else row["rater"]
        return {"what": f"{kinds[row['change']]}: {rater}", "before": side(row["before"]), "after": side(row["after"])}

    def probability(row: Row) -> Row:
        return {
            "what": title(row["question"]),
            "before": numbers.decimal(row["before"], 4),
            "after": numbers.decimal(row["after"], 4),
        }

    def worded(listing: Listing, words: Callable[[Row], Row]) -> Listing:
        return Listing(listing.count, [row | words(row) for row in listing.listed])

    question = _("Question")
    tables = [
        ImageChanges(_("Consensus answers"), question, worded(changes.answers_changed, consensus)),
        ImageChanges(_("Reference results"), question, worded(changes.references_changed, reference)),
        ImageChanges(_("Details and pictures"), _("Detail"), worded(changes.details_changed, detail)),
        ImageChanges(_("Same answer, new source"), question, worded(changes.sources, consensus)),
        ImageChanges(_("Readings"), _("Reading"), worded(changes.readings_changed, reading), folded=True),
        ImageChanges(
            _("Same answer, new probability"), question, worded(changes.probabilities_changed, probability), folded=True
        ),
    ]
    return [table for table in tables if table.listing.count]
