"""Recognise a picture after it has been resized, recompressed or saved in another format.

A fingerprint lays a 32 × 32 grid over the picture. It says of each cell whether it is lighter than its surroundings,
and whether clearly so. Every cell counts alike, so what one dermatoscope adds to all its pictures, such as a ruler,
cannot outweigh the skin as it does in a hash of frequencies. It holds no colour or shade to see the picture by.
"""

import io
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

SIDE = 32
CELLS = SIDE * SIDE
CLEAR_CONTRAST = 0.75  # grey levels of 255; less than this does not survive compression
BLACK = 16  # a cell near one this dark shows the dermatoscope's rim
FEWEST_CLEAR_CELLS = 100  # a plainer picture is like too many others, and matches nothing
MOST_DISAGREEMENT = 0.03  # of the clear cells; unrelated pictures disagree on nearly half
SORTINGS, NEIGHBOURS = 48, 2

Rows = NDArray[np.uint64]  # pictures × (lighter, clear) × words


def fingerprint_of(thumbnail: bytes) -> bytes:
    with Image.open(io.BytesIO(thumbnail)) as picture:
        grey = np.asarray(picture.convert("F").resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    padded = np.pad(grey, 1, mode="edge")
    around = np.array([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]])
    contrast = grey - around.mean(axis=0)
    darkest_nearby = sliding_window_view(np.pad(grey, 2, mode="edge"), (5, 5)).min(axis=(2, 3))
    lighter = contrast > CLEAR_CONTRAST / 10  # not above zero, or a plain field's cells would follow its noise
    clear = (np.abs(contrast) > CLEAR_CONTRAST) & (darkest_nearby > BLACK)
    return np.packbits([lighter, clear]).tobytes()


def copies_of(fingerprint: bytes, others: Sequence[bytes]) -> NDArray[np.intp]:
    """The positions of the others that show this picture, even if turned or mirrored."""
    planes = np.unpackbits(np.frombuffer(fingerprint, dtype=np.uint8)).reshape(2, SIDE, SIDE)
    turned = [np.rot90(side, turns, axes=(1, 2)) for side in (planes, planes[:, ::-1]) for turns in range(4)]
    rows = _rows(others)
    found = [_alike(one, rows) for one in _rows([np.packbits(view).tobytes() for view in turned])]
    return np.flatnonzero(np.any(found, axis=0))


def groups_of_copies(fingerprints: Sequence[bytes]) -> list[list[int]]:
    """The positions of those that show the same picture, in groups of two or more, in order.

    Comparing every pair would take minutes. Copies lie side by side when sorted by a random choice of their cells, so
    only neighbours are compared, in many such orders (Charikar 2002).
    """
    from scipy.sparse import coo_array, csgraph  # slow to import

    rows = _rows(fingerprints)
    if len(rows) < 2:
        return []
    cells = np.ascontiguousarray(np.ascontiguousarray(rows[:, 0]).view(np.uint8).T)
    middle = np.ascontiguousarray(rows[:, 0, 7:9].T)
    random, pairs = np.random.default_rng(0), []
    for _ in range(SORTINGS):
        keys = np.zeros(len(rows), dtype=np.uint64)
        for cell in random.choice(CELLS, 64, replace=False).tolist():
            keys <<= 1
            keys |= (cells[cell // 8] >> cell % 8) & 1
        order = np.argsort(keys)
        glance = middle[:, order]
        for step in range(1, NEIGHBOURS + 1):
            # A glance at an eighth of the cells spares most of the full comparisons.
            near = np.flatnonzero(np.bitwise_count(glance[:, step:] ^ glance[:, :-step]).sum(axis=0) <= 40)
            first, second = order[near], order[near + step]
            pairs.append(np.stack([first, second])[:, _alike(rows[first], rows[second])])
    links = np.concatenate(pairs, axis=1)
    graph = coo_array((np.ones(links.shape[1], dtype=bool), tuple(links)), shape=(len(rows), len(rows)))
    labels = csgraph.connected_components(graph, directed=False)[1]
    groups: dict[int, list[int]] = {}
    for position in np.unique(links).tolist():
        groups.setdefault(labels[position], []).append(position)
    return list(groups.values())


def disagreement(one: bytes, others: Sequence[bytes]) -> NDArray[np.float64]:
    """With each of the others, from 0 to 1."""
    return _disagreement(_rows([one])[0], _rows(others))


def _rows(fingerprints: Sequence[bytes]) -> Rows:
    return np.frombuffer(b"".join(fingerprints), dtype=np.uint64).reshape(-1, 2, CELLS // 64)


def _disagreement(one: Rows, other: Rows) -> NDArray[np.float64]:
    clear = one[..., 1, :] | other[..., 1, :]
    judged = np.bitwise_count(clear).sum(axis=-1)
    opposed = np.bitwise_count(clear & (one[..., 0, :] ^ other[..., 0, :])).sum(axis=-1)
    return np.where(judged >= FEWEST_CLEAR_CELLS, opposed / np.maximum(judged, 1), 1.0)


def _alike(one: Rows, other: Rows) -> NDArray[np.bool_]:
    return _disagreement(one, other) <= MOST_DISAGREEMENT
