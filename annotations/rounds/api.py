from typing import Any

from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.jobs.api import JobSerializer
from annotations.jobs.models import Job
from annotations.rounds.choices import Choices, Field
from annotations.rounds.findings import findings_or_job
from annotations.rounds.opening import open_round
from annotations.studies.api.base import StudyView
from annotations.studies.models import AdviceKind, PictureKind, Round, Study, Timing
from annotations.studies.rounds import round_numbered, rounds_of, truth_round
from annotations.studies.services import rounds
from concordance.to_json import to_json


class FiniteField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        value = super().to_internal_value(data)
        if not abs(value) < 1e12:
            self.fail("invalid")
        return value


class RoundChange(serializers.Serializer):
    name = serializers.CharField(max_length=60, required=False, allow_blank=True)
    pictures = serializers.ListField(
        child=serializers.ChoiceField(PictureKind.values),
        required=False,
        help_text="The kinds that raters see. Empty for all.",
    )
    shown_fields = serializers.ListField(
        child=serializers.CharField(max_length=255),
        max_length=50,
        required=False,
        help_text="The case's fields that raters see.",
    )


class NewRound(RoundChange):
    timing = serializers.ChoiceField(Timing.values, required=False)
    washout_days = FiniteField(required=False)
    counterbalanced = serializers.BooleanField(required=False)
    advice = serializers.ChoiceField(AdviceKind.values, required=False, allow_blank=True)
    model = serializers.CharField(max_length=80, required=False, help_text="The name of a set of predictions.")
    question = serializers.CharField(
        max_length=255, required=False, allow_blank=True, help_text="That makes a case disputed."
    )
    agreement_percent = FiniteField(required=False, help_text="Under this, a case is disputed. Default: 100.")


class RoundUpdate(RoundChange):
    gives_truth = serializers.BooleanField(required=False, help_text="True makes it give the results.")


class RoundSerializer(NewRound):
    number = serializers.IntegerField()
    gives_truth = serializers.BooleanField()


class RoundList(serializers.Serializer):
    rounds = RoundSerializer(many=True)


def _shown(study: Study, own: Round) -> dict[str, Any]:
    design = {
        name: getattr(own, name) for name in ("number", "name", "pictures", "washout_days", "counterbalanced", "advice")
    }
    timing = {"timing": own.timing} if own.timing else {}
    return {**design, **timing, **own.basis, "shown_fields": own.fields, "gives_truth": own == truth_round(study)}


def _as_arguments(body: dict[str, Any]) -> dict[str, Any]:
    """A serializer cannot have a field called `fields`."""
    return {"fields" if name == "shown_fields" else name: value for name, value in body.items()}


class Rounds(StudyView):
    @extend_schema(
        summary="A study's rounds, and what each shows", operation_id="studies_rounds_list", responses=RoundList
    )
    def get(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        return Response({"rounds": [_shown(study, own) for own in rounds_of(study)]})

    @extend_schema(
        summary="Add a round, which raters are given from now on", request=NewRound, responses={201: RoundSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        return Response(
            _shown(study, open_round(study=study, actor=self.user, **_as_arguments(self.body(NewRound)))), status=201
        )


class RoundDetail(StudyView):
    @extend_schema(
        summary="Change what a round shows, or make it give the ground truth",
        request=RoundUpdate,
        responses=RoundSerializer,
    )
    def patch(self, request: Request, slug: str, number: int) -> Response:
        study, changes = self.access("manages").study, _as_arguments(self.body(RoundUpdate))
        gives_truth = changes.pop("gives_truth", False)
        if changes:
            rounds.change_round(study=study, number=number, actor=self.user, **changes)
        if gives_truth:
            rounds.set_truth_round(study=study, number=number, actor=self.user)
        return Response(_shown(study, round_numbered(study, number)))

    @extend_schema(summary="Remove the last round, before any rater has it", responses={204: None})
    def delete(self, request: Request, slug: str, number: int) -> Response:
        rounds.remove_round(study=self.access("manages").study, number=number, actor=self.user)
        return Response(status=204)


class ReadersQuery(serializers.Serializer):
    question = serializers.CharField(max_length=255, default="", help_text="Whose reference is the truth.")
    positive = serializers.ListField(child=serializers.CharField(max_length=1000), max_length=200, default=list)
    rating = serializers.CharField(max_length=255, default="", help_text="A scale or number that gives the curves.")
    threshold = FiniteField(default=None, allow_null=True)
    by = serializers.CharField(max_length=255, default="", help_text="A field of the cases.")
    by_rater = serializers.CharField(max_length=255, default="", help_text="A field of the raters, such as years.")
    cut = FiniteField(default=None, allow_null=True, help_text="Where a field of numbers is divided.")


class Readers(StudyView):
    @extend_schema(
        summary="Readers' accuracy, the rounds compared, and results by a field",
        parameters=[ReadersQuery],
        responses={200: OpenApiTypes.OBJECT, 202: JobSerializer},
    )
    def get(self, request: Request, slug: str) -> Response:
        study, query = self.look("manages").study, self.query(ReadersQuery)
        cut, named = query.pop("cut"), ((query.pop("by"), False), (query.pop("by_rater"), True))
        found = findings_or_job(
            study, Choices(**query, by=[Field(name, of_raters, cut) for name, of_raters in named if name])
        )
        return Response(JobSerializer(found).data, status=202) if isinstance(found, Job) else Response(to_json(found))


S = "studies/<slug:slug>/"

urlpatterns = [
    path(S + "rounds/", Rounds.as_view(), name="rounds"),
    path(S + "rounds/<int:number>/", RoundDetail.as_view(), name="round"),
    path(S + "readers/", Readers.as_view(), name="readers"),
]
