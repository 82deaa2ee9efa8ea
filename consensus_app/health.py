"""/healthz"""

from dataclasses import asdict

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, JsonResponse

from frontend.operations import vitals

PATIENCE_SECONDS = 2.5


def _take_vitals() -> vitals.Vitals:
    """On a new connection, whose timeout frees the thread from a database that never comes back."""
    try:
        return vitals.take()
    finally:
        connection.close()


_vitals = vitals.Probe(_take_vitals)


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    """200 while readings can be stored. Labelling carries on without broker or workers, so those are only reported."""
    try:
        found = _vitals.answer(PATIENCE_SECONDS)
    except (DatabaseError, InterfaceError, TimeoutError):
        return JsonResponse({"status": "down", "database": False, "broker": vitals.broker_answers()}, status=503)
    return JsonResponse({"status": found.status, **asdict(found)}, status=200 if found.database else 503)
