"""What each page of results costs in server CPU: on the real dermatologist sets, and as images grow tenfold."""

import time

from benchmarks.big_study import big_study, throwaway_site
from tests.shared_data import shared

PAGES = {
    "poll": "results/version/",
    "summary": "results/",
    "questions": "results/questions/",
    "one question": "results/questions/{last}/",
    "pairs": "results/pairs/",
    "raters": "results/raters/",
    "compare": "results/compare/",
    "gallery": "gallery/",
    "gallery, filtered": "gallery/?show=disagreement",
    "one image": "gallery/1/",
}
SIZES = (10_000, 100_000)
MOST_MS, MOST_GROWTH = 500, 1.5


def dermatologists(name, diagnosis):
    from annotations.accounts.models import User
    from annotations.studies import imports
    from annotations.studies.services import studies
    from concordance.tables import read_labels

    data = shared(f"dermatologists/{name}.csv").read_bytes()
    protocol = read_labels(data, diagnosis=diagnosis).labels.protocol
    study = studies.create_study(slug=name, title=name, protocol=protocol, actor=User.objects.get(username="manager"))
    imports.import_labels(study=study, data=data, actor=None)
    return study


def milliseconds(client, url, times=5, **headers):
    spent = []
    for _ in range(times):
        started = time.process_time()
        response = client.get(url, headers=headers)
        spent.append(1000 * (time.process_time() - started))
        assert response.status_code == 200, url
    return sorted(spent)[times // 2]


def main():
    with throwaway_site() as database:
        from django.test import Client

        from annotations.accounts.models import User
        from annotations.consensus.fitting import recompute

        studies = [big_study(f"{size}x4", size) for size in (204, *SIZES)]
        studies[1:1] = [dermatologists("isic-easy", None), dermatologists("dermx", "diagnosis")]
        for study in studies:
            recompute(study.pk)
        client = Client()
        client.force_login(User.objects.get(username="manager"))
        print(f"Median CPU in ms, on {database}. Targets: at most {MOST_MS} ms, and growth at most {MOST_GROWTH}×.")
        print(f"{'':18}" + "".join(f"{study.slug:>11}" for study in studies) + f"{'growth':>9}")
        for name, path in PAGES.items():
            urls = [f"/studies/{study.slug}/{path.format(last=len(study.protocol.keys))}" for study in studies]
            costs = [milliseconds(client, url) for url in urls]
            print(f"{name:18}" + "".join(f"{cost:11.0f}" for cost in costs) + f"{costs[-1] / costs[-2]:8.1f}×")
        for name in ("gallery, filtered", "compare"):
            cost = milliseconds(client, f"/studies/{studies[-1].slug}/{PAGES[name]}", 1, **{"X-Refresh": "1"})
            print(f"{name}: reading all {SIZES[-1]:,} images, after the page is shown, takes {cost:.0f} ms")


if __name__ == "__main__":
    main()
