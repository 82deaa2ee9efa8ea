"""Take back what an import said of images: each value becomes what it would be had the import never been made."""

from typing import Any

from django.db.models.functions import Coalesce

from annotations.accounts.models import User
from annotations.database import batches
from annotations.studies.models import DetailChange, Import, PendingDetails
from annotations.studies.services import details
from annotations.studies.services.details import BATCH, Kind, Place


class DetailsUndo:
    """Counts of images: `restored` change, and in `kept` a later import or a person has set a value since."""

    def __init__(self, record: Import, kind: Kind, names: list[str] | None = None) -> None:
        self._record, self.kind = record, kind
        self._earlier: dict[str, dict[str, Any]] = {}
        self._heirs: dict[int, DetailChange] = {}
        self.kept = 0
        self._own: list[int] = []
        told = record.detail_changes.filter(kind=kind).values_list(Coalesce("image__name", "waiting__name"), flat=True)
        self.names = sorted(set(told)) if names is None else names
        found = details.places(record.study, kind, self.names)
        for place, changes in zip(found, details.changes_at(kind, found), strict=True):
            self._judge(place, changes)
        self._places = [place for place in found if place.name in self._earlier]
        self.restored = len(self._places)

    def _judge(self, place: Place, changes: list[DetailChange]) -> None:
        values, is_kept = dict(place.values), False
        later: list[DetailChange] = []
        for change in reversed(changes):
            if change.source_id != self._record.pk:
                later.insert(0, change)
                continue
            self._own.append(change.pk)
            is_kept |= change.overruled
            for key, told in change.after.items():
                if heir := next((each for each in later if key in each.after), None):
                    heir.before[key] = change.before.get(key)  # for when that import is undone in turn
                    self._heirs[heir.pk] = heir
                    is_kept = True
                elif values.get(key) == told:
                    values[key] = change.before.get(key)
                else:
                    is_kept = True
        self.kept += is_kept
        if details.merged({}, values) != place.values:
            self._earlier[place.name] = values

    def apply(self, actor: User | None) -> None:
        """Call under the study's lock."""
        study = self._record.study
        details.store(study, self.kind, self._places, self._earlier, actor)
        for batch in batches(self._heirs.values(), BATCH):
            DetailChange.objects.bulk_create(
                batch, update_conflicts=True, unique_fields=["id"], update_fields=["before"]
            )
        DetailChange.objects.filter(pk__in=self._own).delete()
        waiting = PendingDetails.objects.filter(study=study, name__in=self.names)
        waiting.filter(metadata={}, reference={}, changes=None).delete()
