"""A worker's whole recompute, database read and write included, for 4 raters × 8 questions."""

import resource
import subprocess
import sys
import time

from benchmarks.big_study import big_study, throwaway_site

SIZES = (10_000, 100_000)
RUNS = 3


def as_worker(slug):
    """In a process of its own, so that the peak memory is the worker's."""
    import django

    django.setup()
    from annotations.consensus.scheduling import FOLLOWING_PAUSE_SECONDS
    from annotations.jobs.models import OPEN_STATES, Job
    from annotations.jobs.runner import run_job
    from annotations.studies.models import Study
    from annotations.studies.services.revisions import FIT_JOB, RECOMPUTE_JOB, locked, raise_revision

    study, times = Study.objects.get(slug=slug), []
    for _ in range(RUNS):
        with locked(study.pk) as fresh:
            raise_revision(fresh)
        time.sleep(FOLLOWING_PAUSE_SECONDS)  # or the job would put itself off
        start = time.perf_counter()
        for kind in (RECOMPUTE_JOB, FIT_JOB):  # a heavy study's first job asks for the second
            for job in Job.objects.filter(kind=kind, key=str(study.pk), state__in=OPEN_STATES):
                run_job(job.pk)
        times.append(time.perf_counter() - start)
        assert Study.objects.filter(pk=study.pk, result__fitted_revision=fresh.revision).exists()
    print(sorted(times)[RUNS // 2], peak_megabytes())


def peak_megabytes():
    try:  # Linux carries ru_maxrss over from the parent
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
    except FileNotFoundError:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main():
    with throwaway_site() as vendor:
        seconds = []
        for images in SIZES:
            big_study(f"s{images}", images)
            output = subprocess.run(
                [sys.executable, "-m", __spec__.name, f"s{images}"], capture_output=True, text=True, check=True
            )
            elapsed, megabytes = map(float, output.stdout.split())
            seconds.append(elapsed)
            print(f"{vendor}, {images:,} images: {elapsed:.2f} s (target 5), {megabytes:.0f} MB (target 1,000)")
        print(f"Ten times the images take {seconds[1] / seconds[0]:.1f}× the time (target 12)")


if __name__ == "__main__":
    as_worker(sys.argv[1]) if sys.argv[1:] else main()
