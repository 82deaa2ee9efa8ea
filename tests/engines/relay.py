"""A relay on loopback between a browser and the site. It can be cut, and it makes each page note its script errors."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.servers import HOST

BLANK_PAGE = "/relay/blank"
# WebKit's driver reports no errors. Storage keeps them through a reload, and needs no connection.
WATCH = b"""{
  const note = (fault) => (sessionStorage.faults = `${sessionStorage.faults ?? ""}${location.pathname}: ${fault}\\n`);
  addEventListener("error", ({ message, filename, lineno }) => note(`${message} (${filename}:${lineno})`));
  addEventListener("unhandledrejection", ({ reason }) => note(reason));
  addEventListener("securitypolicyviolation", (event) => note(`${event.violatedDirective} ${event.blockedURI}`));

  // A preview is made out of sight, and this is the last step.
  const { prototype } = ImageBitmapRenderingContext;
  const transfer = prototype.transferFromImageBitmap;
  window.previewsMade = 0;
  prototype.transferFromImageBitmap = function (bitmap) {
    transfer.call(this, bitmap);
    window.previewsMade += 1;
  };
}"""
OWN_FILES = {
    # Asked for with an earlier test's cookie, the site would answer by deleting the new one.
    "/favicon.ico": ("image/x-icon", b""),
    BLANK_PAGE: ("text/html", b"<!DOCTYPE html><title>Blank</title>"),
    "/relay/watch.js": ("text/javascript", WATCH),
}
PER_CONNECTION = {"connection", "content-length", "transfer-encoding"}


class Handler(BaseHTTPRequestHandler):
    """It speaks HTTP/1.0, so no connection outlives a cut."""

    timeout = 10  # browsers open spare connections, and leave them idle

    def answer(self):
        relay = self.server.relay
        if self.path in OWN_FILES:
            kind, content = OWN_FILES[self.path]
            return self.reply(200, [("Content-Type", kind)], content)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if outcome := relay.forward(self.command, self.path, dict(self.headers), body):
            self.reply(*outcome)

    do_GET = do_POST = do_PUT = answer

    def reply(self, status, headers, content):
        self.send_response_only(status)
        for name, value in [*headers, ("Content-Length", len(content))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *details):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64  # a page asks for all its modules at once

    def handle_error(self, request, address):
        pass  # a browser hangs up on whatever it no longer needs


class Relay:
    """Each has a port of its own, so a browser meets it with empty storage and an empty cache."""

    def __init__(self, site_url):
        self.site = urlsplit(site_url).netloc
        self.loses_receipts = False  # the site stores a reading, but its answer never arrives
        self.receipts_lost = 0
        self.port, self._server = 0, None
        self._changed, self._running = threading.Condition(), 0
        self.connect()
        self.url = f"http://{HOST}:{self.port}"

    def connect(self):
        if self._server:
            return
        self._server = Server((HOST, self.port), Handler)
        self._server.relay, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def cut(self):
        """Returns once the site has finished the requests that it was given."""
        with self._changed:
            server, self._server = self._server, None
            self._changed.wait_for(lambda: not self._running)
        if server:
            server.shutdown()
            server.server_close()

    def forward(self, method, path, headers, body):
        """The status, headers and content of the site's answer, or None if it is lost."""
        with self._changed:
            if not self._server:
                return None
            self._running += 1
        connection = http.client.HTTPConnection(self.site, timeout=60)
        try:
            connection.request(method, path, body, {**headers, "Accept-Encoding": "identity"})
            response = connection.getresponse()
            content = response.read()
        finally:
            connection.close()
            with self._changed:
                self._running -= 1
                self._changed.notify_all()
        if method == "PUT" and self.loses_receipts:
            self.receipts_lost += 1
            return None
        if response.getheader("Content-Type", "").startswith("text/html"):
            content = content.replace(b"</title>", b'</title><script src="/relay/watch.js"></script>', 1)
        return (
            response.status,
            [each for each in response.getheaders() if each[0].lower() not in PER_CONNECTION],
            content,
        )
