"""How a page of results stays current: `live.js` polls a version, and fetches the page again when that changes."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, Sum
from django.http import HttpRequest, JsonResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from annotations.consensus import selectors
from annotations.consensus.selectors import Freshness
from annotations.jobs.models import Job, State
from annotations.studies.models import Study
from annotations.studies.selectors import Access
from annotations.studies.services.revisions import RECOMPUTE_JOB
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
        unattended = Job.objects.filter(
            kind=RECOMPUTE_JOB,
            key=str(study.pk),
            state__in=[State.QUEUED, State.RUNNING],
            due_at__lt=timezone.now() - STALLED_AFTER,
        )
        readings = study.members.aggregate(done=Sum(F("first_count") + F("other_count")))["done"]
        return cls(fresh, not fresh.current and unattended.exists(), readings or 0)

    @property
    def version(self) -> str:
        fresh = self.fresh
        parts = (fresh.revision, fresh.study_revision, self.readings, self.stalled, bool(fresh.failed_job))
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
