"""What `train` and `predict` share: their cache, and a progress bar on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from concordance.cli.output import remark
from concordance.data_folder import data_folder
from concordance.learning.folders import Workbench


@contextmanager
def workbench() -> Iterator[Workbench]:
    with tqdm(file=sys.stderr, disable=None, leave=False) as bar:

        def progress(done: int, total: int, message: str) -> None:
            if done == 0:
                bar.reset(total)
            bar.set_description(message, refresh=False)
            bar.update(done - bar.n)

        def note(message: str) -> None:
            bar.clear()
            remark(message)

        yield Workbench(data_folder() / "cache", progress, note)
