import secrets

import pytest

from tests.installation import Installation

# `check` opens no connection.
PRODUCTION = {
    "DERMCONSENSUS_PROFILE": "production",
    "DERMCONSENSUS_SECRET_KEY": secrets.token_hex(32),
    "DERMCONSENSUS_HOSTS": "derm.example.org",
    "DATABASE_URL": "postgres://unused.invalid/dermconsensus",
    "REDIS_URL": "redis://unused.invalid",
}


class NotStarted(Installation):
    def start(self):
        pass


def check(**changes):
    with NotStarted(**PRODUCTION | changes) as site:
        return site.manage("check", "--deploy", "--fail-level", "WARNING", check=False)


def test_the_deployment_check_is_clean():
    done = check()
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DERMCONSENSUS_SECRET_KEY", ""),
        ("DERMCONSENSUS_SECRET_KEY", "change-me"),
        ("DERMCONSENSUS_SECRET_KEY", "ab" * 40),
        ("DERMCONSENSUS_HOSTS", ""),
        ("DERMCONSENSUS_IDLE_MINUTES", "half an hour"),
        ("DERMCONSENSUS_TIME_ZONE", "Europe/Madird"),
        ("DERMCONSENSUS_LOG_LEVEL", "verbose"),
        ("DATABASE_URL", "postgres://derm:telltale/x@unused.invalid/derm"),
        ("DATABASE_URL", "postgres://derm:123/telltale@unused.invalid/derm"),
        ("REDIS_URL", "redis://:telltale/x@unused.invalid/0"),
        ("EMAIL_URL", "smtp://derm:telltale/x@unused.invalid"),
    ],
)
def test_a_missing_or_weak_setting_is_refused_by_name(name, value):
    done = check(**{name: value})
    assert done.returncode == 1
    assert name in done.stderr
    assert "Traceback" not in done.stderr
    assert "telltale" not in done.stderr


def test_an_empty_variable_is_an_unset_one():
    empty = {f"DERMCONSENSUS_{name}": "" for name in ("URL", "HTTPS", "TIME_ZONE", "MAIL_FROM")}
    code = "from django.conf import settings as s; print(s.PUBLIC_URL, s.HTTPS, s.TIME_ZONE, s.DEFAULT_FROM_EMAIL)"
    with NotStarted(**PRODUCTION | empty) as site:
        assert site.python(code).split() == ["https://derm.example.org", "True", "UTC", "dermconsensus@localhost"]
