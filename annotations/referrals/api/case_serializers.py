"""A case as the API shows it, and what its routes share."""

from dataclasses import asdict
from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response

from annotations.api import SignedInView
from annotations.referrals import selectors
from annotations.referrals.agreement import agreement_of
from annotations.referrals.models import Addendum, Biopsy, Event, Opinion, Photo, Referral
from annotations.referrals.models.lesions import FACTS
from annotations.referrals.selectors import ReferralCase


class Word(serializers.ChoiceField):
    """A choice, whatever its capitals."""

    def to_internal_value(self, data: Any) -> Any:
        spelling = str(data).strip().lower().replace("_", "-").replace(" ", "-")
        known = [choice for choice in self.choices if choice.replace("_", "-") == spelling]
        if not known and not (self.allow_blank and not spelling):
            raise serializers.ValidationError(f"Give one of: {', '.join(self.choices)}.")
        return known[0] if known else ""


def _username() -> serializers.SlugRelatedField:
    return serializers.SlugRelatedField(slug_field="username", read_only=True, allow_null=True)


class ReferralSummary(serializers.ModelSerializer):
    """Says nothing of opinions, so it is safe for a colleague who must stay blind."""

    referrer = _username()
    reviewer = _username()
    overdue = serializers.BooleanField(source="is_overdue")

    class Meta:
        model = Referral
        fields = [
            *("id", "patient", "age", "sex", "site", "priority", "state", "overdue", "consent", "referrer", "reviewer"),
            *("created_at", "due_at", "claimed_until", "answered_at", "closed_at"),
        ]


class LesionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Referral
        fields = ["body_site", "side", *FACTS]


class PhotoSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()

    class Meta:
        model = Photo
        fields = ["id", "kind", "url", "set_aside_at", "set_aside_reason"]

    def get_url(self, photo: Photo) -> str:
        return reverse("api:referral-photo", args=[photo.referral_id, photo.pk])


class AddendumSerializer(serializers.ModelSerializer):
    class Meta:
        model = Addendum
        fields = ["text", "diagnosis", "outcome", "signed_at"]


class CodedSerializer(serializers.Serializer):
    words = serializers.CharField(help_text="As the letter gives it.")
    key = serializers.CharField(help_text="In the list of diagnoses. Blank, as are `name` and `code`, if uncoded.")
    name = serializers.CharField()
    code = serializers.CharField(help_text="From ICD-10-CM.")
    diagnosis_class = serializers.CharField()


class StatementSerializer(serializers.Serializer):
    diagnosis = CodedSerializer()
    differential = CodedSerializer(many=True)
    confidence = serializers.IntegerField(allow_null=True)
    outcome = serializers.CharField()
    advice = serializers.CharField()
    return_advice = serializers.CharField(help_text="What should bring the patient back.")
    findings = serializers.CharField()
    urgent = serializers.BooleanField()
    cancer_suspected = serializers.BooleanField(source="suspects_urgent_cancer")
    note = serializers.CharField(help_text="Why it was corrected.")
    language = serializers.CharField(help_text="The referrer's. The diagnoses' names and the proposed text are in it.")


class LetterSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    opinion = serializers.IntegerField(source="opinion_id")
    signature = serializers.CharField(source="opinion.signature")
    signed_at = serializers.DateTimeField()
    sent_at = serializers.DateTimeField()
    statement = StatementSerializer()


class OpinionSerializer(serializers.ModelSerializer):
    """As first signed, but for `current`."""

    author = _username()
    code = serializers.CharField(source="first_statement.diagnosis.code", help_text="Blank if it is uncoded.")
    diagnosis_class = serializers.CharField(source="first_statement.diagnosis.diagnosis_class")
    explanation = serializers.CharField(source="first_statement.findings")
    addenda = AddendumSerializer(many=True)
    current = StatementSerializer(source="statement", help_text="After its corrections.")

    class Meta:
        model = Opinion
        fields = [
            *("id", "author", "signature", "signed_at", "blind", "answers", "diagnosis", "confidence", "outcome"),
            *("advice", "urgent", "explanation", "addenda", "code", "diagnosis_class", "protocol", "current"),
        ]


class BiopsySerializer(serializers.ModelSerializer):
    author = _username()

    class Meta:
        model = Biopsy
        fields = ["result", "diagnosis", "code", "diagnosis_class", "missed", "note", "author", "recorded_at"]


class EventSerializer(serializers.ModelSerializer):
    actor = _username()

    class Meta:
        model = Event
        fields = ["step", "actor", "detail", "text", "at"]


class HoldingRelease(serializers.Serializer):
    study = serializers.CharField(source="study.slug")
    number = serializers.IntegerField()


class CaseSerializer(serializers.Serializer):
    """Shown together with the fields of the summary."""

    history = serializers.CharField(source="referral.history")
    lesion = LesionSerializer(source="referral")
    photos = PhotoSerializer(many=True)
    photos_set_aside = PhotoSerializer(many=True, help_text="Retracted or rejected.")
    opinions = OpinionSerializer(many=True, help_text="The reply first. Empty while you must stay blind.")
    reply = serializers.IntegerField(source="reply.pk", allow_null=True, help_text="The opinion that was sent.")
    letters = LetterSerializer(many=True, help_text="Those sent: the current one first, then those it superseded.")
    cancer_suspected = serializers.BooleanField(help_text="A reviewer suspects one that cannot wait.")
    concerns = serializers.SerializerMethodField(help_text="The lists of the safety net that hold it.")
    agreement = serializers.SerializerMethodField()
    holds = serializers.ListField(
        child=serializers.CharField(),
        help_text="Why your opinion goes only if you send it: `disagreement`, or `information` that came after it.",
    )
    awaited = serializers.SerializerMethodField(help_text="Colleagues who have yet to answer.")
    biopsy = serializers.SerializerMethodField()
    earlier = ReferralSummary(many=True)
    timeline = EventSerializer(many=True)
    releases = HoldingRelease(many=True, help_text="Those that hold the case, once it or a photo has left its studies.")

    def get_agreement(self, case: ReferralCase) -> list[dict[str, Any]]:
        return [asdict(row) for row in agreement_of(case.opinions)]

    def get_concerns(self, case: ReferralCase) -> list[str]:
        return sorted(case.concerns)

    def get_awaited(self, case: ReferralCase) -> list[str]:
        return [consultation.colleague.username for consultation in case.awaited]

    @extend_schema_field(BiopsySerializer(allow_null=True))
    def get_biopsy(self, case: ReferralCase) -> dict[str, Any] | None:
        return BiopsySerializer(case.biopsies[0]).data if case.biopsies else None


class CaseShape(ReferralSummary, CaseSerializer):
    """For the schema."""

    class Meta(ReferralSummary.Meta):
        fields = [*ReferralSummary.Meta.fields, *CaseSerializer().fields]


class CaseView(SignedInView):
    def case(self) -> ReferralCase:
        return selectors.case_for(self.user, self.kwargs["number"])

    def to_review(self) -> Referral:
        """404 for a stranger and 403 for the referrer, before the body is looked at."""
        referral = self.case().referral
        selectors.require_reviewer(self.user)
        return referral


def summary(referral: Referral, status: int = 200, **more: Any) -> Response:
    return Response({**ReferralSummary(referral).data, **more}, status=status)
