from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.accounts.services import audit
from annotations.api import FILE_RESPONSE
from annotations.consensus import exports, formats, predictions, selectors, services
from annotations.consensus.comparing import compare_sources
from annotations.consensus.models import Decision, PredictionSet
from annotations.consensus.sources import Sources
from annotations.database import consistent_read
from annotations.errors import Conflict
from annotations.studies.api.base import AnswerField, StudyView
from annotations.studies.api.tables import TableReport, TableUpload, TableView, upload_schema
from annotations.studies.rounds import about_truth_round
from concordance.analysis.running import Running
from concordance.tables import csv_chunks
from concordance.to_json import to_json
from concordance.truth.inference import EVERY_METHOD

MOST_DETAIL_IN_MEMORY = 2000  # raters × questions


class AgreementQuery(serializers.Serializer):
    detail = serializers.BooleanField(default=True, help_text="False leaves the figures of raters and pairs empty.")


class Agreement(StudyView):
    waits_for_imports = False

    @extend_schema(
        summary="What `analyze --json` prints, with `revision` and `current`",
        parameters=[AgreementQuery],
        responses=OpenApiTypes.OBJECT,
    )
    def get(self, request: Request, slug: str) -> Response | StreamingHttpResponse:
        access = self.look("sees_results")
        running, fresh = selectors.running_for(access)
        error = fresh.failed_job.error if fresh.failed_job else None
        state = {**fresh.to_dict(), "computed_at": fresh.computed_at, **about_truth_round(access.study), "error": error}
        if not self.query(AgreementQuery)["detail"]:
            return Response(running.overview.to_dict() | state)
        if len(running.raters) * len(running.questions) <= MOST_DETAIL_IN_MEMORY:
            return Response(running.statistics().to_dict() | state)
        return StreamingHttpResponse(_question_by_question(running, state), content_type="application/json")


def _question_by_question(running: Running, state: dict[str, Any]) -> Iterator[bytes]:
    render, findings = JSONRenderer().render, running.overview.to_dict()["findings"]
    head = replace(running.statistics(), questions={}).to_dict() | {"findings": findings, **state}
    del head["questions"]
    yield render(head)[:-1] + b',"questions":{'
    for at, key in enumerate(running.protocol.keys):
        yield b"," * bool(at) + render({key: to_json(running.statistics().questions[key])})[1:-1]
    yield b"}}"


class ExportView(StudyView):
    extension = "csv"

    def send(self, export: formats.Export) -> StreamingHttpResponse:
        audit(self.user, f"{export.name}.exported", self.access("manages").study.subject, format=self.extension)
        return formats.download(export, self.extension)


class ReadingsQuery(serializers.Serializer):
    scope = serializers.ChoiceField(["current", "counted", "history"], default="current")


class ReadingsExport(ExportView):
    @extend_schema(summary="A row per reading", parameters=[ReadingsQuery], responses=FILE_RESPONSE)
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        return self.send(exports.readings_export(self.look("manages").study, **self.query(ReadingsQuery)))


class ConsensusQuery(serializers.Serializer):
    method = serializers.ChoiceField(EVERY_METHOD, required=False)
    adjudicated = serializers.BooleanField(default=True)


class ConsensusExport(ExportView):
    @extend_schema(summary="A row per image", parameters=[ConsensusQuery], responses=FILE_RESPONSE)
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        return self.send(exports.consensus_export(self.look("manages").study, **self.query(ConsensusQuery)))


class OneHotQuery(ConsensusQuery):
    question = serializers.CharField(required=False, help_text="By default, the diagnosis.")


class OneHotExport(StudyView):
    @extend_schema(summary="The consensus in ISIC's one-hot layout", parameters=[OneHotQuery], responses=FILE_RESPONSE)
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        study = self.look("manages").study
        rows = exports.one_hot_export(study, **self.query(OneHotQuery))
        audit(self.user, "consensus.exported", study.subject, format="isic")
        headers = {"Content-Disposition": content_disposition_header(True, f"{study.slug}-isic.csv")}
        return StreamingHttpResponse(csv_chunks(rows), content_type="text/csv; charset=utf-8", headers=headers)


class DecisionSerializer(serializers.ModelSerializer):
    author = serializers.CharField(source="author.username", read_only=True)
    answer = AnswerField(allow_null=True, help_text="Null takes the standing decision back.")

    class Meta:
        model = Decision
        fields = ["id", "question", "answer", "reason", "author", "created_at", "is_current"]
        read_only_fields = ["created_at", "is_current"]


class Decisions(StudyView):
    @extend_schema(summary="An image's adjudications, oldest first", responses=DecisionSerializer(many=True))
    def get(self, request: Request, slug: str, number: int) -> Response:
        access = self.look("sees_images")
        decisions = selectors.decisions_for(access).filter(image=self.image(access)).select_related("author")
        return Response(DecisionSerializer(decisions.order_by("pk"), many=True).data)

    @extend_schema(summary="Adjudicate one question", request=DecisionSerializer, responses={201: DecisionSerializer})
    def post(self, request: Request, slug: str, number: int) -> Response:
        image = self.image(self.access("adjudicates"))
        decision = services.decide(image=image, actor=self.user, **self.body(DecisionSerializer))
        return Response(DecisionSerializer(decision).data, status=201)


class PredictionUpload(TableUpload):
    name = serializers.CharField(required=False, allow_blank=True, help_text="By default, the file's.")


class PredictionSetSerializer(serializers.ModelSerializer):
    class Meta:
        model = PredictionSet
        fields = ["id", "name", "images", "description", "created_at"]


class PredictionReport(TableReport):
    id = serializers.IntegerField(allow_null=True, help_text="The set's. Null in a dry run.")
    name = serializers.CharField()
    images = serializers.IntegerField()
    created_at = serializers.DateTimeField(allow_null=True)


class PredictionSets(TableView):
    @extend_schema(summary="Uploaded model predictions", responses=PredictionSetSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return Response(PredictionSetSerializer(predictions.predictions_for(self.look("sees_results")), many=True).data)

    @upload_schema(
        "Upload a model's predictions: answers or probabilities, a row per image",
        PredictionUpload,
        {200: PredictionReport, 201: PredictionReport},
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.upload(predictions.Predictions.key, PredictionUpload, stored=201)


class PredictionSetDetail(StudyView):
    @extend_schema(summary="Remove uploaded predictions", responses={204: None})
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        stored = get_object_or_404(predictions.predictions_for(self.access("manages")), pk=pk)
        predictions.remove_predictions(predictions=stored, actor=self.user)
        return Response(status=204)


class ComparisonQuery(serializers.Serializer):
    a = serializers.CharField(
        help_text="`rater:NAME`, `repeat:NAME`, `predictions:NAME`, `reference`, or `consensus:` and one of "
        "`final`, `majority`, `dawid-skene`, `auto` and `image-aided`."
    )
    b = serializers.CharField(help_text="As `a`.")


class Comparison(StudyView):
    @extend_schema(
        summary="What `compare --json` prints for two label sets, with `revision` and `current`",
        parameters=[ComparisonQuery],
        responses=OpenApiTypes.OBJECT,
    )
    def get(self, request: Request, slug: str) -> Response:
        access = self.look("sees_results")
        with consistent_read():
            if (result := selectors.result_for(access)) is None:
                raise Conflict(_("The results are still being computed. Try again in a few seconds."))
            compared = compare_sources(Sources(access.study, result), **self.query(ComparisonQuery)) or {}
        fresh = selectors.freshness(access.study, result)
        return Response({**compared, **fresh.to_dict()})


urlpatterns = [
    path("studies/<slug:slug>/predictions/", PredictionSets.as_view(), name="predictions"),
    path("studies/<slug:slug>/predictions/<int:pk>/", PredictionSetDetail.as_view(), name="prediction-set"),
    path("studies/<slug:slug>/comparison/", Comparison.as_view(), name="comparison"),
    path("studies/<slug:slug>/agreement/", Agreement.as_view(), name="agreement"),
    path("studies/<slug:slug>/isic.csv", OneHotExport.as_view(), name="isic-csv"),
    path("studies/<slug:slug>/images/<int:number>/decisions/", Decisions.as_view(), name="decisions"),
    *(
        path(f"studies/<slug:slug>/{name}.{extension}", view.as_view(extension=extension), name=f"{name}-{extension}")
        for name, view in (("readings", ReadingsExport), ("consensus", ConsensusExport))
        for extension in formats.FORMATS
    ),
]
