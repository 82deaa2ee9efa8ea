from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api import SignedInView
from annotations.pagination import Pagination
from annotations.studies import selectors
from annotations.studies.api.base import Deletion, StudyView
from annotations.studies.models import Study
from annotations.studies.removal.deleting import delete_study
from annotations.studies.services import copying, studies
from concordance.errors import InputError
from concordance.protocol import Protocol
from concordance.protocol.shipped import DEFAULT, SHIPPED


@extend_schema_field({"oneOf": [{"type": "string", "enum": list(SHIPPED)}, {"type": "object"}]})
class ProtocolField(serializers.Field):
    def to_internal_value(self, data: Any) -> Protocol:
        if not isinstance(data, str):
            return Protocol.from_dict(data)
        if data not in SHIPPED:
            raise InputError(f"The protocol is an object with questions, or one of: {', '.join(SHIPPED)}.")
        return SHIPPED[data].protocol

    def to_representation(self, value: Protocol) -> dict[str, Any]:
        return value.to_dict()


class StudySerializer(serializers.ModelSerializer):
    slug = serializers.SlugField(max_length=60)
    protocol = ProtocolField(default=DEFAULT.protocol)

    class Meta:
        model = Study
        read_only_fields = ["created_at", "closed_at", "unblinded_at"]
        fields = ["slug", "protocol", *studies.SETTINGS, *read_only_fields]
        extra_kwargs = {"balanced": {"default": True}, "viewer_tools": {"default": True}}

    def to_representation(self, study: Study) -> dict[str, Any]:
        """Give `user` in the context if they may be a rater, who must not learn when images will come back."""
        shown = super().to_representation(study)
        user = self.context.get("user")
        if user and not selectors.access_to(user, study.slug).sees_results:
            del shown["repeat_percent"], shown["repeat_gap_days"]
        return shown


class StudyChange(serializers.ModelSerializer):
    protocol = ProtocolField(required=False)

    class Meta:
        model = Study
        fields = ["protocol", *studies.SETTINGS]
        extra_kwargs = {"title": {"required": False}}


STUDIES = Pagination("StudyList", StudySerializer)


class Studies(SignedInView):
    @extend_schema(summary="Your studies", operation_id="studies_list", responses=STUDIES.schema)
    def get(self, request: Request) -> Response:
        found = selectors.studies_for(self.user).order_by("pk")
        context = {"user": self.user}
        return STUDIES.response(request, found, lambda page: StudySerializer(page, many=True, context=context).data)

    @extend_schema(summary="Create a study", request=StudySerializer, responses={201: StudySerializer})
    def post(self, request: Request) -> Response:
        study = studies.create_study(actor=self.user, **self.body(StudySerializer))
        return Response(StudySerializer(study).data, status=201)


class StudyDetail(StudyView):
    @extend_schema(summary="A study's protocol and settings", responses=StudySerializer)
    def get(self, request: Request, slug: str) -> Response:
        return Response(StudySerializer(self.access("member").study, context={"user": self.user}).data)

    @extend_schema(
        summary="Change settings, or the protocol; once readings exist, only its wording",
        request=StudyChange,
        responses=StudySerializer,
    )
    def patch(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        changes = self.body(StudyChange, partial=True)
        with transaction.atomic():
            if "protocol" in changes:
                studies.set_protocol(study=study, protocol=changes.pop("protocol"), actor=self.user)
            studies.update_study(study=study, actor=self.user, **changes)
        return Response(StudySerializer(study).data)

    @extend_schema(summary="Delete a study that nobody has read", parameters=[Deletion], responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        delete_study(study=self.access("manages").study, actor=self.user, **self.query(Deletion))
        return Response(status=204)


class StudyCopy(serializers.Serializer):
    title = serializers.CharField(max_length=200)
    slug = serializers.SlugField(max_length=60, default="")
    with_images = serializers.BooleanField(default=False)
    with_team = serializers.BooleanField(default=False)


class Copy(StudyView):
    @extend_schema(
        summary="Start a new study from this one's design", request=StudyCopy, responses={201: StudySerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        study, body = self.access("manages").study, self.body(StudyCopy)
        return Response(StudySerializer(copying.copy_study(study=study, actor=self.user, **body)).data, status=201)


class Move(StudyView):
    move = ""

    @extend_schema(summary="Close, reopen or unblind a study", request=None, responses=StudySerializer)
    def post(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        studies.MOVES[self.move](study=study, actor=self.user)
        return Response(StudySerializer(study).data)
