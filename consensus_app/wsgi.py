"""The WSGI application, for gunicorn and for `serve`."""

import os
import resource
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from consensus_app import home

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "consensus_app.settings")
home.prepare()
_django = get_wsgi_application()


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    """Text is UTF-8. Django would try any of Python's codecs that a client names, before a middleware could stop it."""
    if "CONTENT_TYPE" in environ:
        media_type, *parameters = environ["CONTENT_TYPE"].split(";")
        boundary = [each for each in parameters if each.lstrip().lower().startswith("boundary=")]
        environ["CONTENT_TYPE"] = ";".join([media_type, *boundary])
    return _django(environ, start_response)


# Each file of a large upload holds a descriptor until the request ends.
_wanted = 4 * settings.DATA_UPLOAD_MAX_NUMBER_FILES
_soft, _hard = resource.getrlimit(resource.RLIMIT_NOFILE)
if 0 <= _soft < _wanted:
    resource.setrlimit(resource.RLIMIT_NOFILE, (_wanted if _hard < 0 else min(_wanted, _hard), _hard))
