"""One value per image, from rows that may repeat an image but must not contradict each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.report.language import gettext
from concordance.tables.entries import Texts
from concordance.tables.grid import Grid, Positions
from concordance.tables.identities import Names
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import LEFT_OUT
from concordance.tables.names import image_key
from concordance.text import quoted


def one_per_image(
    grid: Grid,
    inquiry: Inquiry,
    images: Names,
    positions: Positions,
    texts: Texts,
    values: NDArray[Any],
    into: NDArray[Any],
) -> None:
    """Set each image's place in `into`. `texts` name the image of each cell at `positions`."""
    image = images.place[texts]
    into[image[::-1]] = values[::-1]
    for later in np.flatnonzero(into[image] != values).tolist():
        earlier = int(np.argmax(image == image[later]))
        (first, _), (second, column) = (divmod(int(positions[at]), len(grid.header)) for at in (earlier, later))
        cause = gettext("%(both_rows)s give different values for image %(names)s in %(column_name)s.") % {
            "both_rows": grid.both_rows(first, second),
            "names": images.names[image[later]],
            "column_name": grid.column_name(column),
        }
        own = [image_key(grid.texts[texts[at]]) for at in (earlier, later)]
        if own[0] == own[1]:
            raise InputError(gettext("%s Keep one.") % cause)
        copy = own[own[0] == images.names[image[later]]]
        cause += gettext(" %s is another name of that picture.") % quoted(copy)
        inquiry.ask(("images", copy), cause, [(LEFT_OUT, gettext("Leave out the row of %s") % copy)])


def text_per_image(grid: Grid, inquiry: Inquiry, images: Names, row_image: Texts, column: int) -> tuple[str, ...]:
    rows = np.flatnonzero((grid.body[:, column] > 0) & (images.place[row_image] >= 0))
    texts = np.zeros(len(images.names), dtype=np.int32)
    one_per_image(grid, inquiry, images, grid.positions(column, rows), row_image[rows], grid.body[rows, column], texts)
    return tuple(grid.texts[text] for text in texts.tolist())
