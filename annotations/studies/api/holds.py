from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.studies.api.base import StudyView
from annotations.studies.erasure import holds, withdrawal
from annotations.studies.models import Hold


class HoldSerializer(serializers.ModelSerializer):
    number = serializers.IntegerField(source="image.number", allow_null=True, help_text="Null for an example.")

    class Meta:
        model = Hold
        fields = ["id", "number", "question", "is_identical", "created_at"]


class Holds(StudyView):
    @extend_schema(summary="Pictures whose consent was withdrawn elsewhere", responses=HoldSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        held = self.access("manages").study.holds.select_related("image").order_by("pk")
        return Response(HoldSerializer(held, many=True).data)


class HoldErasure(StudyView):
    @extend_schema(summary="Erase a held picture and its readings, for good", request=None, responses={204: None})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        withdrawal.erase_held(hold=get_object_or_404(self.access("manages").study.holds, pk=pk), actor=self.user)
        return Response(status=204)


class HoldKeeping(StudyView):
    @extend_schema(summary="Put a held picture back in the study", request=None, responses={204: None})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        holds.keep_held(hold=get_object_or_404(self.access("manages").study.holds, pk=pk), actor=self.user)
        return Response(status=204)
