"""REDIS_URL, as every client is given it."""

from urllib.parse import parse_qsl, urlencode

from django.core.exceptions import ImproperlyConfigured

# Celery and redis-py both read these from the address. Without them, Celery accepts any certificate.
CHECKS = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}


def checking_certificate(url: str) -> str:
    if not url.lower().startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    for name, value in CHECKS.items():
        if options.get(name, value).lower().removeprefix("cert_") != value:
            raise ImproperlyConfigured(
                f"REDIS_URL cannot set {name}: the certificate is always checked. "
                "To trust a private authority, add ?ssl_ca_certs=/path/to/its/certificate.pem"
            )
    return f"{address}?{urlencode(options | CHECKS)}"
