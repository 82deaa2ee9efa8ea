from tests.access.scene import EVERYONE, site_route

ROUTES = [site_route("manual", EVERYONE), site_route("manual", EVERYONE, args=lambda scene: ["methods"])]
