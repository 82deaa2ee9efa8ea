"""Run benchmarks in turn at another commit and here, and print each figure that differs with its ratio.

python -m benchmarks.beside 3580f55 recompute dashboard "exports release report"

Each side runs its own copy of the benchmark in this environment. A figure is the least of its runs.

A file of benchmarks/ that the other commit lacks is copied there, as is any named by `--copy`. It then runs with that
commit's product and helpers, so it may use only what both sides have, such as HTTP, `big_study` and `OneMachine`.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FIGURE = re.compile(r"\d[\d,]*(?:\.\d+)?")


def export(commit: str, folder: Path) -> Path:
    tree = folder / "tree"
    tree.mkdir()
    (folder / "shared").symlink_to(ROOT.parent / "shared")  # where the benchmarks look for public data
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "x"], cwd=tree, input=archive.stdout, check=True)
    return tree


def lend_benchmarks(tree: Path, replaced: list[str]) -> None:
    for file in (ROOT / "benchmarks").glob("*.py"):
        copy = tree / "benchmarks" / file.name
        if file.stem in replaced or not copy.exists():
            shutil.copy(file, copy)


def lines_of(benchmark: str, tree: Path, bytecode: Path) -> list[str]:
    name, *arguments = shlex.split(benchmark)
    environment = os.environ | {"PYTHONPATH": str(tree), "PYTHONPYCACHEPREFIX": str(bytecode), "OMP_NUM_THREADS": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-m", f"benchmarks.{name}", *arguments]
    output = subprocess.run(command, cwd=tree, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [" ".join(line.split()) for line in output.splitlines()]


def value(figure: str) -> float:
    return float(figure.replace(",", ""))


def least(runs: tuple[str, ...]) -> str:
    """One line of output, with the least of each figure over its runs."""
    figures = (min(column, key=value) for column in zip(*map(FIGURE.findall, runs), strict=False))
    return FIGURE.sub(lambda found: next(figures, found[0]), runs[0])


def compared(there: str, here: str) -> str:
    if FIGURE.sub("", there) != FIGURE.sub("", here):
        return f"there: {there}\n here: {here}"
    earlier = iter(FIGURE.findall(there))

    def with_ratio(found: re.Match[str]) -> str:
        was, now = next(earlier), found[0]
        if was == now:
            return now
        return f"[{was} → {now}: {value(now) / value(was):.2f}×]" if value(was) else f"[{was} → {now}]"

    return FIGURE.sub(with_ratio, here)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("benchmarks", nargs="+", metavar="BENCHMARK", help="Its name, quoted with any arguments.")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--copy", action="append", default=[], metavar="NAME", help="Use this tree's file on both sides."
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trees, bytecode = (export(options.commit, Path(folder)), ROOT), Path(folder, "bytecode")
        lend_benchmarks(trees[0], options.copy)
        for benchmark in options.benchmarks:
            runs = [[lines_of(benchmark, tree, bytecode) for tree in trees] for _ in range(options.runs)]
            there, here = ([*map(least, zip(*side, strict=True))] for side in zip(*runs, strict=True))
            print(f"== {benchmark}", *map(compared, there, here), sep="\n", flush=True)
            print(*there[len(here) :], *here[len(there) :], sep="\n", flush=True)


if __name__ == "__main__":
    main()
