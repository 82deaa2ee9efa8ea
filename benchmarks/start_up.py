"""The CPU time of short commands, and the memory of an idle `serve`. Needs Linux.

Memory is the proportional set size (PSS) summed over all of `serve`'s processes, so a shared page counts once.
"""

import resource
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.big_study import simulated_table
from tests.installation import OneMachine, Stopped, current_agreement

RUNS = 5
IDLE_SECONDS = 15


def cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def least_cpu_seconds(site, *command):
    times = []
    for _ in range(RUNS):
        before = cpu_of_children()
        site.manage(*command)
        times.append(cpu_of_children() - before)
    return min(times)


def time_commands():
    with Stopped() as site, tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "labels.csv")
        table.write_bytes(simulated_table(10, 3, 3))
        site.env["OMP_NUM_THREADS"] = "1"
        print(f"analyze, with OMP_NUM_THREADS=1: {least_cpu_seconds(site, 'analyze', table):.2f} s of CPU")
        del site.env["OMP_NUM_THREADS"]
        print(f"analyze: {least_cpu_seconds(site, 'analyze', table):.2f} s of CPU")
        print(f"help: {least_cpu_seconds(site, 'help'):.2f} s of CPU")


def report_idle(site, when):
    time.sleep(IDLE_SECONDS)
    server = psutil.Process(site.processes["serve"].pid)
    family = [server, *server.children(recursive=True)]
    megabytes = sum(process.memory_full_info().pss for process in family) / 1e6
    seconds = sum(sum(process.cpu_times()[:4]) for process in family)
    print(f"Idle serve, {when}: {megabytes:.0f} MB in {len(family)} processes, {seconds:.1f} s of CPU so far")


def use(site):
    """A small study from import to export, so that the web server and the workers have loaded what they need."""
    boss = site.add_users(boss={"admin": True})["boss"]
    boss.post("studies/", json={"slug": "s", "title": "S"}).raise_for_status()
    boss.post("studies/s/labels/", files={"file": ("labels.csv", simulated_table(204, 4, 4))}).raise_for_status()
    current_agreement(boss, "s")
    boss.get("studies/s/consensus.csv").raise_for_status()


def main():
    time_commands()
    with OneMachine() as site:
        report_idle(site, "after its first start")
        use(site)
        report_idle(site, "after a study's first results")


if __name__ == "__main__":
    main()
