"""Simulated raters who submit without pause, retry as the reading page does, and keep every acknowledgement."""

import csv
import io
import random
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import httpx

from concordance import BCC_PROTOCOL
from tests.installation import wait_until

PAUSE_SECONDS = 0.3
SHARE_OF_CORRECTIONS = 0.2


@dataclass(frozen=True)
class Acknowledged:
    rater: str
    assignment: int
    submission_id: str
    answers: dict
    seconds: float
    retries: int


class Raters:
    """`clients` maps each rater's name to their API client."""

    def __init__(self, clients, slug):
        self.ledger = []
        self._clients, self._slug = clients, slug

    def __enter__(self):
        self._finishing, self._abandoned = threading.Event(), threading.Event()
        self._pool = ThreadPoolExecutor(len(self._clients))
        self._running = [self._pool.submit(self._read, name) for name in self._clients]
        return self

    def __exit__(self, failure, *details):
        """Each rater finishes the submission in hand, so none is left in doubt."""
        self._finishing.set()
        try:
            if not failure:
                wait_until(lambda: all(rater.done() for rater in self._running))
                self._raise_errors()
        finally:
            self._abandoned.set()
            self._pool.shutdown()

    def wait_for_more(self, count=6):
        wanted = len(self.ledger) + count
        wait_until(lambda: self._raise_errors() or len(self.ledger) >= wanted)

    def check_against(self, history_csv):
        """Every acknowledged submission is stored once, as it was sent, and each rater's last word is current."""
        rows = list(csv.DictReader(io.StringIO(history_csv.decode("utf-8-sig"))))
        stored = Counter((row["comment"], row["rater"], *(row[key] for key in BCC_PROTOCOL.keys)) for row in rows)
        sent = Counter((one.submission_id, one.rater, *map(str, one.answers.values())) for one in self.ledger)
        assert stored == sent, f"lost: {sent - stored}; doubled or never sent: {stored - sent}"
        last_words = {one.assignment: one.submission_id for one in self.ledger}
        assert {row["comment"] for row in rows if row["current"] == "1"} == set(last_words.values())

    def _raise_errors(self):
        for rater in self._running:
            if rater.done():
                rater.result()

    def _read(self, name):
        client, rng = self._clients[name], random.Random(name)
        done = [one.assignment for one in self.ledger if one.rater == name]
        while not self._finishing.wait(PAUSE_SECONDS):
            offered = self._insist(client.get, f"studies/{self._slug}/next/")[0].json()["assignments"]
            if offered and not (done and rng.random() < SHARE_OF_CORRECTIONS):
                done.append(assignment := offered[0]["id"])
            else:
                assignment = rng.choice(done)
            answers, mark = {key: rng.randrange(2) for key in BCC_PROTOCOL.keys}, f"s{uuid.uuid4().hex}"
            body = {"answers": answers, "submission_id": mark, "comment": mark}
            began = time.monotonic()
            _, retries = self._insist(client.put, f"assignments/{assignment}/reading/", json=body)
            self.ledger.append(Acknowledged(name, assignment, mark, answers, time.monotonic() - began, retries))

    def _insist(self, send, url, **options):
        retries = 0
        while not self._abandoned.is_set():
            try:
                response = send(url, **options)
                if response.status_code < 500:
                    return response.raise_for_status(), retries
            except httpx.TransportError:
                pass
            retries += 1
            time.sleep(PAUSE_SECONDS)
        raise InterruptedError
