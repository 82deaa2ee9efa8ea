"""Named arrays, and tables of counts, as bytes."""

import io
import zlib
from collections.abc import Mapping

import numpy as np

from concordance.counts import Counts

LONGEST_HEADER = 1_000_000


def pack(arrays: Mapping[str, np.ndarray], *, compress: bool = True) -> bytes:
    """As the fields of one NumPy record, which reads ten times as fast as an archive of small arrays."""
    record = np.zeros((), np.dtype([(name, array.dtype, array.shape) for name, array in arrays.items()], align=True))
    for name, array in arrays.items():
        record[name] = array
    buffer = io.BytesIO()
    np.save(buffer, record, allow_pickle=False)
    return zlib.compress(buffer.getbuffer(), level=int(compress))


def unpack(data: bytes | memoryview) -> dict[str, np.ndarray]:
    record = np.load(io.BytesIO(zlib.decompress(data)), allow_pickle=False, max_header_size=LONGEST_HEADER)
    return {name: record[name] for name in record.dtype.names}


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
