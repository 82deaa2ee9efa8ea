"""What test_decoding.py has a decoding process do."""

import os
import signal
import time


def process_id(picture):
    time.sleep(0.02)
    return os.getpid()


def hang_once(picture, note):
    if not note.exists():
        note.write_text(str(os.getpid()))
        time.sleep(120)
    return len(picture)


def die(picture):
    os.kill(os.getpid(), signal.SIGKILL)


def run_out_of_memory(picture):
    raise MemoryError
