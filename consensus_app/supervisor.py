"""The workers that `serve` starts, restarts and stops."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from importlib import import_module
from pathlib import Path

from annotations.jobs.registry import QUEUES
from consensus_app import forked_worker
from consensus_app.forked_worker import ForkedWorker

CHECK_SECONDS = 1.0
SHARED_MODULES = ("celery.apps.worker", "celery.concurrency.prefork", "celery.worker.consumer")  # loaded once for both

Process = subprocess.Popen[bytes] | ForkedWorker

logger = logging.getLogger(__name__)


class Workers:
    """One Celery worker per queue. Each leads a process group, so that its pool ends with it."""

    def __init__(self) -> None:
        self._processes: dict[str, Process] = {}
        self._stopped = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="supervisor", daemon=True)

    def __enter__(self) -> "Workers":
        """Call before any thread is started or connection opened. No work begins until `begin`."""
        if forked_worker.AVAILABLE:
            for module in SHARED_MODULES:
                import_module(module)
            for queue in QUEUES:
                self._processes[queue] = ForkedWorker(queue, _arguments(queue))
        return self

    def begin(self) -> None:
        for queue in QUEUES:
            if isinstance(forked := self._processes.get(queue), ForkedWorker):
                forked.begin()
            else:
                self._processes[queue] = _start(queue)
        self._watcher.start()

    def __exit__(self, *exception: object) -> None:
        """Jobs are safe to interrupt: their leases lapse, and the next start runs them again."""
        self._stopped.set()
        if self._watcher.is_alive():
            self._watcher.join()
        for process in self._processes.values():
            _end(process)

    def kill(self) -> None:
        """Waits for nothing, so a signal handler may call it."""
        self._stopped.set()
        for process in self._processes.values():
            _kill_group(process)

    def _watch(self) -> None:
        while not self._stopped.wait(CHECK_SECONDS):
            for queue, process in self._processes.items():
                if process.poll() is not None:
                    logger.warning("The %s worker stopped (%s). Starting another.", queue, process.returncode)
                    _end(process)
                    self._processes[queue] = _start(queue)


def _arguments(queue: str) -> list[str]:
    return ["--queue", queue, "--parent", str(os.getpid())]


def _start(queue: str) -> subprocess.Popen[bytes]:
    """As a new program, since a process with threads cannot safely fork."""
    command = [sys.executable, "-m", "consensus_app", "worker", *_arguments(queue)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[1], stdin=subprocess.DEVNULL, process_group=0)


def _kill_group(process: Process) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _end(process: Process) -> None:
    _kill_group(process)
    process.wait()


def end_with_parent(parent: int) -> None:
    """In a worker: if `serve` is killed outright, go too."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(CHECK_SECONDS / 2)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, name="parent", daemon=True).start()
