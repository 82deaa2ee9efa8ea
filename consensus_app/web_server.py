"""The web server of `serve`.

waitress writes a whole body to disk before it calls Django, and has one limit for all callers. So this server's own
connections leave unread a body that Django will refuse. Uploads have threads of their own, and wait for those
without one. Only this file relies on waitress's undocumented classes.
"""

import time
from collections.abc import Callable
from copy import copy
from typing import Any

from django.conf import settings
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer, create_server
from waitress.task import ThreadedTaskDispatcher

from consensus_app import bodies, slow_requests

THREADS = 8
UPLOAD_THREADS = 4  # each holds one file in memory at a time


def listen(application: Callable[..., Any], host: str, port: int) -> Any:
    sockets: dict[int, Any] = {}
    server = create_server(
        application,
        map=sockets,
        host=host,
        port=port,
        _dispatcher=_Dispatcher(),
        recv_bytes=262_144,  # in the usual 8 kB steps, receiving a photo keeps taking the interpreter from raters
        connection_limit=1000,
        max_request_body_size=settings.MAX_REQUEST_BYTES,
        asyncore_use_poll=True,
        clear_untrusted_proxy_headers=not settings.HTTPS,  # behind TLS, Django reads the proxy's scheme
    )
    for listener in sockets.values():  # a host name may have several addresses
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class = _Connection
    return server


class _Dispatcher(ThreadedTaskDispatcher):
    def __init__(self) -> None:
        super().__init__()
        self.set_thread_count(THREADS)
        self._uploads = ThreadedTaskDispatcher()
        self._uploads.set_thread_count(UPLOAD_THREADS)

    def add_task(self, task: Any) -> None:
        request = task.requests[0]  # the task is a connection
        if not request.error and slow_requests.is_slow(request.path, request.headers.get("CONTENT_TYPE", "")):
            self._uploads.add_task(task)
        else:
            super().add_task(task)

    def shutdown(self, cancel_pending: bool = True, timeout: int = 5) -> bool:
        deadline = time.monotonic() + timeout
        self._uploads.set_thread_count(0)
        super().shutdown(cancel_pending, timeout)
        return self._uploads.shutdown(cancel_pending, max(0, round(deadline - time.monotonic())))


class _Request(HTTPRequestParser):
    adj: Any
    content_length: int
    unread = False

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if not self.chunked and self.content_length <= bodies.ANONYMOUS_BYTES:
            return
        limit = bodies.limit_for(self.path, self.headers)
        if self.chunked:
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = limit
        elif self.content_length > limit:
            self.unread, self.expect_continue, self.body_rcv, self.content_length = True, False, None, 0
            self.headers["CONNECTION"] = "close"

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        return len(data) if self.unread else consumed  # or the body would be taken for the next request


class _Connection(HTTPChannel):
    parser_class = _Request
