from annotations.accounts import links, services
from tests.access.scene import EVERYONE, SIGNED_IN, Route, site_route


def prepare(scene):
    services.issue_token(user=scene.users["rater"], name="script")


def password_link(scene):
    scene.users["outsider"].refresh_from_db()
    return links.password_link(scene.users["outsider"]).split("/")[-3:-1]


ROUTES = [
    site_route("healthz", EVERYONE),
    site_route("api:schema", EVERYONE),
    site_route("login", EVERYONE),
    site_route("login-code", EVERYONE),
    site_route("login-state", EVERYONE),
    site_route("logout", EVERYONE, "POST"),
    site_route("language", EVERYONE, "POST", data=lambda scene: {"language": "es"}),
    site_route("password_reset", EVERYONE),
    site_route("second-factor", SIGNED_IN),
    site_route("second-factor-setup", SIGNED_IN),
    site_route("sign-in-rules", {"admin"}),
    # No provider is set.
    *(Route(name, set(), args=lambda scene: [], aware=set()) for name in ("sso", "sso-return")),
    site_route("password_reset_confirm", EVERYONE, args=password_link),
    site_route("account", SIGNED_IN),
    site_route("password_change", SIGNED_IN),
    Route(
        "revoke-token", {"rater", "admin"}, "POST", lambda scene: [scene.users["rater"].tokens.get().pk], aware=set()
    ),
    site_route("people", {"admin"}),
    site_route("person", {"admin"}, args=lambda scene: [scene.users["rater"].pk]),
    # There is an admin, so the link is dead for everyone.
    Route("setup", set(), args=lambda scene: links.setup_link().split("/")[-2:-1], aware=set()),
]
