import io

import numpy as np
import pytest
from PIL import Image

from concordance import BCC_PROTOCOL
from consensus_app.demo.drawing import draw_lesion

CRITERIA = [question.key for question in BCC_PROTOCOL.questions if question.criterion]


def pixels(criteria, **options):
    return np.asarray(Image.open(io.BytesIO(draw_lesion(criteria, **options))), dtype=int)


def test_a_drawing_depends_on_its_seed_and_not_on_the_order_of_criteria():
    assert draw_lesion(CRITERIA, bcc=True, seed=1) == draw_lesion(CRITERIA[::-1], bcc=True, seed=1)
    assert len({draw_lesion([], bcc=True, seed=seed, size=(160, 120)) for seed in range(204)}) == 204


@pytest.mark.parametrize("bcc", [True, False])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_each_criterion_leaves_a_clear_mark(criterion, bcc):
    for seed in range(3):
        change = np.abs(pixels([criterion], bcc=bcc, seed=seed) - pixels([], bcc=bcc, seed=seed))
        assert (change.max(axis=2) > 35).sum() > 1000


@pytest.mark.parametrize("size", [(341, 256), (300, 500), (1600, 1200)])
def test_any_size_can_be_drawn(size):
    assert pixels(CRITERIA, bcc=False, seed=0, size=size).shape == (size[1], size[0], 3)


def test_an_unknown_criterion_is_named():
    with pytest.raises(ValueError, match="XX"):
        draw_lesion(["PN", "XX"], bcc=True, seed=0)
