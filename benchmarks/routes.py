"""The time that each page and route of a study takes, at 204 images and at 100,000, with four raters.

Downloads of the whole study are left to `benchmarks.exports`.
"""

import statistics
import time

from benchmarks.big_study import big_study, sign_raters_in, throwaway_site

SIZES = (204, 100_000)
RUNS = 7
WHOLE_STUDY = ("api:readings-", "api:consensus-")
FILTERED = {
    "images": ("?show=flagged", "?show=excluded", "?show=no-file", "?name=image204"),
    "compare": ("?a=rater:rater1&b=rater:rater2",),
}


def milliseconds(client, url):
    """None unless this user gets the page. What a job must first make, such as a large report, is made untimed."""
    from tests.factories import body, run_jobs

    if client.get(url, follow=True).status_code == 202:
        run_jobs()
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        response = client.get(url)
        body(response)
        times.append(1000 * (time.perf_counter() - start))
        if response.status_code != 200:
            return None
    return statistics.median(times)


def measure(images):
    from annotations.studies.services.studies import unblind_study
    from tests.factories import client_for, run_jobs
    from tests.study_routes import study_addresses

    study = big_study(f"s{images}", images, pictures=True)
    sign_raters_in(study)
    unblind_study(study=study, actor=None)
    run_jobs()
    manager, rater, times = client_for("manager"), client_for("rater1"), {}
    for name, url in study_addresses(study.slug, number=images, position=1).items():
        for query in ("", *FILTERED.get(name, ())):
            if not name.startswith(WHOLE_STUDY):
                times[name + query] = milliseconds(manager, url + query) or milliseconds(rater, url + query)
    return times


def main():
    with throwaway_site() as vendor:
        small, large = map(measure, SIZES)
    print(f"{vendor}: median ms at {SIZES[0]} and {SIZES[1]:,} images")
    for name in sorted(filter(small.get, small), key=lambda name: small[name] - large[name]):
        print(f"{name:<44} {small[name]:7.1f} {large[name]:7.1f} {large[name] / small[name]:6.1f}×")


if __name__ == "__main__":
    main()
