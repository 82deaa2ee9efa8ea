"""What submit plus next costs in server and database CPU, and how soon results follow a label.

Real processes on both profiles, over HTTP.
"""

import argparse
import contextlib
import random
import statistics
import time

import psutil

from benchmarks.big_study import seed
from concordance import BCC_PROTOCOL
from tests.installation import OneMachine, Production, current_agreement, wait_until

ROUNDS = 400
DESIGNS = {
    "everyone reads all": {},
    "6 readings per image": {"mode": "fixed", "readings_per_image": 6, "balanced": False},
}


def family(pid):
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def servers(site):
    """The web server and the database. SQLite is inside the former, as is `serve`'s sweep."""
    if isinstance(site, OneMachine):
        return [psutil.Process(site.processes["serve"].pid)]
    return [
        process for pid in (site.processes["web"].pid, site.postgres.pid, site.redis.pid) for process in family(pid)
    ]


def cpu_seconds(site):
    total = 0
    for process in servers(site):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


@contextlib.contextmanager
def live_worker_paused(site):
    worker = family(site.processes["worker-live"].pid)
    for process in worker:
        process.suspend()
    yield
    for process in worker:
        process.resume()


def read_one(client, slug, rng):
    (assignment,) = client.get(f"studies/{slug}/next/").raise_for_status().json()["assignments"]
    answers = {key: int(rng.random() < 0.3) for key in BCC_PROTOCOL.keys}
    client.put(f"assignments/{assignment['id']}/reading/", json={"answers": answers}).raise_for_status()


def prepare(site, slug, images, raters, per_image, **settings):
    tokens = seed(site, slug, images, raters, per_image, **settings)
    manager = site.client(tokens.pop("manager"))
    current_agreement(manager, slug)
    return manager, [site.client(token) for token in list(tokens.values())[:10]]


def milliseconds_each(site, slug, raters):
    rng = random.Random(0)
    for rater in raters:
        read_one(rater, slug, rng)
    before, rounds = cpu_seconds(site), ROUNDS - len(raters)
    for turn in range(rounds):
        read_one(raters[turn % len(raters)], slug, rng)
    return 1000 * (cpu_seconds(site) - before) / rounds


def seconds_to_results(manager, slug, raters):
    rng, delays = random.Random(1), []
    for turn in range(20):
        current_agreement(manager, slug)
        time.sleep(rng.uniform(0.1, 0.3))
        read_one(raters[turn % len(raters)], slug, rng)
        start = time.perf_counter()
        wait_until(lambda: manager.get(f"studies/{slug}/agreement/").json()["current"], every=0.02)
        delays.append(time.perf_counter() - start)
    return statistics.median(delays), max(delays)


def at_the_papers_size(name, site):
    _, raters = prepare(site, "cost", 204, 4, 1)
    print(f"{name}: submit plus next costs {milliseconds_each(site, 'cost', raters):.1f} ms of CPU (target 20)")
    manager, raters = prepare(site, "lag", 204, 4, 3)
    median, longest = seconds_to_results(manager, "lag", raters)
    print(f"{name}: results are current {median:.2f} s after a label, {longest:.2f} s at worst (target 1)")


def by_size(site):
    """With the live worker paused, since its reads of the database are not the request's."""
    for number, (design, settings) in enumerate(DESIGNS.items()):
        costs = []
        for images in (204, 100_000):
            slug = f"size{number}-{images}"
            _, raters = prepare(site, slug, images, 200, 4, **settings)
            site.python("from django.db import connection; connection.cursor().execute('VACUUM ANALYZE')")
            with live_worker_paused(site):
                costs.append(milliseconds_each(site, slug, raters))
        small, large = costs
        print(f"{design}: {small:.1f} ms at 204 images, {large:.1f} at 100,000: {large / small:.2f}× (target 1.5)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small-only", action="store_true", help="leave out the studies of 100,000 images")
    options = parser.parse_args()
    with OneMachine() as site:
        at_the_papers_size("One machine", site)
    with Production(fast=False, WEB_CONCURRENCY="2") as site:
        at_the_papers_size("Production", site)
        if not options.small_only:
            by_size(site)


if __name__ == "__main__":
    main()
