"""Settings for both profiles. Everything that differs between installations comes from the environment."""

import gc
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import environ
from django.core.exceptions import ImproperlyConfigured

import frontend
from annotations import languages
from concordance.data_folder import data_folder
from concordance.pictures.limits import GIGABYTE, MAX_ARCHIVE_BYTES
from concordance.report.language import CATALOGUES
from consensus_app import file_store, home, redis_url, service_urls

# A full collection visits all of Django and SciPy. At Python's own rate, they take a seventh of a large release.
gc.set_threshold(*gc.get_threshold()[:2], 100)

env = environ.Env()
# Empty means unset, since Compose passes an empty value for a variable that nobody gave.
env.ENVIRON = {name: value for name, value in os.environ.items() if value.strip()}


def _whole_number(name: str, default: int, least: int = 1) -> int:
    text = env.str(name, str(default)).strip()
    if not text.isdecimal() or not least <= int(text) < 10**9:
        raise ImproperlyConfigured(f"{name} must be a whole number, {least} or more.")
    return int(text)


def _service(name: str, example: str, parse: Callable[[str], Any], *schemes: str) -> Any:
    """The parsers' own errors quote the password. A bare / in one ends the host early, and leaves the @ in the path."""
    with suppress(ValueError):
        url = env.str(name)
        parts = urlsplit(url.replace("[", "").replace("]", ""))  # in a password, brackets would be taken for IPv6
        if parts.scheme.startswith(schemes) and not (parts.netloc and "@" in parts.path):
            return parse(url)
    raise ImproperlyConfigured(f"{name} must look like {example}. In a password, write / as %2F and @ as %40.")


HOME = data_folder()
PRODUCTION = env.str("DERMCONSENSUS_PROFILE", "") == "production"
if PRODUCTION:
    required = ("DERMCONSENSUS_SECRET_KEY", "DERMCONSENSUS_HOSTS", "DATABASE_URL", "REDIS_URL")
    if missing := [name for name in required if not env.str(name, "")]:
        raise ImproperlyConfigured(f"The production profile needs these set: {', '.join(missing)}.")

SECRET_KEY = env.str("DERMCONSENSUS_SECRET_KEY", "") or home.read("secret-key")
if PRODUCTION and (len(SECRET_KEY) < 50 or len(set(SECRET_KEY)) < 10 or SECRET_KEY.startswith("django-insecure-")):
    raise ImproperlyConfigured("DERMCONSENSUS_SECRET_KEY is too weak. Make one with: openssl rand -hex 32")
HOSTS = [host.strip() for host in env.list("DERMCONSENSUS_HOSTS", default=[])]
ALLOWED_HOSTS = [*HOSTS, "localhost", "127.0.0.1", "[::1]"]
HTTPS = env.bool("DERMCONSENSUS_HTTPS", PRODUCTION)
PROXIES = _whole_number("DERMCONSENSUS_PROXIES", int(HTTPS), least=0)
# The address in links that are printed or mailed. `serve` records its own for the other commands.
CONFIGURED_URL = env.str("DERMCONSENSUS_URL", f"https://{HOSTS[0]}" if HTTPS and HOSTS else "").rstrip("/")
PUBLIC_URL = CONFIGURED_URL or home.read("address") or "http://127.0.0.1:8000"

INSTALLED_APPS = [
    "consensus_app",
    "frontend",
    "annotations.referrals",
    "annotations.classifiers",
    "annotations.releases",
    "annotations.ability",
    "annotations.rounds",
    "annotations.regions",
    "annotations.consensus",
    "annotations.studies",
    "annotations.diagnoses",
    "annotations.images",
    "annotations.jobs",
    "annotations.accounts",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_otp.plugins.otp_static",
    "django_otp.plugins.otp_totp",
    "rest_framework",
    "drf_spectacular",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "consensus_app.guards.HeadersMiddleware",
    "consensus_app.guards.ClientAddressMiddleware",
    "consensus_app.guards.PlainTextMiddleware",
    "consensus_app.languages.BrowserLanguageMiddleware",
    "frontend.writes.once.KeepAnswerMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "annotations.accounts.logins.LoginMiddleware",
    "consensus_app.rates.RateLimitMiddleware",
    "consensus_app.languages.AccountLanguageMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "consensus_app.bodies.BodyLimitMiddleware",  # nothing above reads the body
    "consensus_app.slow_requests.UploadLimitMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "consensus_app.guards.InputMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "frontend.writes.once.OnceMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "consensus_app.urls"
WSGI_APPLICATION = "consensus_app.wsgi.application"
FORM_RENDERER = "frontend.forms.Renderer"
FRONTEND = Path(frontend.__file__).parent  # each feature keeps its templates and static files in its own folder
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": sorted(FRONTEND.glob("*/templates")),
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "frontend.templatetags.wording",
                "frontend.writes.tags",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
LANGUAGE_CODE = languages.ENGLISH
LANGUAGES = list(languages.LANGUAGES.items())
LOCALE_PATHS = [CATALOGUES]
TIME_ZONE = env.str("DERMCONSENSUS_TIME_ZONE", "UTC")
try:
    ZoneInfo(TIME_ZONE)
except (KeyError, ValueError, OSError):
    raise ImproperlyConfigured("DERMCONSENSUS_TIME_ZONE must name a time zone, such as Europe/Madrid.") from None

# Store

database: dict[str, Any]
if env.str("DATABASE_URL", ""):
    database = _service(
        "DATABASE_URL",
        "postgres://USER:PASSWORD@HOST:5432/NAME",
        env.db_url_config,
        "postgres",
        "psql",
        "pgsql",
        "sqlite",
    )
else:
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "dermconsensus.sqlite3"}
if database["ENGINE"].endswith("sqlite3"):
    database["OPTIONS"] = {
        # A deferred transaction fails at once when it turns to writing while another writes; an immediate one waits.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
else:
    database["OPTIONS"] = service_urls.trusting_the_system({"connect_timeout": 5, **database.get("OPTIONS", {})})
DATABASES = {"default": {**database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = HOME / "files"
STORAGES: dict[str, dict[str, Any]] = {
    "default": file_store.configured(env),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [*sorted(FRONTEND.glob("*/static")), ("manual/screenshots", FRONTEND / "manual/pages/screenshots")]
WHITENOISE_USE_FINDERS = True  # no collectstatic step
WHITENOISE_MAX_AGE = 0  # names carry no hash, so browsers revalidate

# Limits

MAX_REQUEST_BYTES = MAX_ARCHIVE_BYTES + GIGABYTE  # the web server's own bound; each route's is in bodies.py
DATA_UPLOAD_MAX_NUMBER_FILES = 2000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
USER_RATE = _whole_number("DERMCONSENSUS_USER_RATE", 30_000)
ANONYMOUS_RATE = _whole_number("DERMCONSENSUS_ANONYMOUS_RATE", 3_000)
_IN_MEMORY = "django.core.cache.backends.locmem.LocMemCache"
CACHES = {
    "default": {"BACKEND": _IN_MEMORY},
    "rates": {"BACKEND": _IN_MEMORY, "LOCATION": "rates", "OPTIONS": {"MAX_ENTRIES": 20_000}},
}

# Workers

REDIS_URL = _service("REDIS_URL", "redis://:PASSWORD@HOST:6379/0", str, "redis") if "REDIS_URL" in env else ""
REDIS_URL = redis_url.checking_certificate(REDIS_URL)
BROKER_FOLDER = HOME / "broker"

# Access

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]  # it asks for lockout by address, but a whole hospital shares one
AXES_USERNAME_CALLABLE = "annotations.accounts.lockout.account_name"
AXES_LOCKOUT_CALLABLE = "frontend.accounts.signing_in.locked_out"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True  # sign-ins are in the audit trail
SESSION_COOKIE_AGE = 60 * _whole_number("DERMCONSENSUS_IDLE_MINUTES", 30, least=2)
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
OTP_TOTP_ISSUER = "dermconsensus"

OIDC_ISSUER = env.str("DERMCONSENSUS_OIDC_ISSUER", "")
OIDC_CLIENT_ID = env.str("DERMCONSENSUS_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = env.str("DERMCONSENSUS_OIDC_CLIENT_SECRET", "")
OIDC_NAME = env.str("DERMCONSENSUS_OIDC_NAME", "single sign-on")
OIDC_CREATES_USERS = env.bool("DERMCONSENSUS_OIDC_CREATES_USERS", True)
if OIDC_ISSUER and not (OIDC_CLIENT_ID and OIDC_CLIENT_SECRET):
    raise ImproperlyConfigured("Set DERMCONSENSUS_OIDC_CLIENT_ID and DERMCONSENSUS_OIDC_CLIENT_SECRET too.")
if OIDC_ISSUER and HTTPS and not OIDC_ISSUER.startswith("https://"):
    raise ImproperlyConfigured("DERMCONSENSUS_OIDC_ISSUER must start with https://.")

CSRF_TRUSTED_ORIGINS = [CONFIGURED_URL] if CONFIGURED_URL else []
if HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

MAIL_CONFIGURED = bool(env.str("EMAIL_URL", ""))
if MAIL_CONFIGURED:
    globals().update(
        _service("EMAIL_URL", "smtp+tls://USER:PASSWORD@HOST:587", service_urls.mail_settings, *env.EMAIL_SCHEMES)
    )
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = env.str("DERMCONSENSUS_MAIL_FROM", "dermconsensus@localhost")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "annotations.accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["annotations.api_defaults.Closed"],
    "DEFAULT_PARSER_CLASSES": [
        "annotations.api_defaults.StorableJSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "annotations.api_defaults.RouteDecidesFormat",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotations.api.handle_exception",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "dermconsensus",
    "DESCRIPTION": "Blind labelling of dermoscopic images, agreement statistics and consensus.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "ReferralState": "annotations.referrals.models.State",
        "PhotoKind": "annotations.referrals.models.PhotoKind",
        "BodySite": "annotations.referrals.models.lesions.SITE_CHOICES",
        "DiagnosisClass": "annotations.diagnoses.models.CLASS_CHOICES",
    },
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enums", "annotations.api_schema.add_refusals"],
}

LOG_LEVEL = env.str("DERMCONSENSUS_LOG_LEVEL", "WARNING").upper()
if LOG_LEVEL not in logging.getLevelNamesMapping():
    raise ImproperlyConfigured("DERMCONSENSUS_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"private": {"()": "consensus_app.logs.PrivateFormatter"}},
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": "private"},
        "none": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["console"], "level": "WARNING"},  # below this, libraries quote what they read and send
    "loggers": {
        **{name: {"level": LOG_LEVEL} for name in ("annotations", "celery", "consensus_app", "frontend")},
        "axes": {"level": "ERROR"},
        "django": {"handlers": [], "level": "ERROR"},
        "gunicorn.error": {"handlers": ["console"], "propagate": False},
        "pydicom": {"handlers": ["none"], "propagate": False},  # its warnings quote a file's tags
        "waitress.queue": {"level": "ERROR"},
    },
}
