import gc
import os
import warnings
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from threadpoolctl import threadpool_limits

from annotations.commands import PlainCommand
from annotations.jobs import presence, slots
from annotations.jobs.registry import QUEUES, Lane
from concordance.errors import InputError
from consensus_app import supervisor
from consensus_app.celery import app

CONCURRENCY = {"live": 2, "long": 3}
NICENESS = 5  # a rater's request comes before a recompute


class Command(PlainCommand):
    help = (
        "Run a Celery worker: `live` keeps statistics current, `long` does imports, fits, training, releases and mail."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=QUEUES, required=True)
        parser.add_argument(
            "--concurrency", type=int, help="jobs at once (default: 2 live, 3 long), and one more for quick jobs"
        )
        parser.add_argument("--parent", type=int, help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        queue = options["queue"]
        if options["parent"]:
            supervisor.end_with_parent(options["parent"])
        processes = CONCURRENCY[queue] if options["concurrency"] is None else options["concurrency"]
        if processes < 1:
            raise InputError("The concurrency must be at least 1.")
        lanes = _lanes(queue, processes)
        slots.limit(lanes)
        if queue == "live":
            threadpool_limits(1)  # more BLAS threads speed no recompute, and spin on the cores that raters need
            os.environ["OMP_NUM_THREADS"] = "1"  # the same, where the pool is spawned
        os.nice(NICENESS)
        warnings.simplefilter("ignore", SecurityWarning)  # about root, and recommends an option that we do not have
        os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
        signals.setup_logging.connect(lambda **_: None, weak=False)  # keep Django's logging
        signals.worker_ready.connect(lambda **_: presence.announce_forever(queue), weak=False)
        worker = app.Worker(
            queues=[queue],
            hostname=f"{queue}-{os.getpid()}@{os.uname().nodename}",
            concurrency=sum(lanes.values()) + 1,
            pool="prefork",  # the only pool that enforces time limits
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        gc.freeze()  # so that the pool's processes go on sharing these pages
        worker.start()
        raise SystemExit(worker.exitcode)


def _lanes(queue: str, processes: int) -> dict[Lane, int]:
    if queue == "long":
        return {"slow": processes}
    return {"fit": max(1, processes // 2), "follow": processes - processes // 2}
