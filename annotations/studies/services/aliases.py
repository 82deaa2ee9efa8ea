"""The other names of an image: the path that its picture came under, and the names of its exact copies."""

from annotations.studies.models import Case, ImageAlias, Reading
from annotations.studies.models.cases import MAX_NAME_LENGTH


def add_alias(image: Case, name: str, *, is_copy: bool) -> ImageAlias | None:
    """Call under the study's lock, with a name that is free. One that no table could use is not kept."""
    if len(name) > MAX_NAME_LENGTH or "\0" in name:
        return None
    return ImageAlias.objects.create(study_id=image.study_id, image=image, name=name, is_copy=is_copy)


def gives_way(alias: ImageAlias) -> bool:
    """A copy may have been the wrong file. The right one takes its name, unless a table may have used that since."""
    readings = Reading.objects.filter(assignment__image=alias.image_id, imported=True)
    return (
        alias.is_copy
        and not readings.filter(submitted_at__gte=alias.created_at).exists()
        and not alias.image.references.filter(created_at__gte=alias.created_at).exists()
    )
