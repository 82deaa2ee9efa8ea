"""The `dermconsensus` command, which `manage.py` also runs."""

import os
import signal
import sys

from concordance import cli

HELP = ("help", "--help", "-h")
NOT_ON_WINDOWS = (
    "The server does not run on Windows itself. Install WSL with `wsl --install` and run it there, or use Docker."
)
INTERRUPTED = 130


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
        cli.main(command, arguments)
    elif command == "help" and arguments and arguments[0] in cli.COMMANDS:
        cli.main(arguments[0], ["--help"])
    else:
        _run_in_django(command)
        if command in HELP and not arguments:
            print("\n[on files, with no server]", *cli.COMMANDS, sep="\n    ")


def _run_in_django(command: str) -> None:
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
    execute_from_command_line(sys.argv)
