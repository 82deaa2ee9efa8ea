"""The rater's routes. Nothing here names an image or shows another rater's answer."""

import hashlib
from collections.abc import Sequence
from typing import Any, cast

from django.db.models import Q, QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api import FILE_RESPONSE, SignedInView, validated_by_shared
from annotations.errors import Conflict
from annotations.images.selectors import image_response
from annotations.pagination import Pagination
from annotations.studies import codewords, marks, selectors
from annotations.studies.api.base import AnswerField, MaskField, StudyView, SubmittedAnswerField
from annotations.studies.models import Assignment, Member, Reading, Stage, Study
from annotations.studies.services import assignments, readings, repeats
from annotations.studies.showing import shown_with
from concordance.labels import codeword

MAX_ID = 2**63 - 1


class AssignmentSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    image_url = serializers.CharField()
    training = serializers.BooleanField()
    seal = serializers.CharField(help_text="Ties the id to its picture. A restore from backup can reuse an id.")
    pictures = serializers.ListField(
        child=serializers.DictField(), required=False, help_text="If the case has several: each one's `url` and `kind`."
    )
    round = serializers.DictField(required=False, help_text="In a study with several: its `number` and `name`.")
    advice = serializers.DictField(required=False, help_text="By question: a model's answer, or the panel's votes.")
    own = serializers.DictField(required=False, help_text="Your `answers` in the round before, unless after a washout.")
    after = serializers.IntegerField(required=False, help_text="Your assignment of that round, which is now locked.")
    is_followed = serializers.BooleanField(required=False, help_text="The case comes back as soon as it is answered.")
    details = serializers.ListField(
        child=serializers.DictField(), required=False, help_text="The fields that raters see: `name`, `title`, `value`."
    )


class NextQuery(serializers.Serializer):
    count = serializers.IntegerField(min_value=1, max_value=assignments.MOST_AT_ONCE, default=1)
    skip = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=MAX_ID),
        max_length=assignments.MOST_HELD,
        default=list,
        help_text="Assignments that you have answered, but whose readings have not arrived yet.",
    )


class NextSerializer(serializers.Serializer):
    assignments = AssignmentSerializer(many=True)
    done = serializers.IntegerField()
    total = serializers.IntegerField(help_text="An estimate where repeats or other raters' pace decide it.")
    repeats_from = serializers.DateTimeField(
        allow_null=True, help_text="When there is nothing now: when to look in again for more."
    )
    put_away_until = serializers.DateTimeField(
        allow_null=True, help_text="In a study with repeats, readings made until then are no longer shown."
    )
    late = serializers.IntegerField(help_text="Your readings that arrived after closing or unblinding, uncounted.")
    arrived = serializers.IntegerField(help_text="How many of `skip` have arrived after all, and count in `done`.")
    closed = serializers.BooleanField()
    paused = serializers.BooleanField(help_text="The manager has excluded you, so you are given no images.")
    setup = serializers.CharField(help_text="Changes with the questions, the viewer's tools or the blinding.")


class Submission(serializers.Serializer):
    answers = serializers.DictField(
        child=SubmittedAnswerField(allow_null=True),
        help_text='By question, with confidences and texts; null is "cannot assess".',
    )
    marks = serializers.DictField(
        child=MaskField(), required=False, help_text="By question that is drawn. Left out, a correction keeps them."
    )
    submission_id = serializers.CharField(max_length=64, required=False, help_text="The same id is stored once.")
    seal = serializers.CharField(max_length=64, required=False, help_text="The assignment's; 409 if it differs.")
    corrects = serializers.IntegerField(
        min_value=0,
        max_value=2**31 - 1,
        required=False,
        allow_null=True,
        help_text="The revision that you last saw; 0 for none.",
    )
    flag = serializers.CharField(
        max_length=200, required=False, allow_blank=True, help_text="Why the image is unusable. It then gives no vote."
    )
    comment = serializers.CharField(max_length=2000, required=False, allow_blank=True)
    seconds = serializers.FloatField(min_value=0, required=False, allow_null=True, help_text="Time spent on the image.")

    def validate_seconds(self, seconds: float | None) -> float | None:
        if seconds is not None and not seconds < 1e9:
            raise serializers.ValidationError("That is not a number of seconds.")
        return seconds


class ReadingSerializer(AssignmentSerializer):
    revision = serializers.IntegerField()
    answers = serializers.DictField(child=AnswerField(allow_null=True))
    marks = serializers.DictField(child=MaskField(), required=False, help_text="Only in a study that has regions.")
    codeword = serializers.CharField()
    flag = serializers.CharField()
    comment = serializers.CharField()
    read_at = serializers.DateTimeField(help_text="When its first revision arrived.")
    blind = serializers.BooleanField(
        allow_null=True,
        help_text="False in a later round, after unblinding, or after you looked at hidden data. Null if imported.",
    )
    counted = serializers.BooleanField(help_text="False once the study is closed or unblinded.")
    surplus = serializers.BooleanField()
    feedback = serializers.DictField(
        child=AnswerField(), allow_null=True, help_text="A training image's model answers."
    )
    model_marks = serializers.DictField(child=MaskField(), required=False, help_text="And its model regions.")


class ReceiptSerializer(ReadingSerializer):
    applied = serializers.BooleanField(help_text="False when a newer correction stands. It is shown, unless put away.")
    then = AssignmentSerializer(required=False, help_text="The same case in the next round, if that follows at once.")


HISTORY = Pagination("History", ReadingSerializer, size=50)


class PictureQuery(serializers.Serializer):
    thumbnail = serializers.BooleanField(default=False)


class RaterView(SignedInView):
    """A page names its user's id in `X-Rater`, since someone else may have signed in at this browser meanwhile."""

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if request.headers.get("X-Rater") not in (None, str(self.user.pk)):
            raise NotAuthenticated(_("Someone else is signed in."))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def setup_of(study: Study) -> str:
    return _digest(study.protocol_json, study.viewer_tools, study.unblinded_at is None, study.rounds_version)


def _seal(assignment: Assignment) -> str:
    # Different for a repeat, and from nothing that a rater could look up.
    return _digest(assignment.pk, assignment.image_id, assignment.image.repeat_draw)


def _show_assignments(study: Study, own: Sequence[Assignment]) -> list[dict[str, Any]]:
    return [
        {
            "id": assignment.pk,
            "image_url": reverse("api:assignment-image", args=[assignment.pk]),
            "training": assignment.image.is_training,
            "seal": _seal(assignment),
            **shown,
        }
        for assignment, shown in zip(own, shown_with(study, own), strict=True)
    ]


def _show_readings(study: Study, own: Sequence[Reading]) -> list[dict[str, Any]]:
    shown = _show_assignments(study, [reading.assignment for reading in own])
    return [assignment | _show_answers(study, reading) for assignment, reading in zip(shown, own, strict=True)]


def _show_answers(study: Study, reading: Reading) -> dict[str, Any]:
    protocol, image = study.protocol, reading.assignment.image
    codes = codewords.unpack(protocol, reading.packed)
    feedback = None
    if image.is_training:
        feedback = codewords.answer_mapping(
            protocol, codewords.reference_codes(protocol, selectors.reference_of(image))
        )
    return {
        **{name: getattr(reading, name) for name in ("revision", "flag", "comment", "blind", "surplus")},
        "answers": {**codewords.answer_mapping(protocol, codes), **codewords.remarks_in(protocol, reading.packed)},
        "codeword": codeword(protocol, codes),
        "read_at": reading.assignment.stage_at,
        "counted": reading.is_counted,
        "feedback": feedback,
        **(_show_marks(study, reading) if protocol.drawn else {}),
    }


def _show_marks(study: Study, reading: Reading) -> dict[str, Any]:
    image = reading.assignment.image
    models = marks.standing_regions(study).filter(image=image) if image.is_training else ()
    return {
        "marks": marks.rles_of(study.protocol, reading),
        "model_marks": {decision.question: marks.rle_of(decision) for decision in models},
    }


class Next(RaterView, StudyView):
    @extend_schema(summary="What to read next; empty when finished", parameters=[NextQuery], responses=NextSerializer)
    def get(self, request: Request, slug: str) -> Response:
        access = self.access("rates")
        member, query = cast(Member, access.member), validated_by_shared(NextQuery, request.query_params)
        arrived = member.assignments.filter(pk__in=query["skip"], stage=Stage.DONE).count() if query["skip"] else 0
        batch = assignments.next_assignments(member=member, **query)
        return Response(
            {
                "assignments": _show_assignments(access.study, batch.assignments),
                "done": batch.done,
                "total": batch.total,
                "arrived": arrived,
                "repeats_from": batch.repeats_from,
                "put_away_until": batch.put_away_until if access.blinded else None,
                "late": selectors.late_count(access.study, member),
                "closed": access.study.closed_at is not None,
                "paused": not member.reads,
                "setup": setup_of(access.study),
            }
        )


class HistoryQuery(serializers.Serializer):
    before = serializers.IntegerField(min_value=1, max_value=MAX_ID, required=False, help_text="An assignment's id.")


class History(RaterView, StudyView):
    @extend_schema(
        summary="Your own readings, latest first, 50 at a time", parameters=[HistoryQuery], responses=HISTORY.schema
    )
    def get(self, request: Request, slug: str) -> Response:
        access = self.access("rates")
        assert access.member
        repeats.put_away_for_washout(access.study, access.member)
        own = selectors.assignments_in_sight(self.user).filter(member=access.member, stage=Stage.DONE)
        if before := self.query(HistoryQuery).get("before"):
            last = get_object_or_404(selectors.assignments_for(self.user), pk=before)
            own = own.filter(Q(stage_at__lt=last.stage_at) | Q(stage_at=last.stage_at, pk__lt=before))

        def show(page: QuerySet[Assignment]) -> list[dict[str, Any]]:
            current = selectors.current_readings(page).select_related("assignment__image", "drawing")
            latest = current.order_by("-assignment__stage_at", "-assignment")
            return _show_readings(access.study, list(latest))

        return HISTORY.response(request, own.order_by("-stage_at", "-pk"), show)


class ReadingDetail(RaterView):
    @extend_schema(summary="Your current reading of an assignment", responses=ReadingSerializer)
    def get(self, request: Request, pk: int) -> Response:
        member = get_object_or_404(selectors.assignments_for(self.user).select_related("member__study"), pk=pk).member
        repeats.put_away_for_washout(member.study, member)
        reading = get_object_or_404(selectors.current_readings(selectors.assignments_in_sight(self.user).filter(pk=pk)))
        return Response(_show_readings(reading.assignment.member.study, [reading])[0])

    @extend_schema(
        summary="Submit or correct a reading; safe to repeat", request=Submission, responses=ReceiptSerializer
    )
    def put(self, request: Request, pk: int) -> Response:
        assignment = selectors.assignment_of(self.user, pk)
        submission = validated_by_shared(Submission, request.data)
        if (seal := submission.pop("seal", None)) is not None and seal != _seal(assignment):
            raise Conflict(_("It was made on another picture, before the server was restored from a backup."))
        receipt = readings.submit_reading(assignment=assignment, **submission)
        shown = {**_show_readings(receipt.study, [receipt.reading])[0], "applied": receipt.applied}
        if receipt.then:
            shown["then"] = _show_assignments(receipt.study, [receipt.then])[0]
        if not receipt.is_as_sent and not selectors.assignments_in_sight(self.user).filter(pk=pk).exists():
            shown |= {"answers": {}, "codeword": "", "flag": "", "comment": ""}
            shown.pop("marks", None)
        return Response(shown)


class AssignmentPicture(SignedInView):
    @extend_schema(summary="The picture of one of your assignments", parameters=[PictureQuery], responses=FILE_RESPONSE)
    def get(self, request: Request, pk: int, place: int | None = None) -> FileResponse:
        picture = selectors.assigned_picture(self.user, pk, place)
        return image_response(picture, **validated_by_shared(PictureQuery, request.query_params))


@extend_schema_view(get=extend_schema(operation_id="assignments_picture", summary="One of a case's several pictures"))
class FurtherPicture(AssignmentPicture):
    pass
