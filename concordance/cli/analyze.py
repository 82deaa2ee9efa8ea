"""Agreement and the ground truth from a label table, with no server or database."""

import csv
import io
import math
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from concordance.agreement.retest import Uncorrected
from concordance.analysis import analyze
from concordance.cli.output import print_json, print_text
from concordance.cli.saved_settings import load_settings
from concordance.cli.table_options import add_shared_options, load_protocol
from concordance.cli.table_reading import FIRST, REFERENCE, add_table_flags, reading_tables
from concordance.errors import InputError
from concordance.labels import UNANSWERED, Labels
from concordance.protocol.conditions import ruled_out
from concordance.report.analysis.document import analysis_document
from concordance.tables import csv_chunks, propose_labels, write_xlsx
from concordance.tables.headers import BY_ANSWER_MARKS, MOST_ANSWER_COLUMNS
from concordance.text import folded, listed, quoted
from concordance.truth.inference import DEFAULT_METHOD, EVERY_METHOD, IMAGE_AIDED, STATUSES, UNREAD, Consensus
from concordance.votes import vote_counts


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("labels", metavar="LABELS", help="A table of raters' answers, in any usual layout.")
    truth = parser.add_mutually_exclusive_group()
    truth.add_argument("--reference", metavar="FILE", help="True answers, such as biopsy results.")
    truth.add_argument("--truth-column", metavar="NAME", help="A column of LABELS that holds the true answers.")
    parser.add_argument("--anchor", action="store_true", help="Let the true answers guide the ground truth.")
    parser.add_argument("--seniority", metavar="R1,R2,..", help="Raters, most experienced first, to settle ties.")
    parser.add_argument(
        "--ordinal",
        metavar="Q=a,b,c",
        action="append",
        default=[],
        help="An ordinal question's scale, lowest first.",
    )
    parser.add_argument("--repeats", action="store_true", help="A rater may read an image again, in file order.")
    parser.add_argument(
        "--pool-repeats",
        action="store_true",
        help="Give the models every repeat as more evidence, as Dawid and Skene did. Implies --repeats.",
    )
    parser.add_argument("--round", metavar="NAME", help="Which round of a study to analyse. Default: the first.")
    parser.add_argument("--method", choices=EVERY_METHOD, help=f"Default: {DEFAULT_METHOD}.")
    parser.add_argument("--images", metavar="DIR", help="The pictures, for --method image-aided.")
    parser.add_argument("--metadata", metavar="FILE", help="Their lesions and patients, if LABELS does not give them.")
    parser.add_argument("--settings-file", metavar="FILE", help="A release's settings.json. Other options overrule it.")
    parser.add_argument("--consensus", metavar="OUT.csv", help="Write the ground truth here, as CSV or .xlsx.")
    parser.add_argument("--soft-labels", action="store_true", help="Add every answer's probability and votes to it.")
    parser.add_argument("--question", metavar="NAME", help="The question of a table with a column per rater.")
    add_shared_options(parser)
    add_table_flags(parser, REFERENCE, "how to read the reference")


def run(options: dict[str, Any]) -> None:
    saved = load_settings(options["settings_file"])
    anchor, method = options["anchor"] or saved.anchor, options["method"] or saved.method
    if method == IMAGE_AIDED and not options["images"] and saved.pictures is None:
        raise InputError("--method image-aided needs the pictures: give their folder in --images.")
    if method != IMAGE_AIDED and (options["images"] or options["metadata"]):
        raise InputError("--images and --metadata are only for --method image-aided.")
    if options["consensus"]:
        inputs = [options[name] for name in ("labels", "reference", "protocol", "settings_file", "mapping", "metadata")]
        _refuse_overwriting(options["consensus"], inputs)
    protocol, ordinal = load_protocol(options["protocol"]), _scales(options["ordinal"])
    with reading_tables(options) as tables:
        table = tables.read(
            options["labels"],
            FIRST,
            propose_labels,
            protocol=protocol,
            diagnosis=options["diagnosis"],
            ordinal=ordinal,
            question=options["question"],
            repeats=options["repeats"] or options["pool_repeats"],
            truth_column=options["truth_column"],
            round_name=options["round"],
        )
        reference = table.truth
        if options["reference"]:
            reference = tables.reference(options["reference"], table.labels, inferred=protocol is None).label_set
    if options["dry_run"]:
        return
    if anchor and reference is None:
        raise InputError("--anchor needs true answers: give --reference or --truth-column.")
    descriptions, pictures = tables.descriptions, saved.evidence(table.labels)
    if options["images"]:
        from concordance.cli.pictures import learn_from_folder  # slow to import

        pictures = learn_from_folder(options["images"], table.labels, options["labels"], options["metadata"])
    analysis = analyze(
        table.labels,
        reference=reference,
        seniority=_seniority(options["seniority"], table.labels.raters) or saved.seniority,
        method=method,
        anchor=anchor,
        agreement_images=saved.agreement_mask(table.labels.images),
        pool_repeats=options["pool_repeats"],
        uncorrected=[Uncorrected(**reading) for reading in saved.uncorrected],
        decided=saved.decided(table.labels),
        pictures=pictures,
    )
    if options["consensus"]:
        _write_consensus(
            analysis.consensus[analysis.method],
            table.labels if options["soft_labels"] else None,
            Path(options["consensus"]),
        )
        which = f"{analysis.method} consensus" if analysis.categorical else "consensus"
        descriptions.append(f"The {which} was written to {options['consensus']}.")
    if options["json"]:
        print_json(descriptions, analysis.to_dict())
    else:
        print_text(descriptions, analysis_document(analysis))


def _items(text: str) -> list[str]:
    """A list separated by commas, in which an item that holds a comma is in double quotes."""
    return [item.strip() for item in next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])]


def _scales(given: Sequence[str]) -> dict[str, list[str]]:
    scales = {}
    for text in given:
        key, _, levels = (part.strip() for part in text.partition("="))
        if not key or len(_items(levels)) < 2:
            raise InputError(f"--ordinal {text}: give a question and its answers, lowest first, as grade=low,mid,high.")
        if key in scales:
            raise InputError(f"--ordinal gives two scales for {key}.")
        scales[key] = _items(levels)
    return scales


def _seniority(given: str | None, raters: Sequence[str]) -> dict[str, float]:
    """Ranks stand in for years of experience: only their order counts. Raters not named share the last."""
    names = list(filter(None, _items(given or "")))
    known = {folded(rater): rater for rater in raters}
    ranks: dict[str, float] = {}
    for place, name in enumerate(names):
        rater = name if name in raters else known.get(folded(name))
        if rater is None:
            raise InputError(f"--seniority: there is no rater {quoted(name)}. The raters are {listed(raters)}.")
        if rater in ranks:
            raise InputError(f"--seniority names {rater} twice.")
        ranks[rater] = float(len(names) - place)
    return dict.fromkeys(raters, 0.0) | ranks if ranks else {}


def _refuse_overwriting(output: str, inputs: Sequence[str | None]) -> None:
    if Path(output).exists() and any(name and Path(name).exists() and Path(name).samefile(output) for name in inputs):
        raise InputError(f"--consensus would overwrite {output}, which is an input. Give another name.")


def _consensus_rows(consensus: Consensus, labels: Labels | None) -> Iterator[Sequence[object]]:
    """Given the `labels`, with every answer's probability and votes."""
    categorical = consensus.protocol.categorical if labels else ()
    levels = list(dict.fromkeys(level for question in categorical for level in question.levels))[:MOST_ANSWER_COLUMNS]
    votes = {question.key: vote_counts(labels, question.key).astype(int) for question in categorical if labels}
    by_answer = [f"answer{mark}{level}" for mark in BY_ANSWER_MARKS for level in levels]
    yield "image", "question", "answer", "probability", "status", *by_answer
    out = ruled_out(consensus.protocol, consensus.answers)
    arrays = (consensus.answers, UNANSWERED), (consensus.probability, math.nan), (consensus.status, UNREAD)
    columns = [np.where(out, blank, array) for array, blank in arrays]
    for row, image in enumerate(consensus.images):
        cells = (array[row].tolist() for array in columns)
        for question, code, probability, status in zip(consensus.protocol.questions, *cells, strict=True):
            shown = None if math.isnan(probability) else round(probability, 6)
            chances, counts = {}, {}
            if question.key in votes and status != UNREAD:
                own = consensus.posteriors[consensus.protocol.index(question.key)][row].round(6)
                chances = dict(zip(question.levels, own.tolist(), strict=True))
                counts = dict(zip(question.levels, votes[question.key][row].tolist(), strict=True))
            soft = (*map(chances.get, levels), *map(counts.get, levels))
            yield image, question.key, question.answers.text(code), shown, STATUSES[status], *soft


def _write_consensus(consensus: Consensus, labels: Labels | None, path: Path) -> None:
    content = io.BytesIO()  # an earlier file is replaced only by a whole one
    if path.suffix.lower() == ".xlsx":
        write_xlsx(_consensus_rows(consensus, labels), content, "Consensus")
    else:
        content.writelines(csv_chunks(_consensus_rows(consensus, labels)))
    path.write_bytes(content.getbuffer())
