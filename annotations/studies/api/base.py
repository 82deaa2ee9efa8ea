"""What the routes of a study share."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotations.api import SignedInView
from annotations.studies import selectors
from annotations.studies.half_stored import wait_until_whole
from annotations.studies.models import Case
from annotations.studies.selectors import Access, Right
from annotations.studies.services.members import record_look

_SCALARS = [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]


@extend_schema_field({"oneOf": _SCALARS})
class AnswerField(serializers.Field):
    """One answer. The protocol, not the schema, decides whether it is allowed."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str | int | float):
            raise serializers.ValidationError("An answer is a number, a text or null.")
        return data

    def to_representation(self, value: Any) -> Any:
        return value


@extend_schema_field({"oneOf": [*_SCALARS, {"type": "array", "items": {"oneOf": _SCALARS}}]})
class SubmittedAnswerField(AnswerField):
    """Or the list of them, for a question that takes several."""

    def to_internal_value(self, data: Any) -> Any:
        one = super().to_internal_value
        return list(map(one, data)) if isinstance(data, list) else one(data)


@extend_schema_field(
    {
        "type": "object",
        "required": ["size", "counts"],
        "properties": {
            "size": {"type": "array", "items": {"type": "integer"}, "description": "The picture's height and width."},
            "counts": {"oneOf": [{"type": "string"}, {"type": "array", "items": {"type": "integer"}}]},
        },
    }
)
class MaskField(serializers.JSONField):
    """COCO's run-length encoding, compressed or not."""


class Deletion(serializers.Serializer):
    even_if_reserved = serializers.BooleanField(
        default=False, help_text="Delete although a rater's reading may be on its way, which is then lost."
    )


class StudyView(SignedInView):
    waits_for_imports = True  # unless it shows nothing that an import writes

    def access(self, right: Right) -> Access:
        """404 for an outsider, 403 for a member without the right."""
        access = selectors.access_to(self.user, self.kwargs["slug"])
        access.require(right)
        if self.waits_for_imports:
            wait_until_whole(access, right)
        return access

    def look(self, right: Right) -> Access:
        """As `access`, where raters may not look: a manager who also rates is warned and audited."""
        access = self.access(right)
        if access.blinded and access.member:
            record_look(access.member)
            self.headers["X-Blinding-Warning"] = "You rate in this study. This look is audited."
        return access

    def image(self, access: Access) -> Case:
        return get_object_or_404(selectors.images_for(access), number=self.kwargs["number"])
