"""The time of `readings.xlsx` through the API, for 20,000 readings of 4 raters × 8 questions."""

import io
import time

import openpyxl

from benchmarks.big_study import big_study, throwaway_site

READINGS, RUNS = 20_000, 3


def main():
    with throwaway_site():
        from django.test import Client

        from annotations.accounts.models import User

        big_study("s", READINGS // 4)
        client, times = Client(), []
        client.force_login(User.objects.get(username="manager"))
        for _ in range(RUNS):
            start = time.process_time()
            content = b"".join(client.get("/api/v1/studies/s/readings.xlsx"))
            times.append(time.process_time() - start)
        rows = sum(1 for _ in openpyxl.load_workbook(io.BytesIO(content), read_only=True).active.values)
        assert rows == READINGS + 1
        print(f"readings.xlsx: {min(times):.2f} s of CPU, {len(content) / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
