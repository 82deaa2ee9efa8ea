"""A mock OpenID provider on loopback. It insists on the client's secret and on PKCE, and can be told to misbehave."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.servers import HOST

CLIENT_ID, CLIENT_SECRET = "dermconsensus", "a-client-secret"


def new_key():
    return RSAKey.generate_key(2048, {"kid": "1"})


class Provider(ThreadingHTTPServer):
    """Whoever comes is signed in at once, with `claims`, which also override those that the protocol sets."""

    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self.server_port}"
        self.key = self.signing_key = new_key()
        self.claims, self.requests = {}, {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def configure(self, settings):
        settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = self.url, CLIENT_ID, CLIENT_SECRET


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if address.path == "/authorize":
            asked = provider.requests[code := secrets.token_hex()] = dict(parse_qsl(address.query))
            self.answer(302, Location=f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}")
        elif address.path == "/keys":
            self.answer(200, {"keys": [provider.key.as_dict(private=False)]})
        else:
            paths = {
                "issuer": "",
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "jwks_uri": "/keys",
            }
            self.answer(200, {name: provider.url + path for name, path in paths.items()})

    def do_POST(self):
        provider, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.requests.pop(form["code"], {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        client = base64.b64decode(self.headers["Authorization"].split()[1]).decode()
        expected = (f"{CLIENT_ID}:{CLIENT_SECRET}", asked.get("code_challenge"), asked.get("redirect_uri"))
        if (client, challenge.decode(), form["redirect_uri"]) != expected:
            return self.answer(400, {"error": "invalid_grant"})
        now = int(time.time())
        claims = {"iss": provider.url, "aud": CLIENT_ID, "iat": now, "exp": now + 60, "nonce": asked["nonce"]}
        if "max_age" in asked:
            claims["auth_time"] = now
        token = jwt.encode({"alg": "RS256", "kid": "1"}, claims | provider.claims, provider.signing_key)
        return self.answer(200, {"access_token": "unused", "token_type": "Bearer", "id_token": token})

    def answer(self, status, body=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
