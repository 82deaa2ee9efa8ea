from tests.access.scene import MANAGERS, Route

ROUTES = [Route(name, MANAGERS | {"adjudicator"}) for name in ("adjudicate", "decisions", "doubted")]
