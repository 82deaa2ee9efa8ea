"""What a reviewer does with a case."""

from contextlib import nullcontext
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.accounts.models import User
from annotations.accounts.selectors import user_named
from annotations.api import SignedInView
from annotations.referrals.api.case_serializers import (
    AddendumSerializer,
    CaseView,
    OpinionSerializer,
    ReferralSummary,
    Word,
    summary,
)
from annotations.referrals.models import Confidence, Outcome, Priority
from annotations.referrals.services import opinions, replies, unseen_changes, worklist
from annotations.studies.api.base import AnswerField

MAX_COLLEAGUES = 50
CONFIDENCE_WORDS = {level.name.lower().replace("_", " "): level.value for level in Confidence} | {"medium": 3}


@extend_schema_field({"oneOf": [{"type": "integer", "minimum": 1, "maximum": 5}, {"enum": list(CONFIDENCE_WORDS)}]})
class ConfidenceField(serializers.Field):
    def to_internal_value(self, data: Any) -> int:
        levels = {str(level): level for level in Confidence.values} | CONFIDENCE_WORDS
        if (spelling := str(data).strip().lower().removesuffix(".0")) not in levels:
            raise serializers.ValidationError(f"Give a whole number from 1 to 5, or {', '.join(CONFIDENCE_WORDS)}.")
        return levels[spelling]


class Colleagues(serializers.Serializer):
    colleagues = serializers.ListField(
        child=serializers.CharField(max_length=150),
        max_length=MAX_COLLEAGUES,
        default=list,
        help_text="Usernames to ask, blind.",
    )

    def validate_colleagues(self, usernames: list[str]) -> list[User]:
        return [user_named(username) for username in usernames]


class NewOpinion(Colleagues):
    answers = serializers.DictField(child=AnswerField(allow_null=True), help_text="In the BCC protocol.")
    outcome = Word(Outcome.choices)
    advice = serializers.CharField(default="", allow_blank=True)
    diagnosis = serializers.CharField(default="", allow_blank=True, help_text="In words.")
    confidence = ConfidenceField(default=None, allow_null=True)
    urgent = serializers.BooleanField(default=False)


class NewConsultation(Colleagues):
    question = serializers.CharField(default="", allow_blank=True)


class NewAddendum(serializers.Serializer):
    text = serializers.CharField()
    diagnosis = serializers.CharField(default="", allow_blank=True)
    outcome = Word(Outcome.choices, default="", allow_blank=True)


class PriorityChange(serializers.Serializer):
    priority = Word(Priority.choices)
    reason = serializers.CharField()


class NewQuestion(serializers.Serializer):
    text = serializers.CharField()
    photos = serializers.BooleanField(default=False, help_text="Whether better photos are needed.")


class ClaimNext(SignedInView):
    @extend_schema(summary="Claim the first unclaimed case", request=None, responses={200: ReferralSummary, 204: None})
    def post(self, request: Request) -> Response:
        referral = worklist.claim_next(actor=self.user)
        return summary(referral) if referral else Response(status=204)


class ClaimOptions(serializers.Serializer):
    automatic = serializers.BooleanField(default=False, help_text="If true, 409 while the case needs information.")


class Claim(CaseView):
    @extend_schema(summary="Claim a case, or renew the claim", request=ClaimOptions, responses=ReferralSummary)
    def post(self, request: Request, number: int) -> Response:
        referral = self.to_review()
        worklist.claim(referral=referral, actor=self.user, **self.body(ClaimOptions))
        return summary(referral)

    @extend_schema(summary="Return a case to the worklist", responses={200: ReferralSummary})
    def delete(self, request: Request, number: int) -> Response:
        referral = self.to_review()
        worklist.release(referral=referral, actor=self.user)
        return summary(referral)


class ChangePriority(CaseView):
    @extend_schema(summary="Change the priority", request=PriorityChange, responses=ReferralSummary)
    def post(self, request: Request, number: int) -> Response:
        referral = self.to_review()
        replies.change_priority(referral=referral, actor=self.user, **self.body(PriorityChange))
        return summary(referral)


class Questions(CaseView):
    @extend_schema(summary="Ask the referrer for information or photos", request=NewQuestion, responses=ReferralSummary)
    def post(self, request: Request, number: int) -> Response:
        referral = self.to_review()
        worklist.ask_for_information(referral=referral, actor=self.user, **self.body(NewQuestion))
        return summary(referral)


class Opinions(CaseView):
    @extend_schema(summary="Sign an opinion", request=NewOpinion, responses={201: OpinionSerializer})
    def post(self, request: Request, number: int) -> Response:
        referral, given = self.to_review(), self.body(NewOpinion)
        with nullcontext() if given["urgent"] else unseen_changes.signing(referral, self.user):
            opinion = opinions.sign_opinion(referral=referral, actor=self.user, **given)
        return Response(OpinionSerializer(opinion).data, status=201)


class Addenda(CaseView):
    @extend_schema(summary="Add to your own opinion", request=NewAddendum, responses={201: AddendumSerializer})
    def post(self, request: Request, number: int) -> Response:
        addendum = opinions.add_addendum(referral=self.to_review(), actor=self.user, **self.body(NewAddendum))
        return Response(AddendumSerializer(addendum).data, status=201)


class Consultations(CaseView):
    @extend_schema(summary="Ask colleagues for blind opinions", request=NewConsultation, responses=ReferralSummary)
    def post(self, request: Request, number: int) -> Response:
        referral = self.to_review()
        opinions.ask_colleagues(referral=referral, actor=self.user, **self.body(NewConsultation))
        return summary(referral)


class Decline(CaseView):
    @extend_schema(summary="Decline to give a second opinion", request=None, responses=ReferralSummary)
    def post(self, request: Request, number: int) -> Response:
        referral = self.to_review()
        opinions.decline(referral=referral, actor=self.user)
        return summary(referral)


class Reply(CaseView):
    @extend_schema(
        summary="Send your opinion, though it waits or is held back", request=None, responses=ReferralSummary
    )
    def post(self, request: Request, number: int) -> Response:
        referral = self.to_review()
        with unseen_changes.sending(referral, self.user):
            replies.send_reply(referral=referral, actor=self.user)
        return summary(referral)
