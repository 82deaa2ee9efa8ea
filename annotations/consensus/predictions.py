"""A model's predictions, uploaded to be compared with raters, a consensus or another model."""

import zlib
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import PurePath
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from numpy.typing import NDArray
from rest_framework.fields import DateTimeField

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.consensus.models import PredictionSet
from annotations.studies.erasure.names import withdrawn_names, without_withdrawn_names
from annotations.studies.imports import Options
from annotations.studies.imports.plans import Names, Plan
from annotations.studies.imports.purposes import Purpose
from annotations.studies.models import Case, Import, Study
from annotations.studies.selectors import Access, known_images
from annotations.studies.services.revisions import locked
from concordance.errors import InputError
from concordance.intervals import Floats
from concordance.labels import UNANSWERED, Codes
from concordance.protocol import Protocol
from concordance.tables import propose_label_set
from concordance.tables.label_sets import LabelSetTable
from concordance.tables.mapping import TableMapping
from concordance.tables.model_outputs import SIDES, TwoModels
from concordance.tables.preview import Proposal
from concordance.text import listed

MAX_SETS = 100


def predictions_for(access: Access) -> QuerySet[PredictionSet]:
    sets = PredictionSet.objects.filter(study=access.study).defer("data", "chances").order_by("name")
    return sets if access.sees_results else sets.none()


class Predictions(Purpose):
    """Its table is one `LabelSetTable` for each model. Rows that name no image of the study are passed over."""

    key = "predictions"
    title = gettext_lazy("A model’s predictions")
    changes_results = False

    @classmethod
    def propose(cls, study: Study, data: bytes, mapping: TableMapping, options: Options) -> Proposal[Any]:
        read = partial(
            propose_label_set, data, protocol=study.protocol, mapping=mapping, known_images=known_images(study)
        )
        try:
            proposals = [read()]
        except TwoModels:
            proposals = [read(side=side) for side in SIDES]
        if unread := next((each for each in proposals if each.table is None), None):
            return unread
        first: Proposal[Any] = proposals[0]
        return replace(first, table=[each.table for each in proposals])

    def __init__(self, study: Study, table: list[LabelSetTable], options: Options) -> None:
        name, limit = " ".join(options.name.split()), PredictionSet.MAX_NAME_LENGTH
        if not options.name:
            name = " ".join(PurePath(options.file_name).stem[:limit].split())
        if not 0 < len(name) <= limit or not name.isprintable():
            raise InputError(_("Give the predictions a name of at most %d characters.") % limit)
        name = without_withdrawn_names(study, name)
        names = [name] if len(table) == 1 else [f"{name[: limit - len(' A')]} {side.upper()}" for side in SIDES]
        self._tables = dict(zip(names, table, strict=True))
        self.images = table[0].label_set.images

    def compare(self, study: Study) -> Plan:
        number_of = dict(Case.objects.present().filter(study=study).values_list("name", "number"))
        self._sets = [_unsaved(study, name, table, number_of) for name, table in self._tables.items()]
        if len(self._sets) > 1:
            self._sets[0].description += " " + _("Those of model B are a second set, of the same name with B for A.")
        self.description = self._sets[0].description
        withdrawn = withdrawn_names(study, self.images)
        unknown = [name for name in self.images if name not in number_of and name not in withdrawn]
        plan = Plan(predictions=list(self._tables), not_in_study=Names.of(unknown), withdrawn=len(withdrawn))
        if taken := study.prediction_sets.filter(name__in=self._tables).values_list("name", flat=True).first():
            plan.conflicts.append(
                _("There are already predictions named %s. Remove them, or choose another name.") % taken
            )
        if study.prediction_sets.count() + len(self._sets) > MAX_SETS:
            plan.conflicts.append(_("A study keeps at most %d sets of predictions. Remove one first.") % MAX_SETS)
        return plan

    def changes(self) -> object:
        return [(each.name, each.questions, each.data, each.chances) for each in self._sets]

    def report(self) -> dict[str, Any]:
        first = self._sets[0]
        created_at = first.pk and DateTimeField().to_representation(first.created_at)
        return {"id": first.pk, "name": first.name, "images": first.images, "created_at": created_at}

    def store(self, study: Study, record: Import) -> None:
        for stored in self._sets:
            stored.author, stored.source = record.author, record
            stored.save()
            audit(record.author, "predictions.added", study.subject, name=stored.name, images=stored.images)

    @classmethod
    def made_by(cls, record: Import) -> list[PredictionSet]:
        return list(record.prediction_sets.defer("data", "chances"))

    @classmethod
    def images_in_use(cls, study: Study, undone: Import | None) -> list[int]:
        numbers: set[int] = set()
        for stored in (study.prediction_sets.exclude(source=undone) if undone else study.prediction_sets).iterator(
            chunk_size=1
        ):
            numbers.update(np.flatnonzero((_by_number(stored) != UNANSWERED).any(axis=1)).tolist())
        return [pk for pk, number in study.images.values_list("pk", "number") if number in numbers]


def _unsaved(study: Study, name: str, table: LabelSetTable, number_of: dict[str, int]) -> PredictionSet:
    found = table.label_set
    numbers = np.array([number_of.get(image, 0) for image in found.images])
    if not numbers.any():
        raise InputError(_("The table names no image of this study. Its first is %s.") % found.images[0])
    given = (found.answers != UNANSWERED).any(axis=0)
    is_compared = np.array([question.answers.are_categories for question in found.protocol.questions])
    columns, passed_over = (
        np.flatnonzero(given & is_compared),
        list(compress(found.protocol.keys, given & ~is_compared)),
    )
    why = _("Only answers that are chosen from a list are compared, so these are passed over: %s.") % listed(
        passed_over
    )
    if passed_over and not len(columns):
        raise InputError(why)
    by_number = np.full((numbers.max() + 1, len(columns)), UNANSWERED, dtype=np.int16)
    by_number[numbers[numbers > 0]] = found.answers[numbers > 0][:, columns]
    description = without_withdrawn_names(study, table.description)
    if passed_over:
        description += " " + why
    if erased := len(withdrawn_names(study, found.images)):
        description += " " + _("Rows passed over, because consent was withdrawn: %d.") % erased
    if unknown := int((numbers == 0).sum()) - erased:
        description += " " + _("Images that are not in this study, and were passed over: %d.") % unknown
    questions: list[Any] = [[study.protocol.keys[at], list(study.protocol.questions[at].levels)] for at in columns]
    stored = PredictionSet(study=study, name=name, description=description, questions=questions)
    _fill(stored, by_number)
    if found.probability is not None or found.classes:
        by_level = [each for key, levels in questions for each in map(found.chances(key).get, levels)]
        chances = np.full((len(by_number), len(by_level)), np.nan)
        chances[numbers[numbers > 0]] = np.array(by_level).T[numbers > 0]
        _fill_chances(stored, chances)
    return stored


def remove_predictions(*, predictions: PredictionSet, actor: User | None) -> None:
    with locked(predictions.study_id) as study:
        audit(actor, "predictions.removed", study.subject, name=predictions.name)
        predictions.delete()


def forget_numbers(study: Study, numbers: set[int]) -> None:
    for stored in study.prediction_sets.iterator(chunk_size=1):
        _erase(stored, numbers)
        stored.save(update_fields=["data", "chances", "images"])


def answers_of(stored: PredictionSet, protocol: Protocol) -> tuple[tuple[str, ...], Codes]:
    """The questions covered, and a row per image number. One whose answers have since been edited is left out."""
    by_number, keys = _by_number(stored), []
    answers = np.full((len(by_number), len(protocol.questions)), UNANSWERED, dtype=np.int16)
    for (key, levels), column in zip(stored.questions, by_number.T, strict=True):
        if key in protocol.keys and protocol.question(key).levels == tuple(levels):
            answers[:, protocol.index(key)] = column
            keys.append(key)
    return tuple(keys), answers


def chances_of(stored: PredictionSet, key: str) -> dict[str, Floats]:
    """For a question that it covers, each answer's probability by image number. NaN where it gave none."""
    columns = zip(_answers_in(stored), _chances(stored).T, strict=True)
    return {level: column for (own, level), column in columns if own == key}


def _answers_in(stored: PredictionSet) -> list[tuple[str, str]]:
    return [(key, level) for key, levels in stored.questions for level in levels]


def _chances(stored: PredictionSet) -> Floats:
    width = len(_answers_in(stored))
    if stored.chances is None:
        return np.full((len(_by_number(stored)), width), np.nan)
    return np.frombuffer(zlib.decompress(stored.chances), dtype="<f8").reshape(-1, width)


def _fill_chances(stored: PredictionSet, chances: NDArray[np.floating]) -> None:
    stored.chances = zlib.compress(chances.astype("<f8").tobytes(), level=1)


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
        if stored.chances is not None:
            _fill_chances(stored, np.where((by_number == UNANSWERED).all(axis=1)[:, None], np.nan, _chances(stored)))
