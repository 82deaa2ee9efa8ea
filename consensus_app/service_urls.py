"""Where DATABASE_URL and EMAIL_URL would be read otherwise than people mean them."""

import os
import ssl
from typing import Any
from urllib.parse import urlsplit

import certifi
import environ

STARTTLS_PORTS = (25, 587)
TLS_PORT = 465
OWN_AUTHORITY = "~/.postgresql/root.crt"


def trusting_the_system(options: dict[str, Any]) -> dict[str, Any]:
    """PostgreSQL's client trusts no authority until it is given a file. Only `verify-full` is safe with public ones."""
    has_own = "sslrootcert" in options or os.environ.get("PGSSLROOTCERT")
    if options.get("sslmode") != "verify-full" or has_own or os.path.exists(os.path.expanduser(OWN_AUTHORITY)):
        return options
    return {**options, "sslrootcert": ssl.get_default_verify_paths().cafile or certifi.where()}


def mail_settings(url: str) -> dict[str, Any]:
    """`smtps://` starts with TLS, except on the ports where servers expect STARTTLS."""
    found = environ.Env.email_url_config(url)
    if urlsplit(url).scheme in ("smtps", "smtp+ssl"):
        found["EMAIL_PORT"] = found["EMAIL_PORT"] or TLS_PORT
    if urlsplit(url).scheme == "smtps" and found["EMAIL_PORT"] not in STARTTLS_PORTS:
        found |= {"EMAIL_USE_TLS": False, "EMAIL_USE_SSL": True}
    return found
