"""Decode pictures in a few child processes, which give way to raters and take their memory with them when idle."""

import io
import logging
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any, cast

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from annotations.errors import Unavailable
from concordance.errors import InputError
from concordance.pictures.cleaned import CleanImage

PROCESSES = 2
IDLE_SECONDS = 10.0
ATTEMPTS = 2
TINY_BYTES = TINY_PIXELS = 300_000  # some milliseconds of work

logger = logging.getLogger(__name__)


def clean_picture(data: bytes) -> CleanImage:
    return cast(CleanImage, decode("concordance.pictures.cleaning:clean_image", data))


def decode(function: str, picture: bytes, *arguments: object) -> Any:
    """Call `function(picture, *arguments)`, named as `module:name`. This waits, so keep it out of transactions."""
    if _is_tiny(picture):
        return resolve_name(function)(picture, *arguments)
    with _turns:
        for _attempt in range(ATTEMPTS):
            with suppress(_DecoderFailed):
                return _call(function, (picture, *arguments))
    raise InputError(
        _("Decoding stopped twice on this picture, perhaps for lack of memory. Send it again, or send a smaller copy.")
    )


def _is_tiny(picture: bytes) -> bool:
    """Judged by the header, in the two formats whose header states all the work."""
    if len(picture) > TINY_BYTES:
        return False
    from PIL import JpegImagePlugin, PngImagePlugin

    for read_header in (JpegImagePlugin.JpegImageFile, PngImagePlugin.PngImageFile):
        with suppress(Exception), read_header(io.BytesIO(picture)) as header:  # another format, or damaged
            return header.width * header.height <= TINY_PIXELS
    return False


class _DecoderFailed(Exception):
    pass


class _Decoder:
    def __init__(self) -> None:
        search_path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "annotations.images.decoder", str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # decoders' warnings quote a file's tags
                env={**os.environ, "PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"},
            )
        except OSError as error:
            logger.error("A picture decoder could not start (%s).", error.strerror)
            raise Unavailable(
                _("The server cannot decode pictures now. Nothing is lost; try again shortly.")
            ) from error
        self._calls, self._replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)

    def call(self, function: str, arguments: tuple[object, ...]) -> tuple[str, Any]:
        try:
            pickle.dump((function, arguments, get_language()), self._calls)
            self._calls.flush()
            kind, value = pickle.load(self._replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            kind, value = "failure", f"exit status {self.end()}"
        if kind == "failure":
            logger.warning("A picture decoder stopped (%s).", value)
            raise _DecoderFailed
        return kind, value

    def end(self) -> int:
        self._process.kill()
        self._replies.close()
        with suppress(OSError):  # half a call may be left to flush
            self._calls.close()
        return self._process.wait()


_turns = threading.BoundedSemaphore(PROCESSES)
_idle_lock = threading.Lock()
_idle: dict[_Decoder, threading.Timer] = {}


def _call(function: str, arguments: tuple[object, ...]) -> Any:
    decoder = _take_idle() or _Decoder()
    try:
        kind, value = decoder.call(function, arguments)
    except BaseException:  # also a job's time limit, which leaves the process in the middle of a picture
        decoder.end()
        raise
    _leave_idle(decoder)
    if kind == "refusal":
        raise InputError(value)
    return value


def _take_idle() -> _Decoder | None:
    """The one used last, so that a second process ends when one is enough."""
    with _idle_lock:
        if not _idle:
            return None
        decoder, timer = _idle.popitem()
    timer.cancel()
    return decoder


def _leave_idle(decoder: _Decoder) -> None:
    timer = threading.Timer(IDLE_SECONDS, _end_if_idle, [decoder])
    timer.daemon = True
    with _idle_lock:
        _idle[decoder] = timer
        timer.start()


def _end_if_idle(decoder: _Decoder) -> None:
    with _idle_lock:
        if _idle.pop(decoder, None):
            decoder.end()
