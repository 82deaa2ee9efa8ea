"""The `dermconsensus` command, which `manage.py` also runs."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from concordance import cli

HELP = ("help", "--help", "-h")
NOT_ON_WINDOWS = (
    "The server does not run on Windows itself. Install WSL with `wsl --install` and run it there, or use Docker."
)
INTERRUPTED = 130
ON_ONE_THREAD = ("analyze", "compare", "plan", "readers", "regions")


def main() -> None:
    command = sys.argv[1] if sys.argv[1:] else "help"
    if command == "serve":
        signal.signal(signal.SIGINT, lambda *_: os._exit(0))  # an exception could surface inside any import
    try:
        _run(command)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _run(command: str) -> None:
    arguments = sys.argv[2:]
    if command in ("version", "--version"):
        from importlib.metadata import version

        print(f"dermconsensus {version('dermconsensus')}")
    elif command in cli.COMMANDS:
        _run_on_files(command, arguments)
    elif command == "help" and arguments and arguments[0] in cli.COMMANDS:
        cli.main(arguments[0], ["--help"])
    else:
        _run_in_django(command)
        if command in HELP and not arguments:
            print("\n[on files, with no server]", *cli.COMMANDS, sep="\n    ")


@contextmanager
def _loading() -> Iterator[None]:
    """What imports make lives as long as the process, so looking for garbage in it is wasted, also at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _run_on_files(command: str, arguments: list[str]) -> None:
    if command in ON_ONE_THREAD:  # more BLAS threads would only spin
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    with _loading():
        import_module(f"concordance.cli.{command}")
    cli.main(command, arguments)


def _run_in_django(command: str) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    from concordance.data_folder import data_folder
    from consensus_app import home

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "consensus_app.settings")
    if command not in HELP:  # help leaves no state behind
        if sys.platform == "win32":
            sys.exit(NOT_ON_WINDOWS)
        os.umask(0o077)  # the folder may have been made by someone else, open to all
        try:
            home.prepare()
        except OSError as error:
            sys.exit(f"Cannot use {data_folder()}: {error.strerror}. Set DERMCONSENSUS_HOME to a writable folder.")
    try:
        import consensus_app.settings  # noqa: F401  (Django would hide a refusal behind "Unknown command")
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    with _loading():
        django.setup()
    execute_from_command_line(sys.argv)
