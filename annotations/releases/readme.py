"""The README of a release."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np

from annotations.regions.exporting import FILES as MASK_FILES
from annotations.releases.methods import methods_of
from annotations.releases.methods.design import truth_round_sentence
from annotations.releases.models import Release
from annotations.releases.published_snapshot import PublishedSnapshot
from annotations.releases.tables import Table
from annotations.studies.models import Mode
from concordance.labels import UNANSWERED, Labels, LabelSet
from concordance.learning.splits import SPLITS
from concordance.report.language import in_english, joined
from concordance.report.prose import readings_count
from concordance.text import counted
from concordance.truth.inference import IMAGE_AIDED

OTHER_FILES = {
    "protocol.json": "The questions, their answers and their definitions.",
    "statistics.json": "Agreement, accuracy and the fits, before adjudication.",
    "settings.json": "The method's settings. `seniority` ranks the raters by experience, lowest first. `uncorrected` "
    "holds readings as they stood at their blind repeat, for intra-rater kappa. Any `decisions` calibrate "
    "probabilities, and any `pictures` are what a model added to them.",
    "release.json": "The release's number, date, counts and splits. `readings` counts first readings, and "
    "`repeats` the rest.",
    "croissant.json": "Croissant metadata, which describes the columns.",
    "data/": "What `datasets.load_dataset` reads: a row per image, with any pictures and masks inside.",
    "tables/": "Each CSV table again in Parquet, which keeps its types. Croissant loaders read these.",
    "SHA256SUMS": "The checksum of every other file.",
}
ANSWERS = """\
In every table a blank is unanswered, and `?` is "cannot assess". A codeword shows them as `-` and `?`.
In consensus.csv, `Q_probability` is that of the answer given to question Q. `Q_probability_A` and `Q_votes_A` are
the probability and the votes of each answer A. `Q_status` is the answer's source:

| Status | Meaning |
|---|---|
| unanimous | Two or more raters answered, and all gave this answer. |
| single | One rater answered. |
| inferred | Raters differed, and this answer had the most votes; or none answered, and it is the reference. |
| split | Another answer had as many votes. The method, a casting vote or the reference chose between them. |
| overruled | Another answer had more votes. The method or the reference chose this one. |
| adjudicated | An adjudicator decided it. Its probability is given as 1. |
| tie, unread | There is no answer. |"""

PROBABILITIES = {
    "majority": "A probability is the answer's share of the votes, and not the chance that it is right.",
    "dawid-skene": "Dawid-Skene's probabilities are often too near 1, most of all in a small study.",
    "auto": "A probability is an estimate of the chance that the answer is right.",
    "image-aided": "A probability is an estimate of the chance that the answer is right.",
}
LOADING = """\
```python
datasets.load_dataset("path/to/this/folder")
```

Each question Q is a column, in which a choice of answers is a `ClassLabel` and -1 means no answer. `Q_probabilities`
and `Q_votes` follow its classes. `image` is the picture and `Q_mask` the consensus mask, where the release has them."""


def about(release: Release, published: PublishedSnapshot) -> str:
    analysis = published.analysis
    held = [counted(analysis.anonymous_votes, "anonymous vote")] if analysis.anonymous_votes else []
    if analysis.raters or not held:
        held.insert(0, f"{readings_count(analysis)} by {counted(len(analysis.raters), 'rater')}")
    size = f"{counted(len(published.images), 'image')}, with {', '.join(held)} and their consensus."
    if len(published.design.rounds) > 1:
        size += f" {truth_round_sentence(published)}"
    return "\n\n".join(filter(None, [f"{published.study.title}: {size}", release.description]))


def citation(release: Release, at: datetime) -> str:
    work = f"{release.study.title}, release {release.number} [Data set]"
    return f"{release.creator} ({at.year}). {work}." if release.creator else f"{work}, {at.year}."


def analyze_command(published: PublishedSnapshot) -> str:
    command = ["dermconsensus analyze readings.csv --protocol protocol.json --settings-file settings.json"]
    command += _meant_as_written("--value", published.snapshot.labels)
    if reference := published.snapshot.reference:
        command += ["--reference reference.csv", *_meant_as_written("--reference-value", reference)]
        if _might_list_only_what_is_present(reference):
            command.append("--reference-unlisted missing")
    return " ".join([*command, "--json"])


def _might_list_only_what_is_present(reference: LabelSet) -> bool:
    """`analyze` would ask whether the blanks in a column of ones mean absent."""
    return any(
        question.answers.are_yes_or_no and set(codes.tolist()) == {1, UNANSWERED}
        for question, codes in zip(reference.protocol.questions, reference.answers.T, strict=True)
    )


def _meant_as_written(flag: str, table: Labels | LabelSet) -> Iterator[str]:
    """`analyze` would ask about a 99 among small numbers, which in another table may stand for no answer."""
    for question, codes in zip(table.protocol.questions, table.answers.T, strict=True):
        if not question.answers.are_categories:
            texts = [question.answers.text(code) for code in np.unique(codes[codes >= 0])]
            for text in sorted(question.answers.read_together(texts)):
                yield shlex.quote(f"{flag}={text}={text}")


@in_english()
def readme(
    release: Release,
    published: PublishedSnapshot,
    *,
    at: datetime,
    tables: Sequence[Table],
    splits: Sequence[str],
    pictures: int,
) -> str:
    files = {table.file: table.meaning for table in tables} | OTHER_FILES
    if published.regions:
        files |= MASK_FILES | {"regions.json": "Agreement on where features lie, as `dermconsensus regions` gives it."}
    if pictures:
        files["images/"] = f"{counted(pictures, 'picture')}, upright, in sRGB and without metadata."
    parts = [
        _front_matter(splits),
        f"# {published.study.title}, release {release.number}",
        about(release, published),
        f"Built on {at:%Y-%m-%d} from revision {published.study.revision} of the study.",
        f"Cite as: {citation(release, at)}",
        f"Licence: {release.licence or 'none is stated, so ask the authors before passing it on.'}",
        "## Loading it",
        LOADING,
        "## Files",
        "\n".join(["| File | Holds |", "|---|---|", *(f"| {name} | {meaning} |" for name, meaning in files.items())]),
        ANSWERS,
        _probabilities(published),
        _typed_text(release),
        "## Checking it",
        *_checks(published),
        "## Splits",
        _splits(release, published, splits),
        "## Methods",
        *(f"**{paragraph.title}.** {paragraph.facts}" for paragraph in methods_of(published)),
    ]
    return "\n\n".join(parts) + "\n"


def _front_matter(splits: Sequence[str]) -> str:
    """Where Hugging Face's `datasets` finds each split."""
    files = (f"  - split: {split}\n    path: data/{split}-*.parquet" for split in SPLITS if split in splits)
    return "\n".join(["---", "configs:", "- config_name: default", "  data_files:", *files, "---"])


def _checks(published: PublishedSnapshot) -> list[str]:
    if not published.analysis.readings:
        return ["```sh\nsha256sum -c SHA256SUMS\n```"]
    said = "The second command prints statistics.json, when run with the software that release.json names."
    if published.snapshot.agreement_images is not None:
        said += " Without `--settings-file`, agreement would cover every image, which adaptive reading can bias."
    return [f"```sh\nsha256sum -c SHA256SUMS\n{analyze_command(published)}\n```", said]


def _probabilities(published: PublishedSnapshot) -> str:
    analysis, said = published.analysis, []
    if analysis.categorical:
        said.append(PROBABILITIES[analysis.method])
        if analysis.settings.anchor:
            said.append("An answer taken from the reference has 1.")
    for question in published.study.protocol.questions:
        if merged_by := question.answers.merged_by.lower():
            said.append(f"For {question.key} there is no probability, and inferred means the {merged_by}.")
        if question.only_if:
            said.append(
                f"{question.key} is unread where the answer to {question.only_if.question} does not call for it."
            )
    return " ".join(said)


def _typed_text(release: Release) -> str:
    names = "Images are named by number." if release.rename_images else "Images have their own names."
    sites = (
        "Sites are as typed." if release.typed_sites else "A site is a body region, or blank if none was recognised."
    )
    return f"{names} {sites} Raters, lesions and patients have new identifiers."


def _splits(release: Release, published: PublishedSnapshot, splits: Sequence[str]) -> str:
    unlinked = sum(not (entry.lesion or entry.patient) for entry in published.entries)
    sizes = Counter(splits)
    placed = (
        "so that every answer is spread over the splits in those shares, the rarest first"
        if release.stratified
        else "at random, or so as to meet the shares where chance would miss them by far"
    )
    text = (
        "Images of one patient, of one lesion, or that were recognised as near-duplicates form a group, and each group "
        f"lies in one split. With {release.validation_percent}% asked for validation and {release.test_percent}% for "
        f"test, the images number {joined(f'{sizes[split]:,} in {split}' for split in SPLITS)}. A new group is placed "
        f"{placed}. With the same options, a group keeps "
        "its split from one release to the next, unless it is joined to another or a split would be left nearly empty."
    )
    if published.study.method == IMAGE_AIDED:
        text += (
            " The validation and test splits hold people's answers alone, by Auto, and their votes taught the image "
            "model nothing. picture_changes.csv lists what it changed in the train split."
        )
        if published.study.mode == Mode.ADAPTIVE:
            text += " The pictures did help to decide how many people read each image."
        if published.answers_with_status("adjudicated"):
            text += " Adjudicators could see the model's suggestion, and their decisions stand in every split."
    if unlinked:
        text += (
            f" No lesion or patient is recorded for {counted(unlinked, 'image')}. Two different photographs of one "
            "lesion among them could be in different splits."
        )
    return text
