"""`rediss://` against a real Redis on loopback, whose certificate is made here."""

import subprocess

import pytest
from django.core.exceptions import ImproperlyConfigured

from consensus_app.redis_url import checking_certificate
from tests.installation import Stopped
from tests.servers import HOST, Redis, free_port
from tests.shared_data import unavailable

BOTH_CLIENTS = (
    "from annotations.jobs import broker; from frontend.operations import vitals; "
    "print(broker.backlog('live') is not None, vitals.broker_answers())"
)


class RedisWithTls(Redis):
    def __init__(self, name):
        super().__init__()
        self.name, self.tls_port = name, free_port()
        self.tls_url = self.url.replace("redis:", "rediss:").replace(f":{self.port}/", f":{self.tls_port}/")

    def _prepare(self):
        make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
        names = ["-subj", "/CN=test", "-addext", f"subjectAltName={self.name}"]
        subprocess.run([*make.split(), *names], cwd=self.folder, check=True, capture_output=True)

    def _command(self):
        files = ["--tls-cert-file", str(self.folder / "cert.pem"), "--tls-key-file", str(self.folder / "key.pem")]
        return [*super()._command(), "--tls-port", str(self.tls_port), "--tls-auth-clients", "no", *files]


@pytest.mark.parametrize(
    ("name", "trusted", "connects"),
    [(f"IP:{HOST}", True, True), (f"IP:{HOST}", False, False), ("DNS:other.invalid", True, False)],
)
def test_every_client_needs_a_trusted_certificate_of_the_right_name(name, trusted, connects):
    if not Redis.available():
        unavailable("Redis is not installed")
    with RedisWithTls(name) as server:
        authority = f"?ssl_ca_certs={server.folder / 'cert.pem'}" if trusted else ""
        with Stopped(REDIS_URL=server.tls_url + authority) as site:
            assert site.python(BOTH_CLIENTS).split() == [str(connects)] * 2


@pytest.mark.parametrize("option", ["ssl_cert_reqs=none", "ssl_cert_reqs=CERT_OPTIONAL", "ssl_check_hostname=False"])
def test_the_check_cannot_be_turned_off(option):
    with pytest.raises(ImproperlyConfigured, match="always checked"):
        checking_certificate(f"rediss://unused.invalid/0?{option}")


def test_other_addresses_mean_what_they_did():
    assert checking_certificate("redis://unused.invalid/0") == "redis://unused.invalid/0"
    assert "ssl_cert_reqs=required" in checking_certificate("rediss://unused.invalid/0?ssl_cert_reqs=CERT_REQUIRED")
