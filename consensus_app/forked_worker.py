"""A worker that is a fork of `serve`, so that the two share the memory of all that is loaded."""

import contextlib
import gc
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import NoReturn

from django.conf import settings
from django.core.management import call_command

# On macOS a fork is unsafe once system libraries are loaded.
AVAILABLE = sys.platform == "linux"


class ForkedWorker:
    """It waits for `begin`. Make it while the process has no thread, connection or socket, which it would inherit."""

    def __init__(self, queue: str, arguments: list[str]) -> None:
        self.returncode: int | None = None
        waiting, self._beginning = os.pipe()
        gc.freeze()  # a collection writes to every object that it visits, and so copies its page
        self.pid = os.fork()
        if not self.pid:
            os.close(self._beginning)
            _work(queue, arguments, waiting)
        os.close(waiting)
        os.setpgid(self.pid, self.pid)

    def begin(self) -> None:
        """The site's address is known only now, and mail needs it."""
        with contextlib.suppress(BrokenPipeError):  # it has been killed, which `poll` will say
            os.write(self._beginning, f"{settings.PUBLIC_URL}\n".encode())
        os.close(self._beginning)

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int | None:
        return self._reap(0)

    def _reap(self, options: int) -> int | None:
        if self.returncode is None:
            pid, status = os.waitpid(self.pid, options)
            if pid:
                self.returncode = os.waitstatus_to_exitcode(status)
        return self.returncode


def _work(queue: str, arguments: list[str], waiting: int) -> NoReturn:
    """It must never return into `serve`'s own code."""
    status = 1
    try:
        _become_worker(queue)
        with open(waiting) as pipe:
            address = pipe.readline().strip()
        if address:  # otherwise `serve` has died
            settings.PUBLIC_URL = address
            call_command("worker", *arguments)
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else 1
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)


def _become_worker(queue: str) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    with contextlib.suppress(OSError):
        Path("/proc/self/comm").write_text(f"worker-{queue}")  # for `top`, since the command line is still `serve`'s
