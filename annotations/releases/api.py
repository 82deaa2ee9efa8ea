from dataclasses import asdict

from django.core.files.storage import default_storage
from django.http import FileResponse, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from annotations.accounts.services import audit
from annotations.api import FILE_RESPONSE
from annotations.errors import Conflict
from annotations.jobs.api import JobSerializer
from annotations.jobs.models import State
from annotations.pagination import Pagination
from annotations.releases import selectors, services
from annotations.releases.changes import Changes, changes_or_job
from annotations.releases.models import Release
from annotations.studies.api.base import StudyView
from annotations.studies.selectors import Access
from concordance.tables import csv_chunks


class ReleaseOptions(serializers.ModelSerializer):
    rename_images = serializers.BooleanField(
        required=False, allow_null=True, help_text="True by default. False publishes the names as they are."
    )

    class Meta:
        model = Release
        fields = services.OPTIONS


class ReleaseSerializer(serializers.ModelSerializer):
    state = serializers.SerializerMethodField(help_text="building, failed, cancelled, ready or withdrawn.")
    url = serializers.SerializerMethodField(help_text="The ZIP.")
    job = JobSerializer()

    class Meta:
        model = Release
        fields = [
            "number",
            "state",
            "url",
            *services.OPTIONS,
            "built_at",
            "revision",
            "size",
            "sha256",
            "summary",
            "job",
        ]

    def get_state(self, release: Release) -> str:
        return selectors.state_of(release)

    def get_url(self, release: Release) -> str:
        return reverse("api:release-zip", [release.study.slug, release.number], request=self.context["request"])


RELEASES = Pagination("Releases", ReleaseSerializer)


class ReleaseView(StudyView):
    def release(self, access: Access, number: int) -> Release:
        return get_object_or_404(selectors.releases_for(access), number=number)

    def shown(self, release: Release) -> dict:
        return ReleaseSerializer(release, context={"request": self.request}).data


class Releases(ReleaseView):
    @extend_schema(
        summary="The study's releases, newest first",
        operation_id="studies_releases_list",
        responses=RELEASES.schema,
    )
    def get(self, request: Request, slug: str) -> Response:
        return RELEASES.response(request, selectors.releases_for(self.look("manages")))

    @extend_schema(summary="Make a release", request=ReleaseOptions, responses={201: ReleaseSerializer})
    def post(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        release = services.request_release(study=study, actor=self.user, **self.body(ReleaseOptions))
        return Response(self.shown(release), status=201)


class ReleaseDetail(ReleaseView):
    @extend_schema(summary="A release's state, checksum and counts", responses=ReleaseSerializer)
    def get(self, request: Request, slug: str, number: int) -> Response:
        return Response(self.shown(self.release(self.look("manages"), number)))


class ReleaseZip(ReleaseView):
    @extend_schema(
        summary="A release's ZIP: 202 until built, 409 if the build failed, 410 once it holds a withdrawn image",
        responses={**FILE_RESPONSE, 202: ReleaseSerializer},
    )
    def get(self, request: Request, slug: str, number: int) -> HttpResponseBase:
        release = self.release(self.look("manages"), number)
        state = selectors.state_of(release)
        if state == "building":
            return Response(self.shown(release), status=202, headers={"Retry-After": "1"})
        if state == "withdrawn":
            reason = _("Consent for an image in this release was withdrawn, or its case recalled. Make a new release.")
            return Response({"detail": reason}, status=410)
        if state != "ready":
            raise Conflict(_("This release was not built. %s") % (release.job.error or _("Its job was cancelled.")))
        audit(self.user, "release.downloaded", release.study.subject, number=number)
        response = FileResponse(default_storage.open(release.path), as_attachment=True, filename=f"{release.name}.zip")
        response["Cache-Control"] = "no-store"  # a cached copy would outlive a withdrawal
        return response


class ReleaseKey(ReleaseView):
    @extend_schema(summary="The key to a release's image names, for the study's managers only", responses=FILE_RESPONSE)
    def get(self, request: Request, slug: str, number: int) -> HttpResponseBase:
        release = self.release(self.look("manages"), number)
        table = b"".join(csv_chunks(selectors.image_key(release)))
        audit(self.user, "release.key_downloaded", release.study.subject, number=number)
        disposition = content_disposition_header(True, f"{release.name}-private-key.csv")
        headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
        return HttpResponse(table, content_type="text/csv; charset=utf-8", headers=headers)


class ReleaseChanges(ReleaseView):
    @extend_schema(
        summary="What changed since another release: 202 while large releases are being compared",
        responses={200: OpenApiTypes.OBJECT, 202: JobSerializer},
    )
    def get(self, request: Request, slug: str, number: int, since: int) -> Response:
        access = self.look("manages")
        found = changes_or_job(self.release(access, since), self.release(access, number))
        if isinstance(found, Changes):
            return Response(asdict(found))
        if found.state in (State.FAILED, State.CANCELLED):
            raise Conflict(_("The releases were not compared. Retry job %d.") % found.pk)
        return Response(
            JobSerializer(found, context={"request": request}).data, status=202, headers={"Retry-After": "1"}
        )


urlpatterns = [
    path("studies/<slug:slug>/releases/", Releases.as_view(), name="releases"),
    path("studies/<slug:slug>/releases/<int:number>/", ReleaseDetail.as_view(), name="release"),
    path("studies/<slug:slug>/releases/<int:number>.zip", ReleaseZip.as_view(), name="release-zip"),
    path("studies/<slug:slug>/releases/<int:number>/key.csv", ReleaseKey.as_view(), name="release-key"),
    path(
        "studies/<slug:slug>/releases/<int:number>/since/<int:since>/", ReleaseChanges.as_view(), name="release-changes"
    ),
]
