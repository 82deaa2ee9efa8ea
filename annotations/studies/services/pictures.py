"""The only code that changes which pictures a case has. Call it under the study's lock, and then mend the counts."""

from collections.abc import Collection, Sequence

from annotations.images.models import ImageFile
from annotations.studies.models import Case, HeldPicture, Hold, Picture, PictureKind

PLACE = ("file_id", "position", "kind")


def append(case: Case, file: ImageFile, kind: PictureKind = PictureKind.DERMOSCOPIC) -> None:
    """After its other pictures. It saves the case, which may be new."""
    position = case.picture_count
    case.picture_count += 1
    case.save()
    Picture.objects.create(study_id=case.study_id, case=case, file=file, position=position, kind=kind)


def hand_over(giver: Case, receiver: Case) -> None:
    """All of them, to a case that has none."""
    _set_count(receiver, giver.pictures.update(case=receiver))
    _set_count(giver, 0)


def arrange(case: Case, placed: Sequence[tuple[int, str]]) -> None:
    """Its pictures become these files, by id and with their kinds, whichever cases had them."""
    file_ids = [file_id for file_id, _kind in placed]
    Picture.objects.filter(study=case.study_id, file__in=file_ids).delete()
    Picture.objects.bulk_create(
        Picture(study_id=case.study_id, case=case, file_id=file_id, position=position, kind=kind)
        for position, (file_id, kind) in enumerate(placed)
    )
    _set_count(case, len(placed))


def take_out(case: Case, hold: Hold) -> None:
    HeldPicture.objects.bulk_create(HeldPicture(hold=hold, **place) for place in case.pictures.values(*PLACE))
    case.pictures.all().delete()
    _set_count(case, 0)


def put_back(case: Case, hold: Hold) -> None:
    pictures = [Picture(study_id=case.study_id, case=case, **place) for place in hold.pictures.values(*PLACE)]
    Picture.objects.bulk_create(pictures)
    _set_count(case, len(pictures))


def delete_all(case_ids: Collection[int]) -> None:
    """Their files stay, for the caller to purge."""
    Picture.objects.filter(case__in=case_ids).delete()
    Case.objects.filter(pk__in=case_ids).update(picture_count=0)


def _set_count(case: Case, count: int) -> None:
    case.picture_count = count
    case.save(update_fields=["picture_count"])
