from collections.abc import Iterator

from django.http import FileResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.accounts.services import audit
from annotations.api import FILE_RESPONSE
from annotations.classifiers import plans, selectors, services
from annotations.classifiers.models import SIDES, Experiment
from annotations.errors import Conflict
from annotations.jobs.api import JobSerializer
from annotations.studies.api.base import StudyView
from concordance.learning.diagnoses import diagnosis_outputs, likeliest
from concordance.learning.settings import MAX_SEED
from concordance.tables import csv_chunks

SOURCES = "rater:NAME, majority, dawid-skene, auto, consensus, reference or release:N"


class PlanSerializer(serializers.Serializer):
    a = serializers.CharField(max_length=200, help_text=SOURCES)
    b = serializers.CharField(max_length=200, help_text=SOURCES)
    test_truth = serializers.CharField(max_length=200, required=False, help_text=f"reference-first, {SOURCES}")
    test_split = serializers.CharField(
        max_length=200, required=False, help_text="random, fold:1 to fold:5, or release:N"
    )
    test_percent = serializers.IntegerField(required=False)
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, required=False)
    colour = serializers.BooleanField(allow_null=True, default=None, help_text="By default, validation decides.")
    soft_targets = serializers.BooleanField(default=True)


class ExperimentSerializer(serializers.ModelSerializer):
    plan = PlanSerializer()
    job = JobSerializer()

    class Meta:
        model = Experiment
        fields = ["number", "plan", "job", "created_at", "revision"]


class ExperimentResultsSerializer(ExperimentSerializer):
    cards = serializers.SerializerMethodField()

    class Meta(ExperimentSerializer.Meta):
        fields = [*ExperimentSerializer.Meta.fields, "results", "cards"]

    def get_cards(self, experiment: Experiment) -> dict:
        return {model.side: model.card for model in experiment.trained.order_by("side")}


class Experiments(StudyView):
    @extend_schema(summary="A study's experiments, newest first", responses=ExperimentSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        experiments = selectors.experiments_for(self.access("manages")).defer("results")
        return Response(ExperimentSerializer(experiments, many=True, context={"request": request}).data)

    @extend_schema(summary="Train on two ground truths", request=PlanSerializer, responses={202: ExperimentSerializer})
    def post(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        plan = plans.Plan(**self.body(PlanSerializer))
        experiment = services.start_experiment(study=study, plan=plan, actor=self.user)
        return Response(ExperimentSerializer(experiment, context={"request": request}).data, status=202)


class ExperimentView(StudyView):
    def experiment(self) -> Experiment:
        return get_object_or_404(selectors.experiments_for(self.look("manages")), number=self.kwargs["number"])


class ExperimentDetail(ExperimentView):
    @extend_schema(summary="An experiment's results and model cards", responses=ExperimentResultsSerializer)
    def get(self, request: Request, slug: str, number: int) -> Response:
        return Response(ExperimentResultsSerializer(self.experiment(), context={"request": request}).data)


class Predictions(ExperimentView):
    @extend_schema(summary="Both models' probabilities and answers on the test images", responses=FILE_RESPONSE)
    def get(self, request: Request, slug: str, number: int) -> StreamingHttpResponse:
        experiment = self.experiment()
        if experiment.results is None:
            raise Conflict("The experiment has no results yet.")
        audit(self.user, "predictions.exported", experiment.study.subject, number=number)
        disposition = {"Content-Disposition": f'attachment; filename="{slug}-{number}-predictions.csv"'}
        rows = _prediction_rows(experiment, experiment.results["order"])
        return StreamingHttpResponse(csv_chunks(rows), content_type="text/csv; charset=utf-8", headers=disposition)


def _prediction_rows(experiment: Experiment, keys: list[str]) -> Iterator[list[object]]:
    yield ["image", "question", "truth", "a_probability", "a_answer", "b_probability", "b_answer"]
    diagnoses = diagnosis_outputs(experiment.trained.earliest("side").protocol)
    for row in selectors.tested_images(experiment).order_by("image__number"):
        for key in keys:
            score = row.scores[key]
            said = [value for side in SIDES for value in (score[side]["probability"], int(score[side]["present"]))]
            yield [row.image.name, key, score["truth"], *said]
        for diagnosis, outputs in diagnoses.items():
            yield [row.image.name, diagnosis, *_diagnosis_cells(outputs, row.scores)]


def _diagnosis_cells(outputs: dict[str, str], scores: dict) -> Iterator[object]:
    yield next((level for level, key in outputs.items() if key in scores and scores[key]["truth"]), None)
    for side in SIDES:
        chances = {key: score[side]["probability"] for key, score in scores.items()}
        answer = likeliest(outputs, chances)
        yield from (chances[outputs[answer]], answer) if answer else (None, None)


class ModelFile(StudyView):
    @extend_schema(summary="A trained model, for `predict`", responses=FILE_RESPONSE)
    def get(self, request: Request, slug: str, number: int, side: str) -> FileResponse:
        access = self.look("manages")
        model = get_object_or_404(selectors.models_for(access), experiment__number=number, side=side)
        response = selectors.model_download(model)
        audit(self.user, "model.exported", access.study.subject, model=str(model))
        return response


_EXPERIMENT = "studies/<slug:slug>/experiments/<int:number>/"

urlpatterns = [
    path("studies/<slug:slug>/experiments/", Experiments.as_view(), name="experiments"),
    path(_EXPERIMENT, ExperimentDetail.as_view(), name="experiment"),
    path(f"{_EXPERIMENT}predictions.csv", Predictions.as_view(), name="experiment-predictions"),
    path(f"{_EXPERIMENT}models/<slug:side>.zip", ModelFile.as_view(), name="model-file"),
]
