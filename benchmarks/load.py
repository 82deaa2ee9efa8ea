"""200 simulated raters on PostgreSQL, Redis and gunicorn, in a study of 100,000 images and 400,000 readings.

Each rater submits, asks for the next image and fetches it, every 5 s; then ever more often, until the server saturates.
A submission's time counts from when it was due, so a server that falls behind cannot hide it. All on loopback.
"""

import argparse
import bisect
import http.client
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psycopg2

from benchmarks.big_study import seed
from concordance import BCC_PROTOCOL
from tests.installation import Production, current_agreement, wait_until
from tests.servers import HOST

RATERS, IMAGES, SLUG = 200, 100_000, "load"
INTERVALS = (5, 4, 3.33, 2.5, 2, 1.5, 1, 0.5)


class Rater:
    def __init__(self, port, token):
        self.connection, self.rng = http.client.HTTPConnection(HOST, port, timeout=30), random.Random(token)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.assignment = None
        self.acknowledged = 0

    def call(self, method, path, body=None):
        self.connection.request(method, path, body and json.dumps(body), self.headers)
        response = self.connection.getresponse()
        content = response.read()
        if response.status != 200:
            raise OSError(f"{method} {path}: {response.status}")
        return content

    def advance(self):
        (self.assignment,) = json.loads(self.call("GET", f"/api/v1/studies/{SLUG}/next/"))["assignments"]

    def submit(self):
        answers = {key: int(self.rng.random() < 0.25) for key in BCC_PROTOCOL.keys}
        self.call("PUT", f"/api/v1/assignments/{self.assignment['id']}/reading/", {"answers": answers})
        self.acknowledged += 1

    def work(self, start, end, interval):
        """Seconds taken by each round's three requests, and the errors."""
        rounds, errors = [], []
        for due in np.arange(start + self.rng.random() * interval, end, interval):
            time.sleep(max(0, due - time.monotonic()))
            if time.monotonic() > end:
                break
            marks = [due]
            try:
                for step in (self.submit, self.advance, lambda: self.call("GET", self.assignment["image_url"])):
                    step()
                    marks.append(time.monotonic())
                rounds.append(np.diff(marks))
            except (OSError, http.client.HTTPException) as error:
                errors.append(error)
            self.connection.close()  # one per round, as a browser would after the server's keep-alive ran out
        return rounds, errors


def revisions_of(cursor):
    """The study's, and its result's."""
    cursor.execute("SELECT s.revision, r.revision FROM studies_study s JOIN consensus_result r ON r.study_id = s.id")
    return cursor.fetchone()


def watch_lag(database_url, stopped):
    """The greatest age of a change that the stored result did not yet cover."""
    times, revisions, worst = [], [], 0.0
    with closing(psycopg2.connect(database_url)) as connection, connection.cursor() as cursor:
        connection.autocommit = True
        while not stopped.wait(0.1):
            wanted, covered = revisions_of(cursor)
            times.append(time.monotonic())
            revisions.append(wanted)
            if wanted > covered:
                worst = max(worst, times[-1] - times[bisect.bisect_right(revisions, covered)])
    return worst


def seconds_to_results(site, rater):
    """One recompute, which also shows how fast this machine is."""
    rater.submit()
    start = time.monotonic()
    rater.advance()
    rater.connection.close()
    with closing(psycopg2.connect(site.postgres.url)) as connection, connection.cursor() as cursor:
        wait_until(lambda: len(set(revisions_of(cursor))) == 1, every=0.1)
    return time.monotonic() - start


def stage(site, raters, interval, seconds):
    stopped, start = threading.Event(), time.monotonic() + 1
    with ThreadPoolExecutor(len(raters) + 1) as pool:
        lag = pool.submit(watch_lag, site.postgres.url, stopped)
        try:
            outcomes = list(pool.map(lambda rater: rater.work(start, start + seconds, interval), raters))
        finally:
            stopped.set()
    rounds = 1000 * np.array([marks for done, _ in outcomes for marks in done])
    errors = [error for _, failed in outcomes for error in failed]
    submit, following, picture = np.percentile(rounds, 95, axis=0)
    both = np.percentile(rounds[:, 0] + rounds[:, 1], 95)
    offered, achieved = len(raters) / interval, len(rounds) / seconds
    print(
        f"{offered:7.0f} {achieved:8.1f} {len(errors):6} {submit:10.0f} {following:8.0f} {both:8.0f} {picture:9.0f}"
        f" {lag.result():9.1f}  {errors[0] if errors else ''}",
        flush=True,
    )
    return achieved >= 0.95 * offered and submit < 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=90, help="at the target rate; each faster stage takes a third")
    parser.add_argument("--no-ramp", action="store_true")
    options = parser.parse_args()
    with Production(fast=False, WEB_CONCURRENCY="2") as site:
        tokens = seed(site, SLUG, IMAGES, RATERS, 4)
        manager = site.client(tokens.pop("manager"))
        before = current_agreement(manager, SLUG)["readings"]
        site.python("from django.db import connection; connection.cursor().execute('VACUUM ANALYZE')")
        raters = [Rater(site.port, token) for token in tokens.values()]
        for rater in raters:
            rater.advance()
            rater.connection.close()
        print(f"With no load, results follow a reading by {seconds_to_results(site, raters[0]):.1f} s")
        print("Targets at 40 a second: no errors, p95 under 100 ms, results at most 3 s behind")
        print("offered achieved errors submit p95 next p95 both p95 image p95 worst lag")
        for interval in INTERVALS[: 1 if options.no_ramp else None]:
            if not stage(site, raters, interval, options.seconds / (1 if interval == INTERVALS[0] else 3)):
                break
        stored = current_agreement(manager, SLUG)["readings"] - before
        print(f"{sum(rater.acknowledged for rater in raters):,} readings acknowledged, {stored:,} in the results")


if __name__ == "__main__":
    main()
