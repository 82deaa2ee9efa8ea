from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.accounts.links import absolute
from annotations.accounts.models import MAX_YEARS
from annotations.accounts.selectors import user_named
from annotations.pagination import Pagination
from annotations.studies.api.base import StudyView
from annotations.studies.models import Member, Role
from annotations.studies.services import members, merging


class MemberSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username", read_only=True, allow_null=True)
    roles = serializers.ListField(child=serializers.CharField(), read_only=True)
    done = serializers.IntegerField(read_only=True)

    class Meta:
        model = Member
        fields = ["id", "name", "username", "roles", "years", "done", "excluded_reason"]


MEMBERS = Pagination("MemberList", MemberSerializer)


class NewMember(serializers.Serializer):
    username = serializers.CharField(max_length=150)
    role = serializers.ChoiceField(Role.values, default=Role.RATER.value)
    years = serializers.IntegerField(min_value=0, max_value=MAX_YEARS, required=False, allow_null=True)


class MemberChange(serializers.ModelSerializer):
    class Meta:
        model = Member
        fields = ["years", "is_manager", "is_rater", "is_adjudicator", "excluded_reason"]


class MergeRequest(serializers.Serializer):
    into = serializers.IntegerField(min_value=1, max_value=2**31 - 1, help_text="The id of the member who stays.")
    as_repeats = serializers.BooleanField(default=False, help_text="Keep readings that differ as repeats.")
    dry_run = serializers.BooleanField(default=False)


class MergeReport(serializers.Serializer):
    moved = serializers.IntegerField()
    agreeing = serializers.IntegerField(help_text="Readings that become one with the other member's.")
    differing = serializers.ListField(child=serializers.CharField(), help_text="The images on which the two differ.")


class InvitationSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Role.values, default=Role.RATER.value)
    note = serializers.CharField(max_length=150, default="", allow_blank=True)
    url = serializers.URLField(read_only=True)


class Members(StudyView):
    @extend_schema(summary="Members and their progress", responses=MEMBERS.schema)
    def get(self, request: Request, slug: str) -> Response:
        found = self.access("manages").study.members.select_related("user").order_by("pk")
        return MEMBERS.response(request, found)

    @extend_schema(summary="Give a user a role", request=NewMember, responses={201: MemberSerializer})
    def post(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        body = self.body(NewMember)
        member = members.add_member(study=study, user=user_named(body.pop("username")), actor=self.user, **body)
        return Response(MemberSerializer(member).data, status=201)


class MemberDetail(StudyView):
    @extend_schema(
        summary="Change roles or experience; exclude or restore", request=MemberChange, responses=MemberSerializer
    )
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        member = get_object_or_404(self.access("manages").study.members, pk=pk)
        changes = self.body(MemberChange, partial=True)
        reason = changes.pop("excluded_reason", None)
        with transaction.atomic():
            if changes:
                members.update_member(member=member, actor=self.user, **changes)
            if reason:
                members.exclude_rater(member=member, reason=reason, actor=self.user)
            elif reason is not None:
                members.restore_rater(member=member, actor=self.user)
        return Response(MemberSerializer(member).data)


class MemberMerge(StudyView):
    @extend_schema(summary="Merge this rater into another member", request=MergeRequest, responses=MergeReport)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        found = self.look("manages").study.members
        duplicate, body = get_object_or_404(found, pk=pk), self.body(MergeRequest)
        into = found.filter(pk=body["into"]).first()
        if into is None:
            raise serializers.ValidationError({"into": ["The study has no member with this id."]})
        if body["dry_run"]:
            merge = merging.plan_merge(duplicate, into)
        else:
            merge = merging.merge_raters(duplicate=duplicate, into=into, actor=self.user, as_repeats=body["as_repeats"])
        report = {"moved": len(merge.moved), "agreeing": merge.agreeing, "differing": merge.differing_images()}
        return Response(MergeReport(report).data)


class Invitations(StudyView):
    @extend_schema(summary="Make a one-time link", request=InvitationSerializer, responses={201: InvitationSerializer})
    def post(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        body = self.body(InvitationSerializer)
        secret = members.invite(study=study, actor=self.user, **body)
        return Response({**body, "url": absolute(reverse("join", args=[secret]), request)}, status=201)
