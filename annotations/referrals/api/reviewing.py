"""What a reviewer does with a case."""

from dataclasses import fields
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.accounts.models import User
from annotations.accounts.selectors import user_named
from annotations.api import SignedInView
from annotations.diagnoses.models import CLASS_CHOICES
from annotations.referrals.api.case_serializers import (
    AddendumSerializer,
    CaseView,
    OpinionSerializer,
    ReferralSummary,
    StatementSerializer,
    Word,
    summary,
)
from annotations.referrals.drafting import Given, draft_opinion
from annotations.referrals.models import Confidence, Outcome, Priority
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import consultations, opinions, priorities, replies, unseen_changes, worklist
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


class Said(serializers.Serializer):
    diagnosis = serializers.CharField(
        default="", allow_blank=True, help_text="A listed name, synonym or code. Other text is kept as uncoded."
    )
    diagnosis_class = Word(CLASS_CHOICES, default="", allow_blank=True, help_text="Of an uncoded diagnosis.")
    differential = serializers.ListField(child=serializers.CharField(), required=False)
    confidence = ConfidenceField(default=None, allow_null=True)
    advice = serializers.CharField(required=False, allow_blank=True)
    return_advice = serializers.CharField(required=False, help_text="What should bring the patient back.")
    findings = serializers.CharField(required=False, allow_blank=True, help_text="By default, from `answers`.")
    urgent = serializers.BooleanField(default=False)
    confirmed = serializers.BooleanField(default=False, help_text="Needed to name a cancer and yet reassure.")


class NewOpinion(Said, Colleagues):
    answers = serializers.DictField(
        child=AnswerField(allow_null=True), default=dict, help_text="Each group of criteria, whole or not at all."
    )
    outcome = Word(Outcome.choices)


class NewConsultation(Colleagues):
    question = serializers.CharField(default="", allow_blank=True)


class NewAddendum(Said):
    text = serializers.CharField(help_text="What has changed, and why. Without `advice`, it serves as the advice.")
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
    @extend_schema(
        summary="Change the priority; a referrer can raise it", request=PriorityChange, responses=ReferralSummary
    )
    def post(self, request: Request, number: int) -> Response:
        referral = self.case().referral
        priorities.change_priority(referral=referral, actor=self.user, **self.body(PriorityChange))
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
        with unseen_changes.signing(referral, self.user, urgent=given["urgent"]) as informed:
            opinion = opinions.sign_opinion(referral=referral, actor=self.user, informed=informed, **given)
        return Response(OpinionSerializer(opinion).data, status=201)


class Preview(CaseView):
    @extend_schema(summary="What an opinion's letter would say", request=NewOpinion, responses=StatementSerializer)
    def post(self, request: Request, number: int) -> Response:
        case, typed = ReferralCase(self.user, self.to_review()), self.body(NewOpinion)
        given = Given(**{field.name: typed[field.name] for field in fields(Given) if field.name in typed})
        draft = draft_opinion(given, typed["answers"], has_dermoscopy=case.has_dermoscopy, language=case.reply_language)
        return Response(StatementSerializer(draft.statement).data)


class Addenda(CaseView):
    @extend_schema(summary="Correct your own opinion", request=NewAddendum, responses={201: AddendumSerializer})
    def post(self, request: Request, number: int) -> Response:
        referral, given = self.to_review(), self.body(NewAddendum)
        with unseen_changes.deciding(referral, self.user):
            addendum = opinions.add_addendum(referral=referral, actor=self.user, **given)
        return Response(AddendumSerializer(addendum).data, status=201)


class Consultations(CaseView):
    @extend_schema(summary="Ask colleagues for blind opinions", request=NewConsultation, responses=ReferralSummary)
    def post(self, request: Request, number: int) -> Response:
        referral = self.to_review()
        consultations.ask_colleagues(referral=referral, actor=self.user, **self.body(NewConsultation))
        return summary(referral)


class Decline(CaseView):
    @extend_schema(summary="Decline to give a second opinion", request=None, responses=ReferralSummary)
    def post(self, request: Request, number: int) -> Response:
        referral = self.to_review()
        consultations.decline(referral=referral, actor=self.user)
        return summary(referral)


class Reply(CaseView):
    @extend_schema(
        summary="Send your opinion, though it waits, is held back or differs from the reply",
        request=None,
        responses=ReferralSummary,
    )
    def post(self, request: Request, number: int) -> Response:
        referral = self.to_review()
        with unseen_changes.deciding(referral, self.user):
            replies.send_reply(referral=referral, actor=self.user)
        return summary(referral)
