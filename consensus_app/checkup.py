"""What `doctor` checks. Each says what it found, or raises `Unwell` with how to mend it."""

import smtplib
import ssl
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import requests
from celery import current_app
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.mail import get_connection
from django.db import connection

from annotations.jobs import presence
from annotations.schema import pending_migrations
from concordance.ability import extra as ability
from concordance.learning.backbone import extra_is_installed
from concordance.report.language import joined

PATIENCE_SECONDS = 10
SIGN_ON_NEEDS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


class Unwell(Exception):
    pass


@contextmanager
def _mending(advice: str, **by_symptom: str) -> Iterator[None]:
    """A library's own message may quote a password, so it only chooses among ours."""
    try:
        yield
    except Unwell:
        raise
    except Exception as error:
        said = str(error).lower()
        mend = next((text for symptom, text in by_symptom.items() if symptom.replace("_", " ") in said), advice)
        raise Unwell(f"{mend} ({type(error).__name__})") from error


def database() -> str:
    if connection.vendor == "sqlite":
        mending = _mending(f"Make {settings.HOME} readable and writable for this user, or restore a backup.")
    else:
        mending = _mending(
            "PostgreSQL does not answer. Check that it runs, and the host and port in DATABASE_URL.",
            certificate="Its certificate is not trusted, or names another host. For a private authority, add "
            "&sslrootcert=/path/ca.pem to DATABASE_URL.",
            support_ssl="It does not offer TLS. Turn that on, or take sslmode out of DATABASE_URL.",
            password="It refused the user or password in DATABASE_URL. In a password, write / as %2F and @ as %40.",
            does_not_exist="The database or user in DATABASE_URL does not exist. Create it, or correct the name.",
        )
    with mending:
        if not connection.introspection.table_names():
            return f"{connection.display_name}, still empty. `serve` or `migrate` sets it up."
        if pending_migrations():
            raise Unwell("It is from an earlier version. Make a backup, then run `dermconsensus migrate`.")
    return f"{connection.display_name}, up to date."


def broker() -> str:
    if not settings.REDIS_URL:
        with _mending(f"Make {settings.BROKER_FOLDER} writable for this user."):
            (probe := settings.BROKER_FOLDER / f".doctor-{uuid.uuid4().hex}").touch()
            probe.unlink()
        return "A folder, which can be written."
    refused = "Redis refused the password in REDIS_URL. In a password, write / as %2F and @ as %40."
    mending = _mending(
        "Redis does not answer. Check that it runs, the host and port in REDIS_URL, and whether it needs rediss://.",
        certificate="Its certificate is not trusted, or names another host. For a private authority, add "
        "?ssl_ca_certs=/path/ca.pem to REDIS_URL.",
        password=refused,
        authenticat=refused,
    )
    with mending, current_app.connection_for_write() as redis:
        redis.default_channel.client.ping()
    return "Redis answers."


def workers() -> str:
    with _mending("They cannot be looked for until the database works."):
        is_set_up = connection.introspection.table_names() and not pending_migrations()
        alive = presence.alive() if is_set_up else set()
    if not alive and not settings.PRODUCTION:
        return "None is running. `serve` starts them."
    if silent := [role for role in presence.ROLES if role not in alive]:
        commands = (role if role == "scheduler" else f"worker --queue {role}" for role in silent)
        raise Unwell(f"Not all are running. Start {joined(f'`dermconsensus {each}`' for each in commands)}.")
    return "All are running."


def file_store() -> str:
    is_bucket = "bucket_name" in settings.STORAGES["default"].get("OPTIONS", {})
    advice = f"Make {settings.MEDIA_ROOT} writable for this user, and check that its disk has room."
    if is_bucket:
        advice = (
            "Check DERMCONSENSUS_S3_BUCKET, _ENDPOINT and _REGION, and that AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY may read, write and delete in that bucket."
        )
    content = uuid.uuid4().hex.encode()
    with _mending(advice):
        name = default_storage.save(f"doctor-{content.decode()}", ContentFile(content))
        try:
            with default_storage.open(name) as stored:
                if stored.read() != content:
                    raise Unwell(f"A file came back changed. {advice}")
        finally:
            default_storage.delete(name)
    return f"A file was written, read and deleted in the {'bucket' if is_bucket else 'data folder'}."


def mail() -> str:
    if not settings.MAIL_CONFIGURED:
        return "Not set up, so nobody is mailed about urgent referrals. To send mail, set EMAIL_URL."
    ports = "Port 587 takes smtp+tls://, and port 465 smtps://."
    with _mending(f"The mail server does not answer. Check the host and port in EMAIL_URL. {ports}"):
        try:
            with get_connection(timeout=PATIENCE_SECONDS):
                pass
        except smtplib.SMTPAuthenticationError:
            raise Unwell("It refused the user or password in EMAIL_URL. Write / as %2F and @ as %40.") from None
        except ssl.SSLCertVerificationError:
            raise Unwell("Its certificate is not trusted. Name your authority's file in SSL_CERT_FILE.") from None
        except (ssl.SSLError, smtplib.SMTPNotSupportedError):
            raise Unwell(f"It does not offer the kind of TLS or sign-in that EMAIL_URL asks for. {ports}") from None
    if settings.DEFAULT_FROM_EMAIL.endswith("@localhost"):
        raise Unwell("The server answers, but most refuse a sender at localhost. Set DERMCONSENSUS_MAIL_FROM.")
    return "The server answers. No message was sent."


def sign_on() -> str:
    if not settings.OIDC_ISSUER:
        return "Not set up. People sign in with passwords."
    issuer = settings.OIDC_ISSUER.rstrip("/")
    with _mending(
        "No OpenID Connect provider answers there. Give DERMCONSENSUS_OIDC_ISSUER without /.well-known/ and the rest.",
        certificate="Its certificate is not trusted. Name your authority's file in REQUESTS_CA_BUNDLE.",
    ):
        response = requests.get(f"{issuer}/.well-known/openid-configuration", timeout=PATIENCE_SECONDS)
        response.raise_for_status()
        described = response.json()
        if missing := [name for name in SIGN_ON_NEEDS if not described.get(name)]:
            raise Unwell(f"The provider names no {missing[0]}. Turn on its authorization code flow.")
        if "{" in described["issuer"]:
            raise Unwell("That address serves many organisations. Put your tenant's id in DERMCONSENSUS_OIDC_ISSUER.")
    return (
        f"The provider answers. Register {settings.PUBLIC_URL}/login/sso/return/ with it. "
        "Only signing in can test the client's secret."
    )


def extras() -> str:
    needs = {"rater ability (the ability extra)": ability.is_installed(), "image models (ai)": extra_is_installed()}
    missing = [name for name, is_there in needs.items() if not is_there]
    return f"Not installed: {'; '.join(missing)}. All else works without." if missing else "All are installed."


CHECKS: dict[str, Callable[[], str]] = {
    "Database": database,
    "Broker": broker,
    "Workers": workers,
    "File store": file_store,
    "Mail": mail,
    "Single sign-on": sign_on,
    "Extras": extras,
}
