"""Erase or keep a picture whose consent was withdrawn elsewhere."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotations.errors import Conflict
from annotations.studies.erasure import holds, withdrawal
from annotations.studies.selectors import Access
from frontend.managing.images import warn_of_releases
from frontend.pages import outcome, study_page


@study_page("manages", unblinds=True)
def held_pictures(request: HttpRequest, access: Access) -> HttpResponse:
    titles = {question.key: question.title for question in access.study.protocol.questions}
    held = access.study.holds.select_related("image").order_by("pk")
    shown = [(hold, titles.get(hold.question, hold.question)) for hold in held]
    return TemplateResponse(request, "managing/held.html", {"held": shown, "closed_case": holds.CLOSED_CASE_REASON})


@require_POST
@study_page("manages")
def settle(request: HttpRequest, access: Access, pk: int, *, keep: bool) -> HttpResponse:
    """A hold never changes, and ends when it is settled, so its number names all that its page showed."""
    with outcome(request, _("The picture is back in the study.") if keep else _("The picture is erased.")):
        hold = access.study.holds.select_related("image").filter(pk=pk).first()
        if hold is None:
            raise Conflict(str(holds.ALREADY_SETTLED))
        if keep:
            holds.keep_held(hold=hold, actor=access.user)
        else:
            withdrawal.erase_held(hold=hold, actor=access.user)
            if hold.image:
                warn_of_releases(request, hold.image)
    return redirect("held-pictures" if access.study.holds.exists() else "images", access.study.slug)
