import os
import signal
import sys
import threading
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection

from annotations.accounts import links, selectors
from annotations.commands import PlainCommand
from annotations.jobs import presence, sweep
from annotations.jobs import services as jobs
from concordance.errors import InputError
from consensus_app import folder_broker, home, upgrade, web_server
from consensus_app.supervisor import Workers

ALL_ADDRESSES = ("0.0.0.0", "::")


class Command(PlainCommand):
    help = "Migrate, then run the web server and the workers on this machine. Ctrl+C stops everything."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true", help="load a study on drawn images, and print logins for it")

    def handle(self, *args: Any, **options: Any) -> None:
        workers = Workers()
        # Every step of starting is safe to cut short.
        _on_stop(partial(_leave_now, workers))
        with home.only_server():
            folder_broker.empty_queue()
            with workers:
                server = _listen(options["host"], options["port"])
                notes = upgrade.migrate()
                workers.begin()
                notes += _load_demo() if options["demo"] else []
                if not selectors.admin_exists():
                    notes += ["Create the admin account with this one-time link:", f"  {links.setup_link()}"]
                threading.Thread(target=sweep.sweep_until, args=[threading.Event()], name="sweep", daemon=True).start()
                presence.announce_forever("scheduler")
                self.stdout.write("\n".join([f"dermconsensus is at {settings.PUBLIC_URL}/  (Ctrl+C stops it)", *notes]))
                self.stdout.flush()
                _on_stop(partial(_finish_requests, workers))
                with suppress(SystemExit):
                    server.run()
            _tidy_up()


def _tidy_up() -> None:
    with suppress(DatabaseError, InterfaceError):
        if not settings.REDIS_URL:  # with Redis, other hosts may have workers
            jobs.hand_back_running()
        if connection.vendor == "sqlite":  # so that the one file holds everything, for whoever copies just that
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _on_stop(action: Callable[[], NoReturn]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # ignored under nohup
            signal.signal(number, lambda *_: action())


def _leave_now(workers: Workers) -> NoReturn:
    workers.kill()
    os._exit(0)


def _finish_requests(workers: Workers) -> NoReturn:
    """waitress then gives running requests five seconds. A second Ctrl+C does not wait."""
    _on_stop(partial(_leave_now, workers))
    sys.exit(0)


def _listen(host: str, port: int) -> Any:
    from consensus_app.wsgi import application

    if not 1 <= port <= 65535:
        raise InputError("The port must be between 1 and 65535.")
    try:
        server = web_server.listen(application, host, port)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error}). Choose another with --host or --port.") from error
    name = "127.0.0.1" if host in ALL_ADDRESSES else f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append("*" if host in ALL_ADDRESSES and not settings.HOSTS else name)
    (settings.HOME / "address").write_text(f"http://{name}:{port}")
    settings.PUBLIC_URL = settings.CONFIGURED_URL or f"http://{name}:{port}"
    return server


def _load_demo() -> list[str]:
    from consensus_app.demo.loading import load_demo

    return load_demo()
