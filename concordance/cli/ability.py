"""Rater ability from a label table, with no server or database."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tqdm import tqdm

from concordance import ability
from concordance.ability.comparison import SCALES, check_threshold
from concordance.ability.extra import require_extra
from concordance.ability.models import FORMS, PRIORS
from concordance.cli.output import print_json, print_text
from concordance.cli.table_options import add_shared_options, load_protocol
from concordance.cli.table_reading import FIRST, REFERENCE, Tables, add_table_flags, reading_tables
from concordance.errors import InputError
from concordance.labels import Labels, LabelSet
from concordance.protocol import Protocol
from concordance.report.ability.document import ability_document
from concordance.report.ability.sentences import multiple_comparisons
from concordance.tables import propose_labels
from concordance.tables.questions import require_question
from concordance.text import listed
from concordance.to_json import to_json
from concordance.truth.inference import DEFAULT_METHOD, METHODS

MAX_COMPARED_RATERS = 50


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("labels", metavar="LABELS", help="A label table (CSV or XLSX).")
    truth = parser.add_mutually_exclusive_group()
    truth.add_argument("--truth-column", metavar="NAME", help="A column of LABELS that holds the true answers.")
    truth.add_argument("--reference", metavar="FILE", help="True answers, such as biopsy results.")
    truth.add_argument(
        "--against",
        choices=("leave-one-out", "consensus"),
        help="With no true answers: score each rater by the consensus of the others, or of everyone.",
    )
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD, help="For --against. Default: auto.")
    parser.add_argument("--question", metavar="NAME", help="The question to score. Default: the diagnosis.")
    parser.add_argument("--repeats", action="store_true", help="Allow repeat reads. Only the first is scored.")
    parser.add_argument("--model", choices=(*FORMS, "all"), default="r", help="Default: r. all ranks the seven.")
    parser.add_argument("--prior", choices=PRIORS, default="half-normal", help="On α. Default: half-normal.")
    parser.add_argument("--folds", type=int, default=0, metavar="K", help="Add K-fold cross-validation.")
    parser.add_argument("--draws", type=int, metavar="N", help="For each of four chains. Default: up to 2000.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--threshold", type=float, default=ability.DEFAULT_THRESHOLD, help="For a single comparison. Default: 0.94."
    )
    parser.add_argument("--posterior", metavar="OUT.nc", help="Write the draws here, for arviz.from_netcdf.")
    add_shared_options(parser)
    add_table_flags(parser, REFERENCE, "how to read the reference")


def run(options: dict[str, Any]) -> None:
    check_threshold(options["threshold"])
    settings = ability.Settings(seed=options["seed"], draws=options["draws"], folds=options["folds"])
    models = ability.MODELS if options["model"] == "all" else (ability.Model(options["model"], options["prior"]),)
    if options["posterior"]:
        _check_destination(Path(options["posterior"]))
    with reading_tables(options) as tables:
        labels, truth = _read(tables, options)
    if options["dry_run"]:
        return
    responses, descriptions = _responses(labels, truth, options), tables.descriptions
    require_extra()

    fitted: list[ability.Score] = []
    for model in models:
        latest = _fit_with_bar(responses, model, settings)
        fitted.append(latest.ability.score)
        ranking = ability.rank_models(fitted)
        if ranking.first_choice == model.key:
            chosen = latest
    if options["posterior"]:
        chosen.posterior.save(options["posterior"])
    if options["json"]:
        print_json(descriptions, _as_json(chosen.ability, ranking, options["threshold"]))
    else:
        print_text(descriptions, ability_document(chosen.ability, ranking, options["threshold"]))


def _read(tables: Tables, options: dict[str, Any]) -> tuple[Labels, LabelSet | None]:
    table = tables.read(
        options["labels"],
        FIRST,
        propose_labels,
        protocol=load_protocol(options["protocol"]),
        diagnosis=options["diagnosis"] or options["question"],
        question=options["question"],
        repeats=options["repeats"],
        truth_column=options["truth_column"],
    )
    if options["reference"]:
        return table.labels, tables.reference(
            options["reference"], table.labels, inferred=not options["protocol"]
        ).label_set
    return table.labels, None if options["against"] else table.truth


def _responses(labels: Labels, truth: LabelSet | None, options: dict[str, Any]) -> ability.Responses:
    if truth is None and not options["against"]:
        raise InputError(
            "There is no truth to score the raters against. Give --truth-column NAME or --reference FILE, "
            "or use the other raters' consensus with --against leave-one-out."
        )
    question = _question(labels.protocol, options["question"], truth)
    if truth is not None:
        return ability.against_reference(labels, question, truth)
    leave_out = options["against"] == "leave-one-out"
    return ability.against_consensus(labels, question, options["method"], leave_out=leave_out)


def _question(protocol: Protocol, named: str | None, truth: LabelSet | None) -> str:
    if named:
        return require_question(protocol, named).key
    keys = [question.key for question in protocol.categorical] or list(protocol.keys)
    if truth is not None:
        columns = zip(truth.protocol.questions, truth.answers.T, strict=True)
        keys = [q.key for q, answers in columns if q.answers.are_categories and (answers >= 0).any()] or keys
    if len(keys) == 1:
        return keys[0]
    if protocol.diagnosis is not None and protocol.diagnosis in keys:
        return protocol.diagnosis
    raise InputError(f"Say which question to score, with --question: {listed(keys)}.")


def _check_destination(path: Path) -> None:
    """Before the fit, so that a slip does not cost its minutes."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"--posterior {path}: give a file name in a folder that exists.")
    if path.exists() and path.suffix != ".nc":
        raise InputError(f"--posterior would overwrite {path}. Give a new name, or one that ends in .nc.")


def _fit_with_bar(responses: ability.Responses, model: ability.Model, settings: ability.Settings) -> ability.Fit:
    with tqdm(total=1, disable=None, leave=False, bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}") as bar:

        def show(share: float, message: str) -> None:
            bar.n = share
            bar.set_description_str(f"{model.title}: {message}")

        return ability.fit(responses, model, settings, show)


def _as_json(result: ability.Ability, ranking: ability.Ranking, threshold: float) -> dict[str, Any]:
    compared = result.score.converged and len(result.raters) <= MAX_COMPARED_RATERS
    pairs = [ability.compare_all(result, scale=scale, threshold=threshold) for scale in SCALES] if compared else []
    return result.to_dict(draws=False) | {
        "conclusions": ability.conclusions(result, threshold),
        "cautions": ability.cautions(result),
        "comparisons": to_json([pair for scale in pairs for pair in scale]),
        "multiple_comparisons": multiple_comparisons(result),
        "ranking": ranking.to_dict(),
    }
