"""The product's settings, in a throwaway home. DATABASE_URL and REDIS_URL choose the profile, as they do for real."""

import atexit
import os
import shutil
import tempfile

from consensus_app import home

os.environ["DERMCONSENSUS_HOME"] = tempfile.mkdtemp(prefix="dermconsensus-test-")
atexit.register(shutil.rmtree, os.environ["DERMCONSENSUS_HOME"], ignore_errors=True)
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"  # Playwright keeps an event loop running in the tests' thread
home.prepare()

from consensus_app.settings import *  # noqa: E402, F403
from consensus_app.settings import DATABASES, HOME, PASSWORD_HASHERS  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *PASSWORD_HASHERS]
ANONYMOUS_RATE = USER_RATE = 10**9  # the whole suite is one caller
DATABASES["default"]["CONN_MAX_AGE"] = 0
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, so that threads meet the same locks as in use.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # it need not outlast a power cut
