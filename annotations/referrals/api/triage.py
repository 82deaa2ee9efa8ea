"""The triage model's suggestion, for a reviewer who has signed their own opinion."""

from typing import Any

from django.http import Http404, HttpResponse
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.accounts.services import audit
from annotations.api import FILE_RESPONSE
from annotations.classifiers.models import Suggestion
from annotations.classifiers.suggestions import heat_map_jpeg
from annotations.referrals import triage
from annotations.referrals.api.case_serializers import CaseView
from annotations.referrals.models import Photo, PhotoKind
from concordance.learning.settings import NOTICE


def describe(photo: Photo, suggestion: Suggestion) -> dict[str, Any]:
    model = suggestion.model
    findings = {
        question: {
            "key": question.key,
            "label": question.written_title,
            "probability": suggestion.findings[question.key]["probability"],
            "present": suggestion.findings[question.key]["present"],
            "may_be_guessing": model.may_be_guessing(question.key),
            "heat_map": reverse("api:referral-heat-map", args=[photo.referral_id, photo.pk, number]),
        }
        for number, question in enumerate(model.protocol.questions)
    }
    return {
        "photo": photo.pk,
        "dermoscopic": photo.kind == PhotoKind.DERMOSCOPIC,
        "model": str(model),
        "bcc": next(found for question, found in findings.items() if question.key == model.bcc_key),
        "criteria": [
            found for question, found in findings.items() if question.criterion and question.key != model.bcc_key
        ],
    }


class SuggestionView(CaseView):
    def suggestions(self) -> list[tuple[Photo, Suggestion]]:
        """404 alike where there is none and where it is hidden, so that the refusal gives nothing away."""
        if found := triage.suggestions_for(self.case()):
            return found
        raise Http404("There is no suggestion to show. A reviewer sees one only after signing their own opinion.")


class Suggestions(SuggestionView):
    @extend_schema(summary="What the triage model sees, once you have signed", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, number: int) -> Response:
        found = self.suggestions()
        audit(self.user, "referral.suggestion_viewed", found[0][0].referral.subject)
        return Response({"notice": NOTICE, "photos": [describe(*pair) for pair in found]})


class HeatMap(SuggestionView):
    @extend_schema(summary="A photo with the heat map of one of the model's questions", responses=FILE_RESPONSE)
    def get(self, request: Request, number: int, photo: int, question: int) -> HttpResponse:
        for shown, suggestion in self.suggestions():
            keys = suggestion.model.protocol.keys
            if shown.pk == photo and question < len(keys):
                audit(self.user, "referral.photo_viewed", shown.referral.subject, photo=photo, heat_map=keys[question])
                headers = {"Cache-Control": "private, no-store"}
                return HttpResponse(heat_map_jpeg(suggestion, keys[question]), "image/jpeg", headers=headers)
        raise Http404
