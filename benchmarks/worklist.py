"""The clinic's pages at 100,000 simulated cases: time and number of queries, beside the same at 1,000.

`python -m tests.servers python -m benchmarks.worklist` runs it on PostgreSQL instead of SQLite.
"""

import random
import statistics
import time
from datetime import timedelta

from benchmarks.big_study import throwaway_site

SIZES = (1_000, 100_000)
ROUNDS = 7
TARGET_MILLISECONDS = 300
REFERRERS = 50
SITES = ("Left cheek", "Nose", "Upper back", "Right forearm", "Scalp", "Left shin")
HISTORY = "A simulated case. A slowly growing papule, first noticed about a year ago, that bleeds when it is knocked."

REQUESTS = {
    "Worklist": ("reviewer", "get", "/clinic/"),
    "Worklist, last page": ("reviewer", "get", "/clinic/?page=100000"),
    "Overdue and urgent": ("reviewer", "get", "/clinic/?show=overdue&priority=urgent"),
    "Search of all cases": ("reviewer", "get", "/clinic/?show=all&search=p-777+papule"),
    "Search that all match": ("reviewer", "get", "/clinic/?show=all&search=papule"),
    "API, 200 cases": ("reviewer", "get", "/api/v1/referrals/"),
    "A referrer's cases": ("referrer0", "get", "/clinic/"),
    "Take the next case": ("reviewer", "post", "/api/v1/referrals/next/"),
}


def add_cases(numbers, referrers):
    from django.utils import timezone

    from annotations.database import batches
    from annotations.referrals.models import Referral
    from annotations.referrals.models.referrals import DEFAULT_HOURS, RANKS

    rng, now = random.Random(numbers[0]), timezone.now()

    def case(number):
        (priority,) = rng.choices(list(RANKS), (5, 20, 75))
        created = now - timedelta(days=rng.uniform(0, 30))
        return Referral(
            referrer=referrers[number % REFERRERS],
            patient=f"P-{number}",
            patient_key=f"p-{number}",
            site=rng.choice(SITES),
            history=HISTORY,
            priority=priority,
            rank=RANKS[priority],
            created_at=created,
            due_at=created + timedelta(hours=DEFAULT_HOURS[priority]),
        )

    for batch in batches(map(case, numbers), 5000):
        Referral.objects.bulk_create(batch)


def cpu_seconds(connection):
    """This process's and, on PostgreSQL, that of the server process at the other end of the connection."""
    if connection.vendor == "sqlite":
        return time.process_time()
    import psutil

    return time.process_time() + sum(psutil.Process(connection.connection.get_backend_pid()).cpu_times()[:2])


def measure(user, method, url):
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client = Client()
    client.force_login(user)
    with CaptureQueriesContext(connection) as queries:
        assert getattr(client, method)(url).status_code == 200
    count, seconds = len(queries), []
    for _ in range(ROUNDS):
        start = cpu_seconds(connection)
        getattr(client, method)(url)
        seconds.append(cpu_seconds(connection) - start)
    return 1000 * statistics.median(seconds), count


def main():
    with throwaway_site() as vendor:
        from django.db import connection

        from annotations.accounts.services import create_user

        referrers = [create_user(username=f"referrer{number}", clinic_role="referrer") for number in range(REFERRERS)]
        users = {"referrer0": referrers[0], "reviewer": create_user(username="reviewer", clinic_role="reviewer")}
        results = []
        for before, size in zip((0, *SIZES), SIZES, strict=False):
            add_cases(range(before, size), referrers)
            if vendor == "postgresql":
                connection.cursor().execute("VACUUM ANALYZE")  # as the server would by itself
                connection.cursor().execute("SET max_parallel_workers_per_gather = 0")  # their CPU would go uncounted
            results.append({name: measure(users[who], method, url) for name, (who, method, url) in REQUESTS.items()})
        print(f"{vendor}, every case open. Median CPU time; the target is {TARGET_MILLISECONDS} ms and equal queries.")
        print(f"{'':<22}" + "".join(f"{size:>17,} cases" for size in SIZES))
        for name in REQUESTS:
            print(f"{name:<22}" + "".join("{:9.0f} ms {:2} queries".format(*result[name]) for result in results))


if __name__ == "__main__":
    main()
