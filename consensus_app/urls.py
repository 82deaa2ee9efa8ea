from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.permissions import AllowAny

from concordance.report.language import in_english
from consensus_app.health import healthz

API_APPS = (
    "studies",
    "jobs",
    "diagnoses",
    "consensus",
    "regions",
    "rounds",
    "ability",
    "releases",
    "classifiers",
    "referrals",
)
PAGE_AREAS = (
    "accounts",
    "managing",
    "reading",
    "regions",
    "rounds",
    "results",
    "adjudication",
    "publishing",
    "ability",
    "classifiers",
    "clinic",
    "operations",
    "manual",
)

schema = SpectacularAPIView.as_view(permission_classes=[AllowAny], content_negotiation_class=DefaultContentNegotiation)
api: list[URLPattern | URLResolver] = [
    path("schema/", in_english()(schema), name="schema"),
    *(path("", include(f"annotations.{app}.api")) for app in API_APPS),
]

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/v1/", include((api, "api"))),
    *(path("", include(f"frontend.{area}.urls")) for area in PAGE_AREAS),
]

handler400 = "consensus_app.guards.bad_request"
handler403 = "frontend.errors.forbidden"
handler404 = "frontend.errors.not_found"
handler500 = "consensus_app.guards.server_error"
