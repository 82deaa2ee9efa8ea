"""`doctor`, and the addresses of outside services, against real servers on loopback."""

import os
import ssl
import subprocess
import sys

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink

from annotations.jobs import slots
from consensus_app.service_urls import mail_settings, trusting_the_system
from tests.accounts.provider import Provider
from tests.installation import Production, Stopped
from tests.servers import HOST, Postgres, Redis, free_port
from tests.shared_data import unavailable


def doctor(**environment):
    with Stopped(no_proxy=HOST, **environment) as site:
        done = site.manage("doctor", check=False)
    lines = {line[6:].partition(":")[0]: line for line in done.stdout.splitlines()}
    assert "telltale" not in done.stdout + done.stderr
    assert done.returncode == any(line.startswith("MEND") for line in lines.values()), done.stderr
    return lines


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """Self-signed for loopback, with its key in the same file."""
    path = tmp_path_factory.mktemp("tls") / "server.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={HOST}", "-keyout", "-"]
    path.write_bytes(
        subprocess.run([*request, "-addext", f"subjectAltName=IP:{HOST}"], capture_output=True, check=True).stdout
    )
    return path


def test_a_new_installation_is_well():
    assert [line[:2] for line in doctor().values()] == ["ok"] * 7


def test_every_silent_service_is_named_with_its_setting():
    nowhere = f"{HOST}:{free_port()}"
    lines = doctor(
        DATABASE_URL=f"postgres://derm:telltale@{nowhere}/derm",
        REDIS_URL=f"redis://:telltale@{nowhere}/0",
        EMAIL_URL=f"smtp+tls://derm:telltale@{nowhere}",
        DERMCONSENSUS_S3_BUCKET="derm",
        DERMCONSENSUS_S3_ENDPOINT=f"http://{nowhere}",
        AWS_ACCESS_KEY_ID="derm",
        AWS_SECRET_ACCESS_KEY="telltale",
        DERMCONSENSUS_OIDC_ISSUER=f"http://{nowhere}",
        DERMCONSENSUS_OIDC_CLIENT_ID="derm",
        DERMCONSENSUS_OIDC_CLIENT_SECRET="telltale",
    )
    settings = {"Database": "DATABASE_URL", "Broker": "REDIS_URL", "File store": "S3_BUCKET", "Mail": "EMAIL_URL"}
    for name, setting in (settings | {"Single sign-on": "OIDC_ISSUER"}).items():
        assert (lines[name][:4], setting in lines[name]) == ("MEND", True)


def test_real_servers_are_well_until_a_password_is_wrong():
    if not Production.available():
        unavailable("PostgreSQL and Redis are not installed.")
    with Postgres(fast=True) as postgres, Redis() as redis, Provider() as provider:
        sign_on = {f"DERMCONSENSUS_OIDC_{name}": "derm" for name in ("CLIENT_ID", "CLIENT_SECRET")}
        issuer = "http://{}:{}".format(*provider.server_address)
        lines = doctor(DATABASE_URL=postgres.url, REDIS_URL=redis.url, DERMCONSENSUS_OIDC_ISSUER=issuer, **sign_on)
        assert {line[:2] for line in lines.values()} == {"ok"}
        lines = doctor(
            DATABASE_URL=f"postgres://dermconsensus:telltale@{HOST}:{postgres.port}/postgres",
            REDIS_URL=f"redis://:telltale@{HOST}:{redis.port}/0",
        )
        assert all("refused" in lines[name] for name in ("Database", "Broker"))


def test_smtps_starts_with_tls_and_checks_the_certificate(certificate):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)
    server = Controller(Sink(), hostname=HOST, port=free_port(), ssl_context=context)
    server.start()
    try:
        mail = {"EMAIL_URL": f"smtps://{HOST}:{server.port}", "DERMCONSENSUS_MAIL_FROM": "derm@clinic.example"}
        assert doctor(SSL_CERT_FILE=str(certificate), **mail)["Mail"].startswith("ok")
        assert "SSL_CERT_FILE" in doctor(**mail)["Mail"]
    finally:
        server.stop()
    assert mail_settings("smtps://mail.invalid")["EMAIL_PORT"] == 465
    assert mail_settings("smtps://mail.invalid:587")["EMAIL_USE_TLS"]


def test_verify_full_trusts_the_systems_authorities_and_no_others(certificate):
    if not Postgres.available():
        unavailable("PostgreSQL is not installed.")
    postgres = Postgres(fast=True, settings={"ssl": "on", "ssl_cert_file": "../tls.pem", "ssl_key_file": "../tls.pem"})
    prepare = postgres._prepare

    def with_certificate():
        prepare()
        (copy := postgres.folder / "tls.pem").write_bytes(certificate.read_bytes())
        copy.chmod(0o600)
        os.chown(copy, (postgres.folder / "data").stat().st_uid, -1)

    postgres._prepare = with_certificate
    with postgres:
        url = f"{postgres.url}?sslmode=verify-full"
        assert doctor(DATABASE_URL=url, SSL_CERT_FILE=str(certificate))["Database"].startswith("ok")
        assert "sslrootcert" in doctor(DATABASE_URL=url)["Database"]
    for options in ({"sslmode": "verify-ca"}, {"sslmode": "verify-full", "sslrootcert": "own.pem"}):
        assert trusting_the_system(options) == options


def test_a_spawned_pool_process_keeps_to_its_workers_slots(monkeypatch, settings):
    monkeypatch.setenv(slots.VARIABLE, "{}")
    slots.limit({"slow": 1})
    code = (
        "import pathlib, sys; from django.conf import settings; settings.configure(HOME=pathlib.Path(sys.argv[1]))\n"
        "from annotations.jobs import slots\n"
        "with slots.room_in('slow') as room: print(room)"
    )

    def finds_room():
        return subprocess.check_output([sys.executable, "-c", code, str(settings.HOME)], text=True).strip()

    slots._file.cache_clear()
    with slots.room_in("slow") as room:
        assert (room, finds_room()) == (True, "False")
    assert finds_room() == "True"
