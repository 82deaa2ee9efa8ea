"""Time and memory of the exports through the API, and of a release and the report, for 4 raters × 8 questions.

Name any of `MEASURED` to measure only those.
"""

import subprocess
import sys
import time

from benchmarks.big_study import big_study, throwaway_site
from benchmarks.recompute import peak_megabytes

SMALL, LARGE = 20_000, 400_000
MEASURED = ("readings.csv", "readings.json", "consensus.csv", "release", "report", "readings.xlsx")


def measure(slug, what):
    """In a process of its own, so that the peak memory is that of one request. Prints wall, CPU, MB and bytes."""
    import django

    django.setup()
    from django.test import Client

    from annotations.accounts.models import User
    from annotations.jobs.models import Job
    from annotations.jobs.runner import run_job
    from annotations.releases.services import request_release
    from annotations.studies.models import Study

    client = Client()
    client.force_login(User.objects.get(username="manager"))

    def run(slug):
        if what == "release":
            release = request_release(study=Study.objects.get(slug=slug), actor=None)
            run_job(release.job_id)
            release.refresh_from_db()
            return release.size
        url = f"/studies/{slug}/publish/report/" if what == "report" else f"/api/v1/studies/{slug}/{what}"
        response = client.get(url, follow=True)
        if response.status_code == 202:  # a large study's report
            run_job(Job.objects.latest("pk").pk)
            response = client.get(url)
        assert response.status_code == 200
        return sum(map(len, response))

    run("warm-up")  # imports are a server's cost at start, not a request's
    wall, cpu = time.perf_counter(), time.process_time()
    size = run(slug)
    print(time.perf_counter() - wall, time.process_time() - cpu, peak_megabytes(), size)


def main(chosen):
    with throwaway_site() as vendor:
        from annotations.consensus.fitting import recompute

        for slug, readings in (("warm-up", 40), (f"s{SMALL}", SMALL), (f"s{LARGE}", LARGE)):
            recompute(big_study(slug, readings // 4).pk)
        print(f"{vendor}. Targets: {SMALL:,} readings as CSV in under 1 s, and flat memory at {LARGE:,}.", flush=True)
        for what in chosen:
            peaks = []
            for readings in (SMALL, LARGE):
                command = [sys.executable, "-m", __spec__.name, "--one", f"s{readings}", what]
                output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
                wall, cpu, megabytes, size = map(float, output.split())
                peaks.append(megabytes)
                print(
                    f"{what:14} {readings:>7,} readings: {wall:6.2f} s ({cpu:.2f} s of CPU), "
                    f"peak {megabytes:.0f} MB ({megabytes / peaks[0]:.2f}×), {size / 1e6:.1f} MB out",
                    flush=True,
                )


if __name__ == "__main__":
    measure(*sys.argv[2:]) if "--one" in sys.argv else main(sys.argv[1:] or MEASURED)
