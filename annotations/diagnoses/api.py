from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api import SignedInView
from annotations.diagnoses import selectors, services
from annotations.diagnoses.models import CLASS_CHOICES
from annotations.pagination import Pagination


class ListedDiagnosis(serializers.Serializer):
    key = serializers.CharField(read_only=True)
    name = serializers.CharField()
    synonyms = serializers.ListField(child=serializers.CharField(), required=False)
    code = serializers.CharField(help_text="From ICD-10-CM.")
    diagnosis_class = serializers.ChoiceField(CLASS_CHOICES)
    urgent = serializers.BooleanField(required=False, help_text="Suspecting it makes a case urgent.")
    within = serializers.CharField(required=False, allow_blank=True, help_text="The key of what it is a kind of.")
    retired = serializers.BooleanField(required=False, help_text="No longer offered, but still recognised.")
    shipped = serializers.BooleanField(read_only=True)


DIAGNOSES = Pagination("DiagnosisList", ListedDiagnosis)


class Diagnoses(SignedInView):
    @extend_schema(summary="The diagnoses that opinions, biopsies and tables can name", responses=DIAGNOSES.schema)
    def get(self, request: Request) -> Response:
        return DIAGNOSES.response(request, selectors.listed())

    @extend_schema(summary="Add a diagnosis", request=ListedDiagnosis, responses={201: ListedDiagnosis})
    def post(self, request: Request) -> Response:
        services.require_admin(self.user)
        added = services.add_diagnosis(actor=self.user, **self.body(ListedDiagnosis))
        return Response(ListedDiagnosis(added).data, status=201)


class OneDiagnosis(SignedInView):
    @extend_schema(summary="Change or retire a diagnosis", request=ListedDiagnosis, responses=ListedDiagnosis)
    def patch(self, request: Request, key: str) -> Response:
        services.require_admin(self.user)
        changed = services.change_diagnosis(actor=self.user, key=key, **self.body(ListedDiagnosis, partial=True))
        return Response(ListedDiagnosis(changed).data)


urlpatterns = [
    path("diagnoses/", Diagnoses.as_view(), name="diagnoses"),
    path("diagnoses/<slug:key>/", OneDiagnosis.as_view(), name="diagnosis"),
]
