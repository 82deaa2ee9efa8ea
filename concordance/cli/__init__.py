"""The commands that work on files alone. Each is a module with `add_arguments(parser)` and `run(options)`."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module

from concordance.errors import InputError, describe_os_error

COMMANDS = {
    "analyze": "Measure agreement and infer the ground truth from a label table (CSV or XLSX).",
    "compare": "Compare two label sets (a rater's, a consensus or predictions): McNemar's test and Hamming distances.",
    "ability": "Estimate who is better at which diagnosis, allowing for how hard each case is.",
    "readers": "Measure readers' accuracy and ROC curves, and compare rounds, models and subgroups.",
    "plan": "Work out how many images and raters a study needs.",
    "regions": "Measure how drawn regions overlap, and make consensus masks.",
    "train": "Train an image classifier on a folder of images and a table of their labels.",
    "predict": "Write a model's probabilities and answers for every image in a folder.",
}


def run_command(name: str, arguments: Sequence[str]) -> None:
    """Run the command of this name, one of `COMMANDS`. Bad input raises `InputError`, and a wrong flag exits."""
    command = import_module(f"concordance.cli.{name}")
    parser = ArgumentParser(prog=f"dermconsensus {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    try:
        command.run(vars(parser.parse_args(arguments)))
    except OSError as error:
        raise InputError(describe_os_error(error)) from error


def main(name: str, arguments: Sequence[str]) -> None:
    """As `run_command`, but bad input is one message on standard error and a non-zero exit."""
    try:
        run_command(name, arguments)
    except InputError as error:
        sys.exit(str(error))
