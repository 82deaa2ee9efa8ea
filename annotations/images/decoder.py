"""The program of a decoding process. It answers each pickled call on standard input with a pickled outcome."""

import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import BinaryIO

from concordance.errors import InputError
from concordance.report.language import use_catalogue

NICENESS = 10
MOST_CPU_SECONDS = 120  # for one picture; the largest allowed takes a fraction of this
CHECK_SECONDS = 0.2


def main(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # after Ctrl+C, the server still finishes its requests
    os.nice(NICENESS)
    with suppress(OSError):  # when Linux runs out of memory, it should end this process first
        Path("/proc/self/oom_score_adj").write_text("1000")
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    with os.fdopen(os.dup(1), "wb") as replies, suppress(EOFError):
        os.dup2(2, 1)  # what libraries print must not mix with replies
        while True:
            _answer(sys.stdin.buffer, replies)


def _answer(calls: BinaryIO, replies: BinaryIO) -> None:
    function, arguments, language = pickle.load(calls)
    use_catalogue(language)
    signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)  # its signal ends the process
    try:
        outcome = "result", resolve_name(function)(*arguments)
    except InputError as error:
        outcome = "refusal", str(error)
    except Exception as error:  # its text may quote a patient's data
        outcome = "failure", type(error).__name__
    pickle.dump(outcome, replies)
    replies.flush()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(CHECK_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]))
