"""Every route, tried by every role. Each `routes_*.py` beside this lists `ROUTES`, and may `prepare(scene)` further."""

import pkgutil
from importlib import import_module

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse

from tests import access
from tests.access.scene import EVERYONE, build_scene
from tests.factories import body, client_for

AREAS = {
    module.name: import_module(f"{access.__name__}.{module.name}")
    for module in pkgutil.iter_modules(access.__path__)
    if module.name.startswith("routes_")
}


def declared(patterns, namespace=""):
    """(name, method) for each method of an API view, and (name, None) for a page."""
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from declared(pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else namespace)
        elif view := getattr(pattern.callback, "cls", None):
            methods = [method for method in ("get", "post", "put", "patch", "delete") if hasattr(view, method)]
            yield from ((f"{namespace}{pattern.name}", method.upper()) for method in methods)
        else:
            yield f"{namespace}{pattern.name or pattern.pattern}", None


def test_no_route_is_missing():
    listed = {
        (route.name, method) for area in AREAS.values() for route in area.ROUTES for method in (route.method, None)
    }
    assert set(declared(get_resolver().url_patterns)) - listed == set()


def call(client, route, scene):
    url, data = reverse(route.name, args=route.args(scene)), route.data(scene)
    if route.method == "GET":
        return client.get(url, data)
    as_form = route.multipart or not route.name.startswith("api:")
    return getattr(client, route.method.lower())(url, data, format="multipart" if as_form else "json")


def is_right(route, role, response):
    status = response.status_code
    to_login = status == 302 and response["Location"].startswith(reverse("login") + "?next=")
    if role in route.allowed:
        return (status < 400 or status == 409) and not to_login
    if role == "anonymous":
        return status == 401 or to_login or (status == 404 and not route.allowed)
    return status == 404 or (status == 403 and role in route.aware)


@pytest.mark.slow
@pytest.mark.django_db
@pytest.mark.parametrize("name", AREAS)
def test_each_role_reaches_only_its_routes(name):
    area, scene = AREAS[name], build_scene()
    getattr(area, "prepare", lambda scene: None)(scene)
    wrong = []
    for role in sorted(EVERYONE):
        client = client_for(scene.users[role])
        cookies = {key: morsel.value for key, morsel in client.cookies.items()}
        for route in area.ROUTES:
            with transaction.atomic():
                response = call(client, route, scene)
                body(response)
                transaction.set_rollback(True)
            client.cookies.clear()
            client.cookies.load(cookies)
            if not is_right(route, role, response):
                wrong.append(f"{role} {route.method} {route.name}: {response.status_code}")
    assert not wrong
