"""Jobs that misbehave, and a way to stop a real job part-way so that a kill is sure to land inside it."""

import os
import signal
import time
from dataclasses import replace

from django.conf import settings

from annotations.consensus import fitting
from annotations.jobs.registry import job_kind, kinds
from annotations.studies.services import images


def wait_if_asked(name):
    """The first process to find the file `hold-NAME` renames it to `held-NAME-PID`, and waits until that is gone."""
    held = settings.HOME / f"held-{name}-{os.getpid()}"
    try:
        (settings.HOME / f"hold-{name}").rename(held)
    except FileNotFoundError:
        return
    while held.exists():
        time.sleep(0.1)


def _holding(function, name):
    def call(*arguments, **options):
        wait_if_asked(name)
        return function(*arguments, **options)

    return call


fitting.store_result = _holding(fitting.store_result, "recompute")
images.attach_images = _holding(images.attach_images, "import")


@job_kind("drill.raises", backoff=0.2)
def raises(run):
    raise ZeroDivisionError


@job_kind("drill.kills-itself", seconds=60, attempts=2)
def kills_itself(run):
    os.kill(os.getpid(), signal.SIGKILL)


@job_kind("drill.overruns", seconds=1)
def overruns(run):
    time.sleep(3600)


@job_kind("drill.ignores-its-limit", seconds=1, attempts=1)
def ignores_its_limit(run):
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    time.sleep(3600)


@job_kind("drill.slow")
def slow(run):
    """Runs until the file `finish` appears. Each start leaves a line in `starts`."""
    with (settings.HOME / "starts").open("a") as starts:
        print(run.job.pk, file=starts)
    while not (settings.HOME / "finish").exists():
        run.progress(0, 1)
        time.sleep(0.2)
    return {"worker": os.getppid()}


kinds["drill.quick"] = replace(kinds["drill.slow"], handler=lambda run: None, seconds=120, lane=None)
