"""The commands that need no server, run in the test's own process."""

import io
from contextlib import redirect_stderr, redirect_stdout

from concordance.cli import run_command


def command(name, *arguments):
    """Prints as the command does, and raises `InputError` where it would refuse."""
    run_command(name, [str(argument) for argument in arguments])


def printed_by(name, *arguments):
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
        command(name, *arguments)
    return printed.getvalue()
