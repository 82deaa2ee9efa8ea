"""Send, list and read referrals, and close the loop on one."""

from typing import Any

from django.http import FileResponse, JsonResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api import FILE_RESPONSE, SignedInView
from annotations.pagination import PageQuery, Pagination
from annotations.referrals import fhir, selectors
from annotations.referrals.api import case_serializers
from annotations.referrals.api.case_serializers import CaseView, ReferralSummary, Word, summary
from annotations.referrals.models import PhotoKind, Priority, Sex
from annotations.referrals.models.lesions import SITE_CHOICES, Duration, Side
from annotations.referrals.selectors import Show
from annotations.referrals.services import biopsies, follow_ups, photos, referring, replies, research, viewing
from concordance.errors import InputError


class WorklistQuery(serializers.Serializer):
    show = Word(Show.choices, required=False, help_text="By default `open`, or for a referrer `all`.")
    priority = Word(Priority.choices, required=False)
    search = serializers.CharField(max_length=200, required=False)


WORKLIST = Pagination("Worklist", ReferralSummary, size=200, by="page")


class Photos(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), default=list)
    kinds = serializers.ListField(
        child=Word(PhotoKind.choices), default=list, help_text="One per file, or one for all."
    )


def _yes_or_no() -> serializers.BooleanField:
    return serializers.BooleanField(default=None, allow_null=True, help_text="Null is not stated.")


class Details(serializers.Serializer):
    patient = serializers.CharField(help_text="A pseudonym.")
    age = serializers.IntegerField(min_value=0, default=None, allow_null=True)
    sex = Word(Sex.choices, default="", allow_blank=True)
    body_site = Word(SITE_CHOICES, default="", allow_blank=True)
    side = Word(Side.choices, default="", allow_blank=True)
    site = serializers.CharField(
        source="site_words", default="", allow_blank=True, help_text="In words. Needed without `body_site`."
    )
    duration = Word(Duration.choices, default="", allow_blank=True)
    size_mm = serializers.FloatField(default=None, allow_null=True)
    changing = _yes_or_no()
    bleeding = _yes_or_no()
    immunosuppressed = _yes_or_no()
    earlier_skin_cancer = _yes_or_no()
    skin_type = serializers.IntegerField(min_value=1, max_value=6, default=None, allow_null=True)


class NewReferral(Details, Photos):
    history = serializers.CharField(default="", allow_blank=True)
    priority = Word(Priority.choices, default=Priority.ROUTINE.value)
    consent = serializers.BooleanField(default=False, help_text="To research.")
    submission = serializers.UUIDField(default=None, allow_null=True, help_text="Makes the request safe to repeat.")


class MoreInformation(Photos):
    text = serializers.CharField(default="", allow_blank=True)


class ReferralReceipt(ReferralSummary):
    rejected = serializers.ListField(child=serializers.DictField(), help_text="Each has `name` and `reason`.")

    class Meta(ReferralSummary.Meta):
        fields = [*ReferralSummary.Meta.fields, "rejected"]


class KindChange(serializers.Serializer):
    kind = Word(PhotoKind.choices)


class Closing(serializers.Serializer):
    reason = serializers.CharField(default="", allow_blank=True, help_text="Required before the reply.")


class NewBiopsy(serializers.Serializer):
    result = serializers.CharField(
        max_length=200, help_text="A listed name, synonym or code; `other_malignant`, `other_benign` or `inconclusive`."
    )
    note = serializers.CharField(default="", allow_blank=True)


class Reason(serializers.Serializer):
    reason = serializers.CharField()


class Telling(serializers.Serializer):
    text = serializers.CharField(help_text="Who was told, and how.")


class Withdrawal(serializers.Serializer):
    releases = case_serializers.HoldingRelease(many=True)


def _with_photos(body: dict[str, Any]) -> dict[str, Any]:
    files, kinds = body.pop("files"), body.pop("kinds") or [PhotoKind.UNSPECIFIED]
    if len(kinds) not in (1, len(files)):
        raise InputError(f"There are {len(files)} files and {len(kinds)} kinds. Give one per file, or one for all.")
    return {**body, "photos": list(map(photos.NewPhoto.of, files, kinds * len(files) if len(kinds) == 1 else kinds))}


class Referrals(SignedInView):
    @extend_schema(
        summary="Cases, in worklist order",
        operation_id="referrals_list",
        parameters=[WorklistQuery, PageQuery],
        responses=WORKLIST.schema,
    )
    def get(self, request: Request) -> Response:
        selectors.require_clinic(self.user)
        query = {"show": Show.OPEN if selectors.oversees_clinic(self.user) else Show.ALL, **self.query(WorklistQuery)}
        ids = selectors.ids_of(selectors.worklist(self.user, **query), searched=bool(query.get("search")))
        return WORKLIST.response(request, ids, self.show)

    def show(self, ids: list[int]) -> Any:
        referrals = selectors.with_people(ids)
        viewing.record_listing(self.user, referrals)
        return ReferralSummary(referrals, many=True).data

    @extend_schema(summary="Refer", request={"multipart/form-data": NewReferral}, responses={201: ReferralReceipt})
    def post(self, request: Request) -> Response:
        selectors.require_referrer(self.user)
        receipt = referring.refer(actor=self.user, **_with_photos(self.body(NewReferral)))
        return summary(receipt.referral, 201, rejected=receipt.rejected)


class Detail(CaseView):
    @extend_schema(summary="One case, with its opinions", responses=case_serializers.CaseShape)
    def get(self, request: Request, number: int) -> Response:
        case = self.case()
        viewing.record_view(case)
        return summary(case.referral, **case_serializers.CaseSerializer(case).data)

    @extend_schema(summary="Correct the details of your own case", request=Details, responses=ReferralSummary)
    def patch(self, request: Request, number: int) -> Response:
        referral = self.case().referral
        referring.correct_details(referral=referral, actor=self.user, **self.body(Details, partial=True))
        return summary(referral)


class Fhir(CaseView):
    @extend_schema(summary="The case as a FHIR R4B bundle", responses={(200, fhir.MEDIA_TYPE): OpenApiTypes.OBJECT})
    def get(self, request: Request, number: int) -> JsonResponse:
        case = self.case()
        viewing.record_view(case)
        headers = {"Content-Disposition": f'attachment; filename="case-{number}.json"'}
        return JsonResponse(fhir.bundle_of(case), content_type=fhir.MEDIA_TYPE, headers=headers)


class SetAside(CaseView):
    @extend_schema(summary="Retract or reject a photo", request=Reason, responses=case_serializers.PhotoSerializer)
    def post(self, request: Request, number: int, photo: int) -> Response:
        found = get_object_or_404(self.case().referral.photos, pk=photo)
        photos.set_photo_aside(photo=found, actor=self.user, **self.body(Reason))
        return Response(case_serializers.PhotoSerializer(found).data)


class PhotoDetail(CaseView):
    @extend_schema(summary="A photo of a case", responses=FILE_RESPONSE)
    def get(self, request: Request, number: int, photo: int) -> FileResponse:
        return viewing.view_photo(self.case(), photo)

    @extend_schema(summary="Correct a photo's kind", request=KindChange, responses=case_serializers.PhotoSerializer)
    def patch(self, request: Request, number: int, photo: int) -> Response:
        found = get_object_or_404(self.case().referral.photos, pk=photo)
        photos.set_photo_kind(photo=found, actor=self.user, **self.body(KindChange))
        return Response(case_serializers.PhotoSerializer(found).data)


class Thumbnail(CaseView):
    @extend_schema(summary="A photo of a case, small", responses=FILE_RESPONSE)
    def get(self, request: Request, number: int, photo: int) -> FileResponse:
        return viewing.view_photo(self.case(), photo, thumbnail=True)


class Information(CaseView):
    @extend_schema(summary="Add a message or photos", request=MoreInformation, responses=ReferralReceipt)
    def post(self, request: Request, number: int) -> Response:
        referral = self.case().referral
        body = _with_photos(self.body(MoreInformation))
        receipt = referring.add_information(referral=referral, actor=self.user, **body)
        return summary(referral, rejected=receipt.rejected)


class Close(CaseView):
    @extend_schema(summary="Close a case", request=Closing, responses=ReferralSummary)
    def post(self, request: Request, number: int) -> Response:
        referral = self.case().referral
        replies.close(referral=referral, actor=self.user, **self.body(Closing))
        return summary(referral)


class BiopsyResult(CaseView):
    @extend_schema(
        summary="Record or correct the biopsy", request=NewBiopsy, responses={201: case_serializers.BiopsySerializer}
    )
    def post(self, request: Request, number: int) -> Response:
        biopsy = biopsies.record_biopsy(referral=self.case().referral, actor=self.user, **self.body(NewBiopsy))
        return Response(case_serializers.BiopsySerializer(biopsy).data, status=201)


class NoBiopsy(CaseView):
    @extend_schema(summary="Record that no biopsy result will come", request=Reason, responses=ReferralSummary)
    def post(self, request: Request, number: int) -> Response:
        referral = self.case().referral
        biopsies.record_no_biopsy(referral=referral, actor=self.user, **self.body(Reason))
        return summary(referral)


class Told(CaseView):
    @extend_schema(summary="Record that the referrer was told directly", request=Telling, responses=ReferralSummary)
    def post(self, request: Request, number: int) -> Response:
        referral = self.case().referral
        follow_ups.record_telling(referral=referral, actor=self.user, **self.body(Telling))
        return summary(referral)


class Consent(CaseView):
    @extend_schema(summary="Record consent to research", request=None, responses=ReferralSummary)
    def post(self, request: Request, number: int) -> Response:
        referral = self.case().referral
        research.give_consent(referral=referral, actor=self.user)
        return summary(referral)

    @extend_schema(summary="Withdraw consent, and list the releases that hold the case", responses={200: Withdrawal})
    def delete(self, request: Request, number: int) -> Response:
        case = self.case()
        research.withdraw_consent(referral=case.referral, actor=self.user)
        return Response(Withdrawal(case).data)
