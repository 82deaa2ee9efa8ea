"""The clinic as a whole: its figures, due times, reviewers, notifications and samples."""

from dataclasses import asdict

from django.core.exceptions import PermissionDenied
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api import SignedInView
from annotations.pagination import Pagination
from annotations.referrals import selectors
from annotations.referrals.models import Notification, Sample
from annotations.referrals.service_figures import service_figures
from annotations.referrals.services import notifications, research, worklist
from annotations.studies.api.base import StudyView
from concordance.report.language import in_english


class Days(serializers.Serializer):
    first_day = serializers.DateField(default=None, allow_null=True)
    last_day = serializers.DateField(default=None, allow_null=True)


class TargetHours(serializers.Serializer):
    urgent = serializers.IntegerField(required=False)
    soon = serializers.IntegerField(required=False)
    routine = serializers.IntegerField(required=False)


class ReviewerName(serializers.Serializer):
    username = serializers.CharField()
    display_name = serializers.CharField()


REVIEWERS = Pagination("ReviewerList", ReviewerName)


class NotificationSerializer(serializers.ModelSerializer):
    text = serializers.CharField(source="get_news_display")

    class Meta:
        model = Notification
        fields = ["referral", "news", "text", "created_at", "read_at"]


NOTIFICATIONS = Pagination("NotificationList", NotificationSerializer, size=200)


class NewSample(Days):
    size = serializers.IntegerField(help_text="How many cases.")
    seed = serializers.IntegerField(default=None, allow_null=True)
    biopsied_only = serializers.BooleanField(default=False)


class SampleSerializer(serializers.ModelSerializer):
    class Meta:
        model = Sample
        fields = ["seed", "first_day", "last_day", "biopsied_only", "eligible", "cases", "images", "drawn_at"]


class Figures(SignedInView):
    @extend_schema(
        summary="Volume, speed, outcomes, and replies against biopsies",
        parameters=[Days],
        responses=OpenApiTypes.OBJECT,
    )
    def get(self, request: Request) -> Response:
        selectors.require_oversight(self.user)
        days = self.query(Days)
        with in_english():
            return Response(asdict(service_figures(**days)))


class Targets(SignedInView):
    @extend_schema(summary="Hours allowed for an answer", responses=TargetHours)
    def get(self, request: Request) -> Response:
        selectors.require_clinic(self.user)
        return Response(selectors.target_hours())

    @extend_schema(summary="Change the hours allowed, for new cases", request=TargetHours, responses=TargetHours)
    def patch(self, request: Request) -> Response:
        if not self.user.is_admin:
            raise PermissionDenied("Only an admin can change these.")
        worklist.set_targets(hours=self.body(TargetHours), actor=self.user)
        return Response(selectors.target_hours())


class Reviewers(SignedInView):
    @extend_schema(summary="Who can be asked for a second opinion", responses=REVIEWERS.schema)
    def get(self, request: Request) -> Response:
        selectors.require_oversight(self.user)
        return REVIEWERS.response(request, selectors.reviewers())


class Notifications(SignedInView):
    @extend_schema(summary="Your newest notifications", responses=NOTIFICATIONS.schema)
    def get(self, request: Request) -> Response:
        selectors.require_clinic(self.user)
        return NOTIFICATIONS.response(request, selectors.notifications_for(self.user))

    @extend_schema(summary="Mark them all as read", request=None, responses={204: None})
    def post(self, request: Request) -> Response:
        selectors.require_clinic(self.user)
        notifications.mark_read(self.user)
        return Response(status=204)


class Samples(StudyView):
    @extend_schema(
        summary="Draw consented referrals into a study", request=NewSample, responses={201: SampleSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        sample = research.draw_sample(access=self.access("manages"), **self.body(NewSample))
        return Response(SampleSerializer(sample).data, status=201)
