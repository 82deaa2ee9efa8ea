from dataclasses import asdict

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.studies import selectors
from annotations.studies.api.base import StudyView
from annotations.studies.imports import undoing
from annotations.studies.models import Import


class ImportSerializer(serializers.ModelSerializer):
    author = serializers.CharField(source="author.username", allow_null=True)
    undone_by = serializers.CharField(source="undone_by.username", allow_null=True)
    counts = serializers.DictField(help_text="As in the import's reply.")

    class Meta:
        model = Import
        fields = ["id", "purpose", "file_name", "author", "created_at", "counts", "undone_at", "undone_by"]


class ImportInFull(ImportSerializer):
    mapping = serializers.DictField(help_text="Empty once the import is undone.")

    class Meta(ImportSerializer.Meta):
        fields = [*ImportSerializer.Meta.fields, "description", "mapping"]


class UndoRequest(serializers.Serializer):
    dry_run = serializers.BooleanField(default=False, help_text="Only say what it would do.")


class UndoReport(serializers.Serializer):
    readings_removed = serializers.IntegerField()
    readings_restored = serializers.IntegerField(help_text="Those that return to their earlier answers.")
    readings_kept = serializers.IntegerField(help_text="Those that their rater has since answered here.")
    raters_removed = serializers.ListField(child=serializers.CharField())
    raters_kept = serializers.ListField(child=serializers.CharField())
    images_removed = serializers.IntegerField()
    images_kept = serializers.IntegerField()
    predictions_removed = serializers.ListField(child=serializers.CharField())
    references_restored = serializers.IntegerField()
    references_kept = serializers.IntegerField(help_text="Images with a result that has been set again since.")
    details_restored = serializers.IntegerField()
    details_kept = serializers.IntegerField(help_text="Images with a detail that has been set again since.")
    conflicts = serializers.ListField(child=serializers.CharField(), help_text="In a dry run: why it would get 409.")


class Imports(StudyView):
    @extend_schema(
        summary="Imported tables, newest first",
        operation_id="studies_imports_list",
        responses=ImportSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        return Response(ImportSerializer(selectors.imports_for(self.access("manages")), many=True).data)


class ImportDetail(StudyView):
    @extend_schema(summary="An import, with its mapping", responses=ImportInFull)
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return Response(ImportInFull(get_object_or_404(selectors.imports_for(self.look("manages")), pk=pk)).data)


class ImportUndo(StudyView):
    @extend_schema(summary="Undo an import. Safe to repeat", request=UndoRequest, responses=UndoReport)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        record = get_object_or_404(selectors.imports_for(self.access("manages")), pk=pk)
        if self.body(UndoRequest)["dry_run"]:
            return Response(asdict(undoing.plan_undo(record)))
        return Response(asdict(undoing.undo_import(record=record, actor=self.user)))
