"""Forms that carry photos. `photos.js` sends them without leaving the page, so a refusal loses no photo either."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from annotations.referrals.models import PhotoKind
from annotations.referrals.services.photos import NewPhoto, describe_rejections
from annotations.referrals.services.referring import Receipt

KINDS_OFFERED = (PhotoKind.DERMOSCOPIC, PhotoKind.CLOSE_UP, PhotoKind.OVERVIEW)


def posted_photos(request: HttpRequest) -> list[NewPhoto]:
    return [NewPhoto.of(file, kind) for kind in KINDS_OFFERED for file in request.FILES.getlist(kind)]


def sent_by_script(request: HttpRequest) -> bool:
    return request.method == "POST" and request.headers.get("Accept") == "application/json"


def warn_of_rejections(request: HttpRequest, receipt: Receipt) -> None:
    if receipt.rejected:
        advice = _("Everything else was sent. Use “Add information or photos” to send another.")
        messages.error(request, f"{describe_rejections(receipt.rejected)} {advice}")


def to_case(request: HttpRequest, number: int) -> HttpResponse:
    response = redirect("case", number)
    return JsonResponse({"location": response.url}) if sent_by_script(request) else response


def refusal(form: forms.BaseForm) -> JsonResponse:
    errors = [*form.non_field_errors(), *(f"{field.label}: {error}" for field in form for error in field.errors)]
    return JsonResponse({"errors": errors}, status=400)
