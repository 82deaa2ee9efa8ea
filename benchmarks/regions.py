"""STAPLE against SimpleITK's in the same run, and the memory that ten raters on 24 megapixels take.

python -m benchmarks.regions
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.ground_truth_accuracy import DATA
from concordance.regions.files.reading import read_marks
from concordance.regions.masks import Mask
from concordance.regions.overlay import Overlay

SPEED_TARGET, MEGABYTES_TARGET = 20, 500
LARGE, RATERS = (6000, 4000), 10


def seconds_for(work: Callable[[], int]) -> tuple[float, int]:
    start = time.process_time()
    area = work()
    return time.process_time() - start, area


def race(name: str, features: list[list[Mask]]) -> None:
    """Each starts from masks in its own form, and ends with the consensus mask."""
    import SimpleITK as sitk

    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    times, gap = np.zeros(3), 0.0
    for masks in features:
        arrays = [np.ascontiguousarray(mask.to_array(), np.uint8) for mask in masks]
        pictures = list(map(sitk.GetImageFromArray, arrays))
        runs = (
            seconds_for(lambda own=pictures: int(sitk.GetArrayFromImage(sitk.STAPLE(own) > 0.5).sum())),
            seconds_for(lambda own=masks: staple_area(own)),
            seconds_for(lambda own=arrays: staple_area(list(map(Mask.of_array, own)))),
        )
        times += [seconds for seconds, _area in runs]
        gap = max(gap, abs(runs[1][1] / max(runs[0][1], 1) - 1))
    print(
        f"{name}: SimpleITK {times[0]:.1f} s, ours {times[1]:.2f} s, {times[0] / times[1]:.0f}× (target: "
        f"{SPEED_TARGET}×); from whole arrays {times[0] / times[2]:.0f}×; areas differ by at most {gap:.2%}",
        flush=True,
    )


def staple_area(masks: list[Mask]) -> int:
    return Overlay({str(place): mask for place, mask in enumerate(masks)}).consensus("staple").area


def write_large_masks(folder: Path) -> None:
    """Simulated raters: a shaky outline, and 40 dots each."""
    rng, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 400)
    for rater in range(RATERS):
        picture = Image.new("1", LARGE)
        pen, reach = ImageDraw.Draw(picture), rng.normal(1400, 80) + rng.normal(0, 8, len(angles)).cumsum()
        pen.polygon((3000 + 2000j + reach * np.exp(1j * angles)).view(float).tolist(), fill=1)
        for centre in rng.uniform(0, LARGE, (40, 2)).tolist():
            pen.circle(centre, 45, fill=1)
        (folder / "lesion" / str(rater)).mkdir(parents=True)
        picture.save(folder / "lesion" / str(rater) / "border.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        marks = Path(folder, "marks")
        write_large_masks(marks)
        command = shutil.which("dermconsensus", path=str(Path(sys.executable).parent)) or "dermconsensus"
        arguments = ["regions", str(marks), "--method", "staple", "--masks", str(Path(folder, "out"))]
        subprocess.run([command, *arguments], check=True, stdout=subprocess.DEVNULL)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
        print(f"The whole command on {RATERS} masks of 24 megapixels: {peak:.0f} MB (target: under {MEGABYTES_TARGET})")
        large = [own["border"] for own in read_marks(marks).marks["lesion"].values()]
    found = read_marks(DATA / "regions" / "isic-easy")
    features = [
        [own[question] for own in raters.values() if question in own]
        for raters in found.marks.values()
        for question in found.questions
    ]
    stapled = [masks for masks in features if len(masks) >= 3]
    race(f"ISIC experts, {len(stapled)} features", stapled)
    race(f"{RATERS} simulated raters, 24 megapixels", [large])


if __name__ == "__main__":
    main()
