"""The demo's region study: simulated raters outline the structures of drawn lesions."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from annotations.accounts.models import User
from annotations.regions.importing import import_marks
from annotations.studies.models import Role, Study
from annotations.studies.services import images, members, studies
from concordance.protocol import Protocol, Question
from concordance.protocol.kinds.region import Region
from concordance.protocol.shipped.bcc import BCC_PROTOCOL
from concordance.regions.files.found import FoundMarks
from concordance.regions.masks import Mask
from consensus_app.demo.drawing import SIZE, Drawn, drawn_lesion

SLUG = "demo-regions"
TITLE = "Where the criteria lie (demo: synthetic images, simulated raters)"
INSTRUCTIONS = (
    "This is a demo, with synthetic drawings and simulated raters. Draw round the lesion. Then tick each criterion "
    "that you see, and draw where it lies."
)
IMAGES = 24
BORDER = Question("border", Region.name, label="The lesion's border", definition="Draw round the whole lesion.")
CRITERIA = tuple(replace(BCC_PROTOCOL.question(key), kind=Region.name) for key in ("UL", "BO", "MG", "AT"))


class Habit(NamedTuple):
    """In pixels, but for the chance of overlooking a structure."""

    margin: float
    unsteadiness: float
    overlooks: float


RATERS = {
    "Simulated 1": Habit(margin=5, unsteadiness=2, overlooks=0.03),
    "Simulated 2": Habit(margin=10, unsteadiness=4, overlooks=0.1),
    "Simulated 3": Habit(margin=20, unsteadiness=6, overlooks=0.05),
    "Simulated 4": Habit(margin=8, unsteadiness=8, overlooks=0.25),
}


def load_region_study(manager: User, rater: User) -> None:
    """Safe to repeat."""
    study = Study.objects.filter(slug=SLUG).first() or studies.create_study(
        slug=SLUG, title=TITLE, protocol=Protocol((BORDER, *CRITERIA)), actor=manager, instructions=INSTRUCTIONS
    )
    members.add_member(study=study, user=rater, role=Role.RATER, actor=manager)
    rng, found, sources = np.random.default_rng(0), FoundMarks("the demo's simulated marks"), []
    for number in range(1, IMAGES + 1):
        shown = rng.permutation([question.key for question in CRITERIA])[: rng.integers(1, 4)].tolist()
        name, drawn = f"outlined-{number:02}", drawn_lesion(shown, bcc=True, seed=5000 + number)
        sources.append((name, lambda jpeg=drawn.jpeg: jpeg))
        for who, habit in RATERS.items():
            found.add(name, who, BORDER.key, _outlined([_border(drawn)], habit, rng))
            for key, paths in drawn.structures.items():
                if rng.random() >= habit.overlooks:
                    noticed = [path for path in paths if rng.random() >= habit.overlooks]
                    found.add(name, who, key, _outlined(noticed or paths, habit, rng))
    images.add_images(study=study, sources=sources, actor=manager)
    import_marks(study=study, found=found, actor=manager)


def _border(drawn: Drawn) -> np.ndarray:
    return np.array([drawn.lesion.at(across, 1) for across in np.linspace(-1, 1, 60)])


def _outlined(paths: list[np.ndarray], habit: Habit, rng: np.random.Generator) -> Mask:
    picture = Image.new("1", SIZE)
    pen, radius = ImageDraw.Draw(picture), habit.margin * rng.uniform(0.6, 1.4)
    sway = rng.normal(0, habit.unsteadiness, 2) @ [1, 1j]
    for path in paths:
        shaky = path + sway * np.exp(1j * (path.real + path.imag) / 90) + complex(*SIZE) / 2
        points = [(point.real, point.imag) for point in shaky.tolist()]
        if len(points) > 20 and abs(path[0] - path[-1]) < 3 * np.abs(np.diff(path)).mean():
            pen.polygon(points, fill=1)
        pen.line(points, fill=1, width=round(2 * radius))
        for point in points:
            pen.circle(point, radius, fill=1)
    return Mask.of_array(np.asarray(picture))
