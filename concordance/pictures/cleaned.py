"""What cleaning gives. It stands apart, so that a process can receive one without loading the decoders."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class CleanImage:
    content: bytes = field(repr=False)
    extension: str
    width: int
    height: int
    thumbnail: bytes = field(repr=False)
    sha256: str
    fingerprint: bytes = field(repr=False)
    is_recognisable: bool = False
