"""How a page of results stays current: `live.js` polls a version, and fetches the page again when that changes."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache

from annotations.consensus import selectors
from annotations.consensus.selectors import Freshness
from annotations.studies.models import Study
from annotations.studies.selectors import Access
from frontend.pages import study_page
from frontend.results.links import links_of

STALLED_AFTER = timedelta(seconds=20)


@dataclass(frozen=True)
class Status:
    fresh: Freshness
    stalled: bool
    readings: int  # progress also moves with readings that no result counts

    @classmethod
    def of(cls, study: Study, fresh: Freshness) -> "Status":
        stalled = not fresh.current and selectors.recompute_is_overdue(study, by=STALLED_AFTER)
        return cls(fresh, stalled, selectors.readings_made(study))

    @property
    def version(self) -> str:
        fresh = self.fresh
        parts = (
            fresh.revision,
            fresh.fitted_revision,
            fresh.study_revision,
            self.readings,
            self.stalled,
            fresh.awaits_pictures,
            bool(fresh.failed_job),
        )
        return ".".join(str(int(part)) for part in parts)


def is_refresh(request: HttpRequest) -> bool:
    """The page is already on screen, so nobody waits for this request."""
    return "X-Refresh" in request.headers


def live_page(
    request: HttpRequest, access: Access, template: str, fresh: Freshness, /, **context: Any
) -> TemplateResponse:
    """With `unfinished`, the page at once asks for itself again. With `problem`, it is a refusal."""
    shared = {"status": Status.of(access.study, fresh), "result_links": links_of(access.study)}
    return TemplateResponse(request, template, shared | context, status=400 if context.get("problem") else 200)


@never_cache
@study_page("sees_results", unblinds=True)
def version(request: HttpRequest, access: Access) -> JsonResponse:
    fresh = selectors.freshness(access.study, selectors.result_for(access))
    return JsonResponse({"version": Status.of(access.study, fresh).version})
