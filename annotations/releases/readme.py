"""The README of a release."""

from collections.abc import Sequence
from datetime import datetime

from annotations.releases.edition import Edition
from annotations.releases.methods import methods_of
from annotations.releases.models import Release
from annotations.releases.tables import Table
from concordance.tables.names import counted

OTHER_FILES = {
    "protocol.json": "The questions, their answers and their definitions.",
    "statistics.json": "Agreement, accuracy and the fits, before adjudication.",
    "settings.json": "The method's settings. `seniority` ranks the raters by experience, lowest first. `uncorrected` "
    "holds readings as they stood at their blind repeat, for intra-rater kappa.",
    "release.json": "The release's number, date, counts and splits.",
    "croissant.json": "Croissant metadata, which describes the columns.",
    "SHA256SUMS": "The checksum of every other file.",
}
ANSWERS = """\
In every table a blank is unanswered, and `?` is "cannot assess". A codeword shows them as `-` and `?`.
In consensus.csv, `Q_probability` is that of the answer given to question Q, and `Q_status` is its source:

| Status | Meaning |
|---|---|
| unanimous | Two or more raters answered, and all gave this answer. |
| single | One rater answered. |
| inferred | Raters differed, and this answer had the most votes. |
| split | Another answer had as many votes. The method, a casting vote or the reference chose between them. |
| overruled | Another answer had more votes. The method or the reference chose this one. |
| adjudicated | An adjudicator decided it. Its probability is given as 1. |
| tie, unread | There is no answer. |"""


def about(release: Release, edition: Edition) -> str:
    analysis = edition.analysis
    size = (
        f"{counted(len(edition.images), 'image')}, with {counted(analysis.readings + analysis.repeats, 'reading')} "
        f"by {counted(len(analysis.raters), 'rater')} and their consensus."
    )
    return "\n\n".join(filter(None, [f"{edition.study.title}: {size}", release.description]))


def citation(release: Release, at: datetime) -> str:
    work = f"{release.study.title}, release {release.number} [Data set]"
    return f"{release.creator} ({at.year}). {work}." if release.creator else f"{work}, {at.year}."


def analyze_command(edition: Edition) -> str:
    reference = " --reference reference.csv" if edition.snapshot.reference else ""
    return (
        f"dermconsensus analyze readings.csv --protocol protocol.json --settings-file settings.json{reference} --json"
    )


def readme(release: Release, edition: Edition, *, at: datetime, tables: Sequence[Table], pictures: int) -> str:
    files = {table.file: table.meaning for table in tables} | OTHER_FILES
    if pictures:
        files["images/"] = f"{counted(pictures, 'picture')}, upright, in sRGB and without metadata."
    parts = [
        f"# {edition.study.title}, release {release.number}",
        about(release, edition),
        f"Built on {at:%Y-%m-%d} from revision {edition.study.revision} of the study.",
        f"Cite as: {citation(release, at)}",
        f"Licence: {release.licence or 'none is stated, so ask the authors before passing it on.'}",
        "## Files",
        "\n".join(["| File | Holds |", "|---|---|", *(f"| {name} | {meaning} |" for name, meaning in files.items())]),
        ANSWERS,
        "## Checking it",
        *_checks(edition),
        "## Splits",
        _splits(release, edition),
        "## Methods",
        *(f"**{section.title}.** {section.facts}" for section in methods_of(edition)),
    ]
    return "\n\n".join(parts) + "\n"


def _checks(edition: Edition) -> list[str]:
    if not edition.analysis.readings:
        return ["```sh\nsha256sum -c SHA256SUMS\n```"]
    adaptive = edition.snapshot.agreement_images is not None
    return [
        f"```sh\nsha256sum -c SHA256SUMS\n{analyze_command(edition)}\n```",
        "The second command prints statistics.json, when run with the software that release.json names."
        + " Without `--settings-file`, agreement would cover every image, which adaptive reading biases." * adaptive,
    ]


def _splits(release: Release, edition: Edition) -> str:
    unlinked = sum(not (entry.lesion or entry.patient) for entry in edition.entries)
    text = (
        f"Images that share a lesion or a patient form a group. Each group went at random to validation "
        f"({release.validation_percent}%), test ({release.test_percent}%) or training, so the shares are met on "
        "average. At the same shares, a group keeps its split from one release to the next unless its lesions or "
        "patients change."
    )
    if unlinked:
        text += (
            f" No lesion or patient is recorded for {counted(unlinked, 'image')}. Each is a group of its own, so two "
            "pictures of one lesion among them could be in different splits."
        )
    return text
