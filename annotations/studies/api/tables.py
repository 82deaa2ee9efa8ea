from dataclasses import asdict

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.jobs.api import JobSerializer
from annotations.jobs.models import Job
from annotations.studies.api.base import StudyView
from annotations.studies.services import details, uploads

PASSED_OVER = "Rows that were passed over, because consent for their image was withdrawn."


class TableUpload(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True, help_text="CSV or XLSX.")


class LabelUpload(TableUpload):
    question = serializers.CharField(required=False, help_text="The question of a table with a column per rater.")
    repeats = serializers.BooleanField(default=False, help_text="A second row for an image and rater is a repeat.")


class LabelReport(serializers.Serializer):
    added = serializers.IntegerField()
    corrected = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    withdrawn = serializers.IntegerField(help_text=PASSED_OVER)
    new_images = serializers.IntegerField()
    new_raters = serializers.ListField(child=serializers.CharField())
    description = serializers.CharField(help_text="How the table was read.")


class DetailsReport(serializers.Serializer):
    matched = serializers.IntegerField()
    waiting = serializers.IntegerField(help_text="Rows that name no image yet. They apply when it arrives.")
    withdrawn = serializers.IntegerField(help_text=PASSED_OVER)
    description = serializers.CharField(help_text="How the table was read.")


class LabelImport(StudyView):
    @extend_schema(
        summary="Import labels, all or nothing. Over 8 MB of CSV, or 1 MB of XLSX, becomes a job",
        request={"multipart/form-data": LabelUpload},
        responses={200: LabelReport, 202: JobSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        body = self.body(LabelUpload)
        outcome = uploads.upload_labels(study=study, actor=self.user, with_repeats=body.pop("repeats"), **body)
        if isinstance(outcome, Job):
            return Response(JobSerializer(outcome, context={"request": request}).data, status=202)
        return Response(asdict(outcome))


class DetailsImport(StudyView):
    importer = staticmethod(details.import_metadata)

    @extend_schema(request={"multipart/form-data": TableUpload}, responses=DetailsReport)
    def post(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        data = uploads.read_upload(self.body(TableUpload)["file"])
        return Response(asdict(self.importer(study=study, data=data, actor=self.user)))


class MetadataImport(DetailsImport):
    """Import each image's lesion, patient pseudonym, age, sex and site."""


class ReferenceImport(DetailsImport):
    """Import reference results, such as biopsies, or the model answers of a training set."""

    importer = staticmethod(details.import_reference)
