"""False matches and misses of the picture fingerprint, and the time to group 100,000 pictures.

python -m benchmarks.near_duplicates
"""

import csv
import io
import time

import numpy as np
from PIL import Image, ImageDraw

from concordance.pictures import fingerprints
from concordance.pictures.cleaning import clean_image
from consensus_app.demo.drawing import draw_lesion
from consensus_app.demo.structures import STRUCTURES
from tests.shared_data import SHARED_DATA

COPIES = {  # scale, format, quality
    "PNG": (1, "PNG", None),
    "JPEG 75": (1, "JPEG", 75),
    "JPEG 40": (1, "JPEG", 40),
    "WebP 75": (1, "WEBP", 75),
    "half size, JPEG 75": (0.5, "JPEG", 75),
    "double size, JPEG 90": (2, "JPEG", 90),
}


def fingerprint(picture, scale=1, format="BMP", quality=None):
    buffer = io.BytesIO()
    resized = picture.resize((round(picture.width * scale), round(picture.height * scale)))
    resized.save(buffer, format, **({"quality": quality} if quality else {}))
    return fingerprints.fingerprint_of(clean_image(buffer.getvalue()).thumbnail)


def through_one_dermatoscope(picture):
    """The hard case: the same black rim and ruler on every picture."""
    framed, (width, height) = picture.copy(), picture.size
    pen = ImageDraw.Draw(framed)
    pen.circle((width / 2, height / 2), width, outline="black", width=round(width - 0.45 * height))
    for x in range(width // 3, 2 * width // 3, width // 30):
        pen.line((x, 0.7 * height, x, 0.77 * height), fill="black", width=2)
    return framed


def measure(title, pictures, lesions, every):
    prints, lesions = [fingerprint(picture, 1, "JPEG", 95) for picture in pictures], np.array(lesions)
    apart = np.concatenate(
        [fingerprints.disagreement(one, prints[:at])[lesions[:at] != lesions[at]] for at, one in enumerate(prints)]
    )
    turned = sum((lesions[fingerprints.copies_of(one, prints)] != lesions[at]).sum() for at, one in enumerate(prints))
    print(f"{title}: {len(apart):,} pairs of different lesions, {turned // 2} false matches; closest {apart.min():.3f}")
    for name, how in COPIES.items():
        pairs = zip(prints[::every], pictures[::every], strict=True)
        found = np.array([fingerprints.disagreement(one, [fingerprint(picture, *how)])[0] for one, picture in pairs])
        missed = (found > fingerprints.MOST_DISAGREEMENT).sum()
        print(f"  {name}: missed {missed} of {len(found)}; farthest {found.max():.3f}")
    return prints


def time_grouping(prints, pictures):
    """The crowd is simulated: each of its fingerprints takes every row of cells from another real one."""
    random = np.random.default_rng(0)
    real = np.frombuffer(b"".join(prints), dtype=np.uint32).reshape(-1, 2, fingerprints.SIDE)
    copies = [fingerprint(picture, *COPIES["half size, JPEG 75"]) for picture in pictures]
    sources = random.integers(len(real), size=(100_000 - 2 * len(prints), fingerprints.SIDE))
    crowd = [row.T.tobytes() for row in real[sources, :, np.arange(fingerprints.SIDE)]]
    started = time.process_time()
    groups = fingerprints.groups_of_copies([*prints, *copies, *crowd])
    seconds = time.process_time() - started
    found = sum(member + len(prints) in group for group in groups for member in group if member < len(prints))
    print(f"100,000 pictures: {seconds:.1f} CPU s; {found} of {len(prints)} half-size copies grouped")


def main():
    folder = SHARED_DATA / "images" / "ham10000"
    with (folder / "metadata.csv").open() as file:
        rows = list(csv.DictReader(file))
    real = [Image.open(folder / "images" / f"{row['image_id']}.jpg").convert("RGB") for row in rows]
    lesions = [row["lesion_id"] for row in rows]
    time_grouping(measure("HAM10000", real, lesions, 5), real)
    measure("HAM10000 with one rim and ruler", [through_one_dermatoscope(picture) for picture in real], lesions, 10)
    criteria = [set(list(STRUCTURES)[: seed % 3]) for seed in range(204)]
    drawn = [Image.open(io.BytesIO(draw_lesion(shown, bcc=at % 2 == 0, seed=at))) for at, shown in enumerate(criteria)]
    measure("Drawn", drawn, range(len(drawn)), 4)


if __name__ == "__main__":
    main()
