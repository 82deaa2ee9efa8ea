"""Run heavy code in a fresh process: JAX and PyTorch are unsafe across fork, and cannot be interrupted from within."""

import json
import os
import subprocess
import sys
import threading
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.utils.module_loading import import_string

from concordance.errors import InputError
from concordance.report.language import use_catalogue

if TYPE_CHECKING:
    from annotations.jobs.run import Run

NICENESS = 10


def call_isolated(run: "Run", function: str, **arguments: Any) -> Any:
    """Call `function(progress=..., **arguments)`, named by its dotted path, in a low-priority process.

    Arguments and result are JSON; pass large data as paths. `progress(done, total, message="")` reaches the job.
    Django is not set up there. The process ends when the job is cancelled or the worker dies.
    """
    search_path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "PYTHONPATH": search_path},
    )
    latest: dict[str, Any] = {}

    def listen() -> None:
        for line in child.stdout or ():
            latest.update(json.loads(line))

    listener = threading.Thread(target=listen, daemon=True)
    with child:
        try:
            print(json.dumps([function, arguments, run.job.language]), file=child.stdin, flush=True)
            listener.start()
            while listener.is_alive():
                listener.join(0.2)
                run.progress(*latest.get("progress", (0, 0)))
        finally:
            child.kill()
    if "refusal" in latest:
        raise InputError(latest["refusal"])
    if "result" not in latest:
        raise ChildProcessError(f"{function} ended without a result")
    return latest["result"]


def _serve_one_call() -> None:
    function, arguments, language = json.loads(sys.stdin.readline())
    use_catalogue(language)
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what libraries print must not mix with replies
    os.nice(NICENESS)

    def reply(**message: Any) -> None:
        replies.write(json.dumps(message) + "\n")
        replies.flush()

    def progress(done: int, total: int, message: str = "") -> None:
        reply(progress=[int(done), int(total), message])

    def exit_with_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    try:
        reply(result=import_string(function)(progress=progress, **arguments))
    except InputError as error:
        reply(refusal=str(error))
    except Exception as error:  # its text may quote a patient's data, so the log gets only its place and type
        sys.exit("".join(traceback.format_tb(error.__traceback__)) + type(error).__name__)


if __name__ == "__main__":
    _serve_one_call()
