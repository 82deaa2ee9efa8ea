"""Regions in the API."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.accounts.services import audit
from annotations.api import FILE_RESPONSE
from annotations.jobs.api import JobSerializer
from annotations.regions import selectors, services, uploads
from annotations.regions.exporting import MaskFiles
from annotations.regions.overlays import LARGEST_SIDE, LAYERS, overlay_png
from annotations.regions.selectors import Feature
from annotations.studies.api.base import MaskField, StudyView
from annotations.studies.marks import rle_of
from annotations.studies.models import Basis, RegionDecision
from concordance.to_json import to_json


class Agreement(StudyView):
    @extend_schema(summary="Agreement on where features lie", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str) -> Response:
        access = self.look("sees_results")
        fresh = selectors.freshness(access.study)
        found = to_json(selectors.agreement_for(access))
        return Response({"revision": fresh.revision, "current": fresh.current, **found})


class MarksUpload(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(), help_text="A ZIP, or one or more JSON files.")
    unknown = serializers.ChoiceField(
        ["refuse", "ignore", "add"], default="refuse", help_text="For a feature that the study does not draw."
    )
    dry_run = serializers.BooleanField(default=False)


class Import(StudyView):
    @extend_schema(
        summary="Import marks, all or nothing",
        request={"multipart/form-data": MarksUpload},
        responses={202: JobSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        job = uploads.upload_marks(study=self.access("manages").study, actor=self.user, **self.body(MarksUpload))
        return Response(JobSerializer(job, context={"request": request}).data, status=202)


class ExportView(StudyView):
    def files(self, form: str) -> tuple[MaskFiles, dict[str, str]]:
        """With the headers of their download."""
        study = self.look("manages").study
        audit(self.user, "masks.exported", study.subject, format=form)
        name = f"{study.slug}-{'masks' if form == 'zip' else 'marks'}.{form}"
        return MaskFiles.of(study), {"Content-Disposition": content_disposition_header(True, name) or ""}


class MasksExport(ExportView):
    @extend_schema(summary="Every mask as PNG and COCO, in a ZIP", responses=FILE_RESPONSE)
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        masks, headers = self.files("zip")
        return StreamingHttpResponse(_zipped(masks.files()), content_type="application/zip", headers=headers)


class CocoExport(ExportView):
    @extend_schema(summary="Each rater's marks as COCO", responses=FILE_RESPONSE)
    def get(self, request: Request, slug: str) -> HttpResponse:
        masks, headers = self.files("json")
        return HttpResponse(masks.raters_coco(), content_type="application/json", headers=headers)


class _Pipe(io.RawIOBase):
    """It cannot seek, so `zipfile` writes each file once, in order."""

    def __init__(self) -> None:
        self.written = bytearray()

    def write(self, data: Any) -> int:
        self.written += data
        return len(data)

    def drained(self) -> bytes:
        written, self.written = bytes(self.written), bytearray()
        return written


def _zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
            yield pipe.drained()
    yield pipe.drained()


class NewRegionDecision(serializers.Serializer):
    question = serializers.CharField()
    basis = serializers.ChoiceField(Basis.choices, default=Basis.DRAWN.value, help_text="`none` takes it back.")
    mask = MaskField(required=False, help_text="If the basis is `drawn`.")
    reason = serializers.CharField(default="", allow_blank=True, help_text="Needed unless a consensus is accepted.")
    marks_digest = serializers.CharField(default="", help_text="As you last read it; 409 if it differs.")


def _show_decision(decision: RegionDecision) -> dict[str, Any]:
    return {
        **{name: getattr(decision, name) for name in ("question", "basis", "reason", "created_at")},
        "author": decision.author.username,
        "mask": rle_of(decision) if decision.counts else None,
    }


def _show_feature(feature: Feature, names: dict[int, str] | None) -> dict[str, Any]:
    overlay = feature.overlay
    return {
        "answered": feature.answered,
        "marked": len(feature.masks),
        "marks_digest": feature.marks_digest,
        "mean_dice": feature.overlap and feature.overlap.mean_dice,
        "raters": names and {names[member]: mask.to_rle() for member, mask in feature.masks.items()},
        "majority": overlay and overlay.consensus("majority").to_rle(),
        "staple": overlay.consensus("staple").to_rle() if overlay and overlay.has_staple else None,
        "decision": feature.decision and _show_decision(feature.decision),
    }


class ImageRegions(StudyView):
    @extend_schema(summary="An image's marks and consensus masks, by question", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, number: int) -> Response:
        access = self.look("sees_images")
        names = selectors.rater_names(access) if access.sees_results else None
        features = selectors.features_on(self.image(access))
        return Response({"questions": {each.question.key: _show_feature(each, names) for each in features}})

    @extend_schema(
        summary="Adjudicate a mask, or set a training image's model region",
        request=NewRegionDecision,
        responses={201: OpenApiTypes.OBJECT},
    )
    def post(self, request: Request, slug: str, number: int) -> Response:
        access = self.access("adjudicates")
        image = self.image(access)
        access.require("manages" if image.is_training else "adjudicates")
        decision = services.decide_region(image=image, actor=self.user, **self.body(NewRegionDecision))
        return Response(_show_decision(decision), status=201)


class OverlayQuery(serializers.Serializer):
    layer = serializers.ChoiceField(LAYERS, default="consensus")
    side = serializers.IntegerField(min_value=16, max_value=LARGEST_SIDE, default=900, help_text="The longer one.")
    rater = serializers.IntegerField(min_value=1, required=False, help_text="One of the layer `raters`, alone.")


class OverlayPicture(StudyView):
    @extend_schema(
        summary="Marks as a see-through PNG, to lay over the picture",
        parameters=[OverlayQuery],
        responses=FILE_RESPONSE,
    )
    def get(self, request: Request, slug: str, number: int, position: int) -> HttpResponse:
        access = self.look("sees_images")
        image, query = self.image(access), self.query(OverlayQuery)
        access.require("sees_results" if query["layer"] == "raters" else "sees_images")
        feature = selectors.feature_on(image, selectors.drawn_question(access.study, position))
        return HttpResponse(overlay_png(feature, **query), "image/png", headers={"Cache-Control": "private, no-store"})


S = "studies/<slug:slug>/"

urlpatterns = [
    path(S + "regions/", Agreement.as_view(), name="regions"),
    path(S + "marks/", Import.as_view(), name="marks"),
    path(S + "marks.json", CocoExport.as_view(), name="marks-json"),
    path(S + "masks.zip", MasksExport.as_view(), name="masks-zip"),
    path(S + "images/<int:number>/regions/", ImageRegions.as_view(), name="image-regions"),
    path(S + "images/<int:number>/regions/<int:position>.png", OverlayPicture.as_view(), name="region-overlay"),
]
