"""Named arrays, and tables of counts, as bytes."""

import json
import math
import zlib
from collections.abc import Mapping

import numpy as np

from concordance.counts import Counts

ALIGNMENT = 8


def pack(arrays: Mapping[str, np.ndarray], *, compress: bool = True) -> bytes:
    """A line of JSON, and then their bytes. For small arrays, that reads many times as fast as NumPy's own files."""
    head = json.dumps([(name, array.dtype.str, array.shape) for name, array in arrays.items()]).encode() + b"\n"
    pieces = (head, *(array.tobytes() for array in arrays.values()))
    return zlib.compress(b"".join(piece + bytes(-len(piece) % ALIGNMENT) for piece in pieces), level=int(compress))


def unpack(data: bytes | memoryview) -> dict[str, np.ndarray]:
    content, arrays = bytearray(zlib.decompress(data)), {}
    end = content.index(b"\n") + 1
    for name, kind, shape in json.loads(content[:end]):
        start = end + -end % ALIGNMENT
        arrays[name] = np.frombuffer(content, kind, math.prod(shape), start).reshape(shape)
        end = start + arrays[name].nbytes
    return arrays


def pack_counts(tables: Mapping[str, Counts]) -> bytes:
    """No count may be negative."""
    arrays = {}
    for name, table in tables.items():
        arrays[f"{name}.shape"] = np.array(table.shape)
        arrays[f"{name}.gaps"] = _narrowed(np.diff(table.keys, prepend=0))
        arrays[f"{name}.numbers"] = _narrowed(table.numbers)
    return pack(arrays)


def unpack_counts(data: bytes | memoryview) -> dict[str, Counts]:
    arrays = unpack(data)
    return {
        name: Counts(
            tuple(arrays[f"{name}.shape"].tolist()),
            arrays[f"{name}.gaps"].cumsum(dtype=np.int64),
            arrays[f"{name}.numbers"].astype(np.int64),
        )
        for name in (key.removesuffix(".shape") for key in arrays if key.endswith(".shape"))
    }


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))
