"""A model's predictions, uploaded to be compared with raters, a consensus or another model."""

import zlib
from pathlib import PurePath

import numpy as np
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.consensus.models import PredictionSet
from annotations.errors import Conflict
from annotations.studies.erasure.names import withdrawn_names, without_withdrawn_names
from annotations.studies.models import Study, StudyImage
from annotations.studies.selectors import Access
from annotations.studies.services.revisions import locked
from annotations.studies.services.uploads import read_upload
from concordance.errors import InputError
from concordance.labels import UNANSWERED, Codes
from concordance.protocol import Protocol
from concordance.tables import read_label_set
from concordance.tables.label_sets import LabelSetTable
from concordance.tables.model_outputs import SIDES, TwoModels

MAX_SETS = 100


def predictions_for(access: Access) -> QuerySet[PredictionSet]:
    sets = PredictionSet.objects.filter(study=access.study).defer("data").order_by("name")
    return sets if access.sees_results else sets.none()


def upload_predictions(*, study: Study, file: UploadedFile, name: str = "", actor: User) -> PredictionSet:
    name = name or PurePath(file.name or "").stem[: PredictionSet.MAX_NAME_LENGTH]
    return add_predictions(study=study, name=name, data=read_upload(file), actor=actor)


def add_predictions(*, study: Study, name: str, data: bytes, actor: User | None) -> PredictionSet:
    """Rows that name no image of the study are passed over, and the description says how many.

    An experiment's table becomes two sets, "NAME A" and "NAME B". The first is returned.
    """
    name, limit = " ".join(name.split()), PredictionSet.MAX_NAME_LENGTH
    if not 0 < len(name) <= limit or not name.isprintable():
        raise InputError(_("Give the predictions a name of at most %d characters.") % limit)
    tables = _tables(without_withdrawn_names(study, name), data, study.protocol)
    number_of = dict(StudyImage.objects.present().filter(study=study).values_list("name", "number"))
    sets = [_unsaved(study, own_name, table, number_of, actor) for own_name, table in tables.items()]
    if len(sets) > 1:
        sets[0].description += " " + _("Those of model B are a second set, of the same name with B for A.")
    with locked(study.pk):
        if taken := study.prediction_sets.filter(name__in=tables).values_list("name", flat=True).first():
            raise Conflict(_("There are already predictions named %s. Remove them, or choose another name.") % taken)
        if study.prediction_sets.count() + len(sets) > MAX_SETS:
            raise Conflict(_("A study keeps at most %d sets of predictions. Remove one first.") % MAX_SETS)
        withdrawn = set(study.images.exclude(withdrawn_at=None).values_list("number", flat=True))
        for stored in sets:
            _erase(stored, withdrawn.intersection(number_of.values()))  # while the table was being read
            stored.save()
            audit(actor, "predictions.added", study.subject, name=stored.name, images=stored.images)
    return sets[0]


def _tables(name: str, data: bytes, protocol: Protocol) -> dict[str, LabelSetTable]:
    try:
        return {name: read_label_set(data, protocol=protocol)}
    except TwoModels:
        stem = name[: PredictionSet.MAX_NAME_LENGTH - len(" A")]
        return {f"{stem} {side.upper()}": read_label_set(data, protocol=protocol, side=side) for side in SIDES}


def _unsaved(
    study: Study, name: str, table: LabelSetTable, number_of: dict[str, int], actor: User | None
) -> PredictionSet:
    found = table.label_set
    numbers = np.array([number_of.get(image, 0) for image in found.images])
    if not numbers.any():
        raise InputError(_("The table names no image of this study. Its first is %s.") % found.images[0])
    columns = np.flatnonzero((found.answers != UNANSWERED).any(axis=0))
    by_number = np.full((numbers.max() + 1, len(columns)), UNANSWERED, dtype=np.int16)
    by_number[numbers[numbers > 0]] = found.answers[numbers > 0][:, columns]
    description = without_withdrawn_names(study, table.description)
    if erased := len(withdrawn_names(study, found.images)):
        description += " " + _("Rows passed over, because consent was withdrawn: %d.") % erased
    if unknown := int((numbers == 0).sum()) - erased:
        description += " " + _("Images that are not in this study, and were passed over: %d.") % unknown
    questions = [[study.protocol.keys[at], list(study.protocol.questions[at].levels)] for at in columns]
    stored = PredictionSet(study=study, name=name, description=description, questions=questions, author=actor)
    _fill(stored, by_number)
    return stored


def remove_predictions(*, predictions: PredictionSet, actor: User | None) -> None:
    with locked(predictions.study_id) as study:
        audit(actor, "predictions.removed", study.subject, name=predictions.name)
        predictions.delete()


def forget_numbers(study: Study, numbers: set[int]) -> None:
    for stored in study.prediction_sets.iterator(chunk_size=1):
        _erase(stored, numbers)
        stored.save(update_fields=["data", "images"])


def answers_of(stored: PredictionSet, protocol: Protocol) -> tuple[tuple[str, ...], Codes]:
    """The questions covered, and a row per image number. One whose answers have since been edited is left out."""
    by_number, keys = _by_number(stored), []
    answers = np.full((len(by_number), len(protocol.questions)), UNANSWERED, dtype=np.int16)
    for (key, levels), column in zip(stored.questions, by_number.T, strict=True):
        if key in protocol.keys and protocol.question(key).levels == tuple(levels):
            answers[:, protocol.index(key)] = column
            keys.append(key)
    return tuple(keys), answers


def _by_number(stored: PredictionSet) -> Codes:
    return np.frombuffer(zlib.decompress(stored.data), dtype="<i2").reshape(-1, len(stored.questions))


def _fill(stored: PredictionSet, by_number: Codes) -> None:
    stored.data = zlib.compress(by_number.astype("<i2").tobytes(), level=1)
    stored.images = int((by_number != UNANSWERED).any(axis=1).sum())


def _erase(stored: PredictionSet, numbers: set[int]) -> None:
    if numbers:
        by_number = _by_number(stored).copy()
        by_number[[number for number in numbers if number < len(by_number)]] = UNANSWERED
        _fill(stored, by_number)
