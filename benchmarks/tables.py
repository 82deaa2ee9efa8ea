"""How fast tables are read and written, for a simulated study of 100,000 images, four raters and eight questions."""

import io
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from concordance import BCC_PROTOCOL
from concordance.tables import csv_chunks, read_labels, write_xlsx

IMAGES, RATERS, XLSX_READINGS = 100_000, 4, 40_000
EXTRAS = ("codeword", "occasion", "revision", "blind", "surplus", "seconds", "submitted_at", "flag", "comment")


def readings() -> Iterator[tuple[str, str, list[int]]]:
    answers = np.random.default_rng(0).integers(0, 2, (IMAGES * RATERS, len(BCC_PROTOCOL.keys)), dtype=np.int8)
    for row, given in enumerate(answers):
        yield f"ISIC_{row // RATERS:07}", f"D{row % RATERS + 1}", given.tolist()


def export_rows(count: int) -> Iterator[Sequence[object]]:
    yield "image", "rater", *BCC_PROTOCOL.keys, *EXTRAS
    for row, (image, rater, given) in zip(range(count), readings(), strict=False):
        word, submitted = "".join(map(str, given[:7])), f"2026-01-01T00:00:00.{row:06}+00:00"
        yield image, rater, *given, word, 0, 1, 1, 0, row % 300 / 10, submitted, "", ""


def long_rows() -> Iterator[Sequence[object]]:
    yield "image", "rater", "question", "answer"
    for image, rater, given in readings():
        for key, answer in zip(BCC_PROTOCOL.keys, given, strict=True):
            yield image, rater, key, answer


def report(name: str, work: Callable[[], object], target: str) -> None:
    start = time.process_time()
    work()
    print(f"{name:<52}{time.process_time() - start:7.2f} s of CPU   {target}", flush=True)


def main() -> None:
    rows, workbook = list(export_rows(XLSX_READINGS)), io.BytesIO()
    report("Write 20,000 readings of 19 cells as CSV", lambda: list(csv_chunks(rows[:20_001])), "target 0.25 s")
    report(f"Write {XLSX_READINGS:,} readings as XLSX", lambda: write_xlsx(rows, workbook, "Readings"), "")
    report(f"Read {XLSX_READINGS:,} readings from XLSX", lambda: read_labels(workbook.getvalue()), "")
    for name, table in ("400,000 readings", export_rows(IMAGES * RATERS)), ("3,200,000 answers", long_rows()):
        report(f"Read {name} from CSV", partial(read_labels, b"".join(csv_chunks(table))), "target 10 s")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
