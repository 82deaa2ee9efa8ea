"""What the guards cost: the rate limit, refusals past each limit, /healthz, and the audit trail as it grows."""

import contextlib
import threading
import time

import psutil

from tests.installation import OneMachine, Production
from tests.limits.past_limits import answer_to, refusals

RATE_COST = """
import time
from django.test import RequestFactory
from annotations.accounts.models import User
from consensus_app.rates import seconds_to_wait
request = RequestFactory().get("/")
request.user = User(pk=1)
start = time.process_time()
for _ in range(10_000):
    seconds_to_wait(request)
print(f"Counting a request: {(time.process_time() - start) / 10:.3f} ms of CPU (target well under 1)")
"""

TRAIL_COST = """
import itertools, time
from datetime import timedelta
from django.db import connection, transaction
from django.utils import timezone
from annotations.accounts import trail
from annotations.accounts.models import AuditEvent
from annotations.database import insert_rows

def best_milliseconds(work):
    times = []
    for _ in range(9):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return round(1000 * min(times))

now, adapt = timezone.now(), connection.ops.adapt_datetimefield_value
for first, size in ((0, 25_000), (25_000, 500_000)):
    rows = ((adapt(now - timedelta(minutes=n)), f"action.{n % 20}", f"study:{n % 50}") for n in range(first, size))
    with transaction.atomic():
        insert_rows(AuditEvent, ("at", "action", "subject"), rows, {"detail": {"address": "192.0.2.1"}})
    connection.cursor().execute("ANALYZE")
    old = trail.position_of(size - 200)
    cases = {
        "newest page": lambda: trail.page(trail.Search(), before=None, size=100),
        "oldest page": lambda: trail.page(trail.Search(), before=old, size=100),
        "by subject": lambda: trail.page(trail.Search(subject="study:7"), before=None, size=100),
        "absent text": lambda: trail.page(trail.Search(text="absent"), before=None, size=100),
        "export of 2,000": lambda: list(itertools.islice(trail.rows(trail.Search()), 2000)),
    }
    print(f"Audit trail of {size:,}, ms:", {name: best_milliseconds(work) for name, work in cases.items()})
"""


@contextlib.contextmanager
def measured(name, processes):
    def usage():
        return sum(sum(p.cpu_times()[:2]) for p in processes), sum(p.memory_info().rss for p in processes)

    def watch():
        while not done.wait(0.005):
            samples.append(usage())

    samples, done = [usage()], threading.Event()
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
    seconds, growth = usage()[0] - samples[0][0], max(rss for _, rss in samples) - samples[0][1]
    print(f"Past the limit on {name}: {seconds:.2f} s of CPU, {growth / 1e6:.0f} MB more (targets 5 s, 250 MB)")


def refuse_each(site):
    boss = site.add_users(boss={"admin": True})["boss"]
    boss.post("studies/", json={"slug": "s", "title": "S"}).raise_for_status()
    server = psutil.Process(site.processes["serve"].pid)
    for name, (request, said) in refusals().items():
        with measured(name, [server, *server.children(recursive=True)]):  # a worker reads a large table
            assert said in answer_to(boss, request)


def health_while_redis_hangs(site):
    client, times = site.client("none"), []
    site.redis.pause()
    for _ in range(10):
        times.append(client.get(f"{site.url}/healthz").raise_for_status().elapsed.total_seconds())
        time.sleep(0.2)
    site.redis.resume()
    print(f"/healthz while Redis hangs: {sorted(times)[5]:.2f} s, {max(times):.2f} s at worst (target 1)")


def main():
    with OneMachine() as site:
        refuse_each(site)
        print(site.python(RATE_COST), "SQLite", site.python(TRAIL_COST), sep="\n")
    with Production() as site:
        health_while_redis_hangs(site)
        print("PostgreSQL", site.python(TRAIL_COST), sep="\n")


if __name__ == "__main__":
    main()
