"""On one machine, what others' heavy work costs a rater and a light study. All on loopback, with simulated readings.

One rater reads in the study that is being imported into, and one in another, each five times a second.
"""

import argparse
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.big_study import seed, simulated_table
from concordance import BCC_PROTOCOL
from tests.installation import OneMachine, wait_until

PAUSE_SECONDS = 0.2
PICTURES = 1500


def submit_next(client, slug):
    """The longer wait, for an image or for its submission, in seconds; and whether either was refused."""
    start = time.monotonic()
    offered = client.get(f"studies/{slug}/next/")
    waited = time.monotonic() - start
    if offered.is_error:
        return waited, True
    (assignment,) = offered.json()["assignments"]
    start, answers = time.monotonic(), dict.fromkeys(BCC_PROTOCOL.keys, 0)
    stored = client.put(f"assignments/{assignment['id']}/reading/", json={"answers": answers})
    return max(waited, time.monotonic() - start), stored.is_error


def read_until(stopped, client, slug):
    outcomes = []
    while not stopped.wait(PAUSE_SECONDS):
        outcomes.append(submit_next(client, slug))
    return outcomes


def while_reading(title, raters, work):
    stopped, start = threading.Event(), time.monotonic()
    with ThreadPoolExecutor() as pool:
        reading = [pool.submit(read_until, stopped, client, slug) for slug, client in raters.items()]
        try:
            outcome = work()
        finally:
            stopped.set()
    seconds, refused = zip(*(each for rater in reading for each in rater.result()), strict=True)
    took = time.monotonic() - start
    print(f"{title}: slowest request {max(seconds):.2f} s, {sum(refused)} errors, over {took:.0f} s", flush=True)
    return outcome


def outcome_of(manager, response):
    if response.raise_for_status().status_code != 202:
        return response.json()
    job = f"jobs/{response.json()['id']}/"
    wait_until(lambda: manager.get(job).json().get("state") in ("done", "failed"), seconds=600, every=0.5)
    ended = manager.get(job).json()
    assert ended["state"] == "done", ended
    return ended["result"]


def upload(manager, slug, purpose, table):
    return outcome_of(manager, manager.post(f"studies/{slug}/{purpose}/", files={"file": ("table.csv", table)}))


def imports(site, manager, raters):
    labels = simulated_table(100_000, 200, 4).replace(b"\nimage", b"\ncase")
    send = partial(upload, manager, "heavy")
    report = while_reading("400,000 readings", raters, partial(send, "labels", labels))
    assert report["added"] == 400_000
    rows = (f"case{n},{20 + n % 70},patient{n // 3},clinic{n % 9}\n" for n in range(1, 100_001))
    metadata = ("image,age,patient,centre\n" + "".join(rows)).encode()
    assert while_reading("100,000 rows of metadata", raters, partial(send, "metadata", metadata))["matched"] == 100_000
    if "import_id" in report:
        undo = f"studies/heavy/imports/{report['import_id']}/undo/"
        while_reading("Undoing those readings", raters, lambda: outcome_of(manager, manager.post(undo, json={})))


def many_answers(site, manager, raters):
    """Two studies of 5,000 images, 200 raters and a question with 150 answers, whose results are never current."""
    rng, levels = random.Random(0), [f"answer{n}" for n in range(150)]
    protocol = {"questions": [{"key": "Q", "kind": "nominal", "levels": levels}]}
    for slug in ("wide-a", "wide-b"):
        manager.post("studies/", json={"slug": slug, "title": slug, "protocol": protocol}).raise_for_status()
        rows = (
            f"case{n},reader{rater},{levels[n % 150] if rng.random() < 0.7 else rng.choice(levels)}\n"
            for n in range(5000)
            for rater in rng.sample(range(200), 4)
        )
        upload(manager, slug, "labels", ("image,rater,Q\n" + "".join(rows)).encode())
    lags = []
    for turn in range(12):
        for slug in ("wide-a", "wide-b"):
            upload(manager, slug, "labels", f"image,rater,Q\nlate{turn},reader1,answer1\n".encode())
        submit_next(raters["light"], "light")
        start = time.monotonic()
        wait_until(lambda: manager.get("studies/light/agreement/").json().get("current"), seconds=600)
        lags.append(time.monotonic() - start)
        if sum(lags) > 60:
            break
    print(f"Beside two heavy studies, a light one's results follow within {max(lags):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["imports", "results"])
    part = parser.parse_args().part
    with OneMachine() as site:
        raters = {}
        for slug in ("light", "heavy"):
            tokens = seed(site, slug, PICTURES, 20, 1)
            raters[slug] = site.client(tokens["rater1"])
        manager = site.client(tokens["manager"])
        if part != "imports":
            many_answers(site, manager, raters)
        if part != "results":
            imports(site, manager, raters)


if __name__ == "__main__":
    main()
