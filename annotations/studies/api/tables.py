from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.jobs.api import JobSerializer
from annotations.jobs.models import Job
from annotations.studies.api.base import StudyView
from annotations.studies.imports import Options, direct_import

PASSED_OVER = "Rows that were passed over, because consent for their image was withdrawn."
LARGE = "Over 8 MB of CSV, or 1 MB of XLSX, becomes a job"


class TableUpload(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True, help_text="CSV or XLSX.")
    mapping = serializers.JSONField(
        required=False, help_text="How to read the table. By default, as remembered for these columns; `{}` for afresh."
    )
    dry_run = serializers.BooleanField(default=False, help_text="Store nothing, and add `plan` to the reply.")


class LabelUpload(TableUpload):
    question = serializers.CharField(required=False, help_text="The question of a table with a column per rater.")
    repeats = serializers.BooleanField(default=False, help_text="A second row for an image and rater is a repeat.")


class TableReport(serializers.Serializer):
    description = serializers.CharField(help_text="How the table was read.")
    import_id = serializers.IntegerField(allow_null=True, help_text="Null in a dry run.")
    mapping = serializers.DictField(help_text="The mapping that was used, in full.")
    remembered = serializers.IntegerField(allow_null=True, help_text="The import whose mapping was used again.")
    plan = serializers.DictField(required=False, help_text="In a dry run: what would change, and any `conflicts`.")


class LabelReport(TableReport):
    added = serializers.IntegerField()
    corrected = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    withdrawn = serializers.IntegerField(help_text=PASSED_OVER)
    new_images = serializers.IntegerField()
    new_raters = serializers.ListField(child=serializers.CharField())
    references = serializers.IntegerField(help_text="Images with a true answer, which is stored as their reference.")


class DetailsReport(TableReport):
    matched = serializers.IntegerField()
    waiting = serializers.IntegerField(help_text="Rows that name no image yet. They apply when it arrives.")
    withdrawn = serializers.IntegerField(help_text=PASSED_OVER)


class TableRefusal(serializers.Serializer):
    detail = serializers.CharField()
    questions = serializers.ListField(
        child=serializers.DictField(),
        required=False,
        help_text="Of a doubtful table. Each has a `cause`, and the `setting` of the mapping with its `choices`.",
    )
    mapping = serializers.DictField(required=False, help_text="What was recognised.")


def upload_schema(summary: str, request: type[TableUpload], replies: dict[int, Any]) -> Any:
    return extend_schema(
        summary=f"{summary}. {LARGE}",
        request={"multipart/form-data": request},
        responses=replies | {202: JobSerializer, 400: TableRefusal},
    )


class TableView(StudyView):
    def upload(self, purpose: str, fields: type[TableUpload], *, stored: int = 200) -> Response:
        study = self.access("manages").study
        body = self.body(fields)
        if body["dry_run"]:
            self.look("manages")  # a plan quotes stored answers
        options = Options(**{name: body.pop(name) for name in ("question", "repeats", "name") if name in body})
        outcome = direct_import.upload_table(study=study, purpose=purpose, actor=self.user, options=options, **body)
        if isinstance(outcome, Job):
            return Response(JobSerializer(outcome, context={"request": self.request}).data, status=202)
        return Response(outcome, status=200 if body["dry_run"] else stored)


class LabelImport(TableView):
    @upload_schema("Import labels, all or nothing", LabelUpload, {200: LabelReport})
    def post(self, request: Request, slug: str) -> Response:
        return self.upload("labels", LabelUpload)


class MetadataImport(TableView):
    @upload_schema(
        "Import each image's lesion, patient pseudonym, age, sex, site and private fields",
        TableUpload,
        {200: DetailsReport},
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.upload("metadata", TableUpload)


class ReferenceImport(TableView):
    @upload_schema(
        "Import reference results, such as biopsies, or a training set's model answers",
        TableUpload,
        {200: DetailsReport},
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.upload("reference", TableUpload)
