"""Once readings have frozen the questions, a manager can still ask for a feature to be drawn."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotations.studies.selectors import Access
from annotations.studies.services import studies
from annotations.studies.services.revisions import locked
from frontend.pages import outcome, study_page


@require_POST
@study_page("manages")
def locate(request: HttpRequest, access: Access) -> HttpResponse:
    drawn = request.POST.get("action") != "stop"
    done = _("Raters now draw it wherever they mark it as present.") if drawn else _("Raters no longer draw it.")
    with outcome(request, done), locked(access.study.pk) as fresh:
        key = fresh.protocol.question(request.POST.get("question", "")).key
        studies.set_protocol(
            study=fresh, protocol=studies.with_located(fresh.protocol, [key], drawn=drawn), actor=access.user
        )
    return redirect("protocol", access.study.slug)
