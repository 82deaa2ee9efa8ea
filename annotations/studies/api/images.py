from dataclasses import asdict

from django.db import transaction
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api import FILE_RESPONSE
from annotations.images.selectors import image_response
from annotations.jobs.api import JobSerializer
from annotations.pagination import AfterQuery, Pagination
from annotations.studies import mixed_uploads, selectors
from annotations.studies.api.base import Deletion, StudyView
from annotations.studies.models import Case
from annotations.studies.models.cases import METADATA_FIELDS
from annotations.studies.removal.deleting import delete_image
from annotations.studies.services import grouping, images


class ImageSerializer(serializers.ModelSerializer):
    has_file = serializers.SerializerMethodField()
    private_fields = serializers.SerializerMethodField(help_text="The other columns of imported metadata.")

    class Meta:
        model = Case
        fields = ["number", "name", "has_file", *METADATA_FIELDS, "private_fields", "is_training", "excluded_reason"]

    def get_has_file(self, image: Case) -> bool:
        return image.has_picture

    def get_private_fields(self, image: Case) -> dict[str, str]:
        return dict(image.private_fields.in_order) if hasattr(image, "private_fields") else {}


IMAGES = Pagination("ImagePage", ImageSerializer, size=500, by="after")


class ImageUpload(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), allow_empty=False)
    paths = serializers.ListField(
        child=serializers.CharField(max_length=4096, allow_blank=True),
        default=list,
        help_text="Each file's path within its folder, in the order of `files`.",
    )
    training = serializers.BooleanField(default=False)
    keep_folders = serializers.BooleanField(default=False, help_text="Name each new image by its whole path.")


def _files(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), help_text=help_text)


class UploadReport(serializers.Serializer):
    added = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    restored = serializers.IntegerField(help_text="Pictures that the file store had lost or damaged.")
    rejected = _files("Each has `name` and `reason`.")
    duplicate_files = _files("Each has `name` and `same_as`, and a `note` if a table gave its name readings.")
    renamed = _files("Each has `name`, which another image had, and `image`, the path that it goes by instead.")
    unmatched = _files("New, while other images lack a picture. Each has `name`, `image` and `candidates`.")
    passed_over = _files("Licences and READMEs. Each has `name`.")
    tables = _files("Each has `name`, `outcome` (imported or draft), `message`, `purpose`, `import_id` and `draft`.")
    jobs = JobSerializer(many=True, help_text="One per ZIP. Its result has the fields above.")


class UnmatchedNames(serializers.Serializer):
    without_picture = serializers.ListField(child=serializers.CharField(), help_text="Images that have only readings.")
    waiting = serializers.ListField(child=serializers.CharField(), help_text="Rows of details or reference results.")


class ImageChange(serializers.ModelSerializer):
    class Meta:
        model = Case
        fields = ["is_training", "excluded_reason"]


class Images(StudyView):
    @extend_schema(
        summary="Images by number", operation_id="studies_images_list", parameters=[AfterQuery], responses=IMAGES.schema
    )
    def get(self, request: Request, slug: str) -> Response:
        found = selectors.images_for(self.look("manages")).select_related("private_fields")
        return IMAGES.response(request, found.order_by("number"))

    @extend_schema(
        summary="Add pictures or ZIPs, and any tables among them",
        request={"multipart/form-data": ImageUpload},
        responses={200: UploadReport, 202: UploadReport},
    )
    def post(self, request: Request, slug: str) -> Response:
        study = self.access("manages").study
        report, jobs = mixed_uploads.upload_files(study=study, actor=self.user, **self.body(ImageUpload))
        shown = UploadReport({**asdict(report), "jobs": jobs}, context={"request": request})
        return Response(shown.data, status=202 if jobs else 200)


class Unmatched(StudyView):
    @extend_schema(summary="Every name from a table that has no picture", responses=UnmatchedNames)
    def get(self, request: Request, slug: str) -> Response:
        return Response(UnmatchedNames(selectors.unmatched_names(self.look("manages").study)).data)


class ImageDetail(StudyView):
    @extend_schema(
        summary="Exclude or restore an image, or move it to the training set",
        request=ImageChange,
        responses=ImageSerializer,
    )
    def patch(self, request: Request, slug: str, number: int) -> Response:
        image = self.image(self.look("manages"))
        changes = self.body(ImageChange, partial=True)
        with transaction.atomic():
            if changes.get("is_training", image.is_training) != image.is_training:
                images.set_training(image=image, training=changes["is_training"], actor=self.user)
            if changes.get("excluded_reason"):
                images.exclude_image(image=image, reason=changes["excluded_reason"], actor=self.user)
            elif "excluded_reason" in changes:
                images.restore_image(image=image, actor=self.user)
        return Response(ImageSerializer(image).data)

    @extend_schema(summary="Delete an image that nobody has read", parameters=[Deletion], responses={204: None})
    def delete(self, request: Request, slug: str, number: int) -> Response:
        delete_image(image=self.image(self.access("manages")), actor=self.user, **self.query(Deletion))
        return Response(status=204)


class ImageWithdrawal(StudyView):
    @extend_schema(
        summary="Consent was withdrawn: erase an image and its readings, for good", request=None, responses={204: None}
    )
    def post(self, request: Request, slug: str, number: int) -> Response:
        access = self.access("manages")
        images.withdraw_images(study=access.study, images=[self.image(access)], actor=self.user)
        return Response(status=204)


class GroupingRule(serializers.Serializer):
    field = serializers.CharField(
        max_length=255, default="", help_text="That the pictures of a case share, such as lesion."
    )
    kind_field = serializers.CharField(max_length=255, default="", help_text="That says what kind each picture is.")
    pattern = serializers.CharField(max_length=200, default="", help_text="Or of their names, such as {case}_{kind}.")
    even_if_reserved = serializers.BooleanField(default=False)
    dry_run = serializers.BooleanField(default=False)


class GroupingReport(serializers.Serializer):
    cases = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()), help_text="Each one's pictures."
    )
    refused = serializers.DictField(child=serializers.CharField(), help_text="Why, by the name that it would have had.")
    unmatched = serializers.ListField(child=serializers.CharField())
    left_for_later = serializers.IntegerField(help_text="Cases past the limit of one request. Send it again.")


class ImageGrouping(StudyView):
    @extend_schema(summary="Make one case of several unread pictures", request=GroupingRule, responses=GroupingReport)
    def post(self, request: Request, slug: str) -> Response:
        study, body = self.look("manages").study, self.body(GroupingRule)
        dry_run, rule = body.pop("dry_run"), grouping.Rule(**body)
        found = (
            grouping.plan_grouping(study, rule)
            if dry_run
            else grouping.group_cases(study=study, rule=rule, actor=self.user)
        )
        return Response(
            {
                "cases": {group.name: [piece.name for piece in group.pieces] for group in found.ready},
                "refused": {group.name: group.problem for group in found.refused},
                "unmatched": found.unmatched,
                "left_for_later": found.left_for_later,
            }
        )


class PlaceQuery(serializers.Serializer):
    picture = serializers.IntegerField(min_value=1, max_value=1000, default=1, help_text="Which of a case's pictures.")


class ImagePicture(StudyView):
    waits_for_imports = False
    thumbnail = False

    @extend_schema(summary="An image's picture, by number", parameters=[PlaceQuery], responses=FILE_RESPONSE)
    def get(self, request: Request, slug: str, number: int) -> FileResponse:
        image, place = self.image(self.access("member")), self.query(PlaceQuery)["picture"]
        picture = image.pictures.filter(position=place - 1).select_related("file").first()
        return image_response(picture.file if picture else None, thumbnail=self.thumbnail)


class ExamplePicture(StudyView):
    waits_for_imports = False

    @extend_schema(summary="A picture that illustrates a question", responses=FILE_RESPONSE)
    def get(self, request: Request, slug: str, pk: int) -> FileResponse:
        return image_response(get_object_or_404(self.access("member").study.examples, pk=pk).file)
