"""What a rater feels on one machine while eight referrals of three 24-megapixel photos each arrive at once."""

import io
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil
from PIL import Image

from benchmarks.big_study import seed
from tests.installation import OneMachine, current_agreement

UPLOADS, PHOTOS, SIZE = 8, 3, (6000, 4000)
QUESTIONS = ("PN", "UL", "BO", "MG", "ML", "SW", "AT", "BCC")
ORIENTATION, SIDEWAYS = 0x0112, 6


def photos():
    """Grainy, and taken sideways as by a phone, so each must be decoded whole, turned and encoded again."""
    rng = np.random.default_rng(0)
    skin = Image.fromarray(rng.integers(90, 220, (40, 60, 3), dtype=np.uint8)).resize(SIZE, Image.Resampling.BICUBIC)
    grain = Image.fromarray(rng.integers(0, 256, (*SIZE[::-1], 3), dtype=np.uint8))
    picture, exif = Image.blend(skin, grain, 0.08), Image.Exif()
    exif[ORIENTATION] = SIDEWAYS
    for number in range(UPLOADS * PHOTOS):
        picture.paste((10 * number, 0, 0), (0, 0, 200, 200))
        picture.save(file := io.BytesIO(), "JPEG", quality=92, exif=exif)
        yield file.getvalue()


def refer(client, number, files):
    parts = [("files", (f"{place}.jpg", content)) for place, content in enumerate(files)]
    answer = client.post(
        "referrals/", data={"patient": f"P{number}", "site": "nose", "kinds": "dermoscopic"}, files=parts
    )
    assert answer.is_success, answer.text
    assert not answer.json()["rejected"]


def keep_reading(rater, uploads):
    """The seconds of each submit, those of each request for the next image, and how many failed."""
    rng, seconds, waits, errors = random.Random(0), [], [], 0
    while not all(upload.done() for upload in uploads):
        answer = rater.get("studies/s/next/")
        waits.append(answer.elapsed.total_seconds())
        if answer.is_success:
            reading = {"answers": {key: int(rng.random() < 0.3) for key in QUESTIONS}}
            start = time.perf_counter()
            answer = rater.put(f"assignments/{answer.json()['assignments'][0]['id']}/reading/", json=reading)
            seconds.append(time.perf_counter() - start)
        errors += not answer.is_success
        time.sleep(0.1)
    return seconds, waits, errors


def peak_memory(server, uploads):
    """Resident bytes of the web process, and of it together with the processes that it starts meanwhile."""
    workers, alone, together = set(server.children()), 0, 0
    while not all(upload.done() for upload in uploads):
        with suppress(psutil.NoSuchProcess):
            web = server.memory_info().rss
            decoders = sum(child.memory_info().rss for child in set(server.children()) - workers)
            alone, together = max(alone, web), max(together, web + decoders)
        time.sleep(0.05)
    return alone, together


def main():
    files = list(photos())
    with OneMachine() as site, ThreadPoolExecutor(UPLOADS + 1) as threads:
        tokens = seed(site, "s", 1500, 4, 1)
        current_agreement(site.client(tokens["manager"]), "s")
        referrers = site.add_users(**{f"gp{number}": {"clinic_role": "referrer"} for number in range(UPLOADS)})
        rater, start = site.client(tokens["rater1"]), time.perf_counter()
        uploads = [
            threads.submit(refer, client, number, files[number::UPLOADS])
            for number, client in enumerate(referrers.values())
        ]
        memory = threads.submit(peak_memory, psutil.Process(site.processes["serve"].pid), uploads)
        seconds, waits, errors = keep_reading(rater, uploads)
        for upload in uploads:
            upload.result()
        print(f"Uploads of {sum(map(len, files)) / 1e6:.0f} MB: all stored in {time.perf_counter() - start:.1f} s")
        print(f"Submit: median {statistics.median(seconds):.3f} s, slowest {max(seconds):.2f} s (target 1)")
        print(f"Next image: slowest {max(waits):.2f} s")
        print(f"Errors: {errors}")
        alone, together = memory.result()
        print(f"Peak memory: web process {alone / 1e6:.0f} MB (target 600), with decoders {together / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
