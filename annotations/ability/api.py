from typing import Any

from django.core.files.storage import default_storage
from django.http import FileResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.ability import selectors, services
from annotations.ability.models import Assessment, Truth
from annotations.accounts.services import audit
from annotations.api import FILE_RESPONSE
from annotations.jobs.api import JobSerializer
from annotations.studies.api.base import StudyView
from concordance.ability import DEFAULT_THRESHOLD, MODELS, compare_raters
from concordance.ability.comparison import SCALES
from concordance.report.ability.sentences import multiple_comparisons
from concordance.report.language import in_english
from concordance.to_json import to_json


class AssessmentRequest(serializers.Serializer):
    question = serializers.CharField()
    truth = serializers.ChoiceField(Truth.choices)
    model = serializers.ChoiceField([*(model.key for model in MODELS), services.ALL_MODELS], required=False)
    folds = serializers.IntegerField(required=False, help_text="2 or more adds cross-validation.")
    seed = serializers.IntegerField(required=False)
    draws = serializers.IntegerField(required=False, help_text="For each of four chains.")


class AssessmentSerializer(serializers.ModelSerializer):
    job = JobSerializer()
    ranking = serializers.SerializerMethodField()

    class Meta:
        model = Assessment
        fields = ["id", "question", "truth", "method", "folds", "seed", "revision", "erased", "job", "ranking"]

    def get_ranking(self, assessment: Assessment) -> dict[str, Any]:
        return selectors.ranking_of(assessment).to_dict()


class ComparisonQuery(serializers.Serializer):
    a = serializers.CharField()
    b = serializers.CharField()
    true_class = serializers.CharField()
    scale = serializers.ChoiceField(SCALES, default="probability")
    threshold = serializers.FloatField(default=DEFAULT_THRESHOLD)


class AbilityView(StudyView):
    def assessment(self) -> Assessment:
        return selectors.assessment_for(self.look("manages"), self.kwargs["pk"])

    def show(self, assessment: Assessment) -> dict[str, Any]:
        return AssessmentSerializer(assessment, context={"request": self.request}).data


class Assessments(AbilityView):
    @extend_schema(
        summary="Fits of rater ability, newest first",
        operation_id="studies_ability_list",
        responses=AssessmentSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        return Response([self.show(each) for each in selectors.assessments_for(self.look("manages"))])

    @extend_schema(
        summary="Fit one model or all seven", request=AssessmentRequest, responses={202: AssessmentSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        assessment = services.start_assessment(study=study, actor=self.user, **self.body(AssessmentRequest))
        return Response(self.show(assessment), status=202)


class AssessmentDetail(AbilityView):
    @extend_schema(summary="A fit's progress, and the ranking of its models", responses=AssessmentSerializer)
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return Response(self.show(self.assessment()))

    @extend_schema(summary="Delete a fit and its posterior files", responses={204: None})
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        services.delete_assessment(assessment=selectors.assessment_for(self.access("manages"), pk), actor=self.user)
        return Response(status=204)


class ModelResult(AbilityView):
    @extend_schema(summary="One model's results", operation_id="studies_ability_model", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, pk: int, model: str) -> Response:
        summary = selectors.summary_of(self.assessment(), model)
        with in_english():
            words = {"conclusions": summary.conclusions, "cautions": summary.cautions, "methods": summary.methods}
        state = {"revision": summary.assessment.revision, "current": summary.current}
        return Response(summary.ability.to_dict(draws=False) | words | state)


class RaterComparison(AbilityView):
    @extend_schema(summary="Two raters on one class", parameters=[ComparisonQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, pk: int, model: str) -> Response:
        result = selectors.summary_of(self.assessment(), model).ability
        pair = compare_raters(result, **self.query(ComparisonQuery))
        with in_english():
            return Response(to_json(pair) | {"multiple_comparisons": multiple_comparisons(result)})


class PosteriorFile(AbilityView):
    @extend_schema(summary="The posterior, for arviz.from_netcdf", responses=FILE_RESPONSE)
    def get(self, request: Request, slug: str, pk: int, model: str) -> FileResponse:
        assessment = self.assessment()
        file = default_storage.open(selectors.fit_of(assessment, model).posterior)
        audit(self.user, "ability.exported", assessment.study.subject, question=assessment.question, model=model)
        name = f"{slug}-ability-{pk}-{model}.nc"
        return FileResponse(file, as_attachment=True, filename=name, content_type="application/x-netcdf")


ABILITY = "studies/<slug:slug>/ability/"

urlpatterns = [
    path(ABILITY, Assessments.as_view(), name="assessments"),
    path(ABILITY + "<int:pk>/", AssessmentDetail.as_view(), name="assessment"),
    path(ABILITY + "<int:pk>/<slug:model>/", ModelResult.as_view(), name="ability-result"),
    path(ABILITY + "<int:pk>/<slug:model>/comparison/", RaterComparison.as_view(), name="ability-comparison"),
    path(ABILITY + "<int:pk>/<slug:model>/posterior.nc", PosteriorFile.as_view(), name="ability-posterior"),
]
