"""Import tables of reference results and of metadata."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.accounts.services import audit
from annotations.database import batches
from annotations.studies.imports.plans import MOST_EXAMPLES, Change, DetailsPlan, Names, Plan
from annotations.studies.imports.purposes import Options, Purpose
from annotations.studies.imports.steps import Step, action, step
from annotations.studies.models import Import, Study
from annotations.studies.models.cases import MAX_NAME_LENGTH, METADATA_FIELDS
from annotations.studies.selectors import known_images
from annotations.studies.services import details
from annotations.studies.services.details import PRIVATE, Details, Kind, Place
from concordance.errors import InputError
from concordance.labels import UNANSWERED, LabelSet
from concordance.protocol import Protocol, Question
from concordance.tables import ImageMetadata, LabelSetTable, MetadataTable, propose_label_set, propose_metadata
from concordance.tables.mapping import TableMapping
from concordance.tables.preview import Proposal
from concordance.text import quoted

ROWS_A_STEP = 300
CELLS_A_STEP = 10_000
MAX_PRIVATE_FIELDS = 200
MAX_PRIVATE_LENGTH = 2000
FIELD_TITLES = {
    "lesion": gettext_lazy("Lesion"),
    "patient": gettext_lazy("Patient"),
    "age": gettext_lazy("Age"),
    "sex": gettext_lazy("Sex"),
    "site": gettext_lazy("Site"),
}


def level_text(question: Question, level: str) -> str:
    code = question.answers.code_of(level)
    if code is None:
        return level
    return (_("No"), _("Yes"))[code] if question.answers.are_yes_or_no else question.answers.label(code)


@action
def store_details(study: Study, record: Import, kind: Kind, rows: Details) -> None:
    places = details.places(study, kind, rows)
    details.store(study, kind, places, rows, record.author)
    details.note_changes(record, kind, places, rows)


class DetailRows:
    """What a table says of its images, of one kind."""

    def __init__(self, kind: Kind, rows: Details) -> None:
        details.check_lengths(rows.keys())
        self.kind, self.rows = kind, rows
        self.places: list[Place] = []

    @classmethod
    def of_metadata(cls, table: Mapping[str, ImageMetadata]) -> "DetailRows":
        """A blank cell leaves what is known."""
        rows = {}
        for name, row in table.items():
            known = {field: value for field in METADATA_FIELDS if (value := getattr(row, field)) not in ("", None)}
            details.check_lengths(known.values())
            for field, text in row.fields.items():
                if len(text) > MAX_PRIVATE_LENGTH or len(field) > MAX_NAME_LENGTH or "\0" in field + text:
                    raise InputError(
                        _("%(field)s of %(image)s is not text of at most %(limit)d characters. Leave that column out.")
                        % {"field": quoted(field), "image": name, "limit": MAX_PRIVATE_LENGTH}
                    )
                if text:
                    known[PRIVATE + field] = text
            rows[name] = known
        return cls("metadata", rows)

    @classmethod
    def of_results(cls, results: LabelSet | None) -> "DetailRows":
        """A blank cell leaves what is known, and `?` takes a result back."""
        if results is None:
            return cls("reference", {})
        rows = {
            name: {
                question.key: question.answers.text(code) if code >= 0 else None
                for question, code in zip(results.protocol.questions, codes, strict=True)
                if code != UNANSWERED
            }
            for name, codes in zip(results.images, results.answers.tolist(), strict=True)
        }
        return cls("reference", rows)

    def find(self, study: Study, barred: Collection[str] = ()) -> None:
        names = (name for name in self.rows if name not in barred)
        self.places = details.not_withdrawn(study, details.places(study, self.kind, names), self.rows)

    def withdrawn(self) -> set[str]:
        return self.rows.keys() - {place.name for place in self.places}

    def compare(self, study: Study, conflicts: list[str], coming: Collection[str] = ()) -> DetailsPlan:
        """After `find`. `coming` are the images that the same import creates."""
        plan, fields, fullest = DetailsPlan(), set[str](), 0
        for place in self.places:
            told, known = self.rows[place.name], place.values
            differing = [key for key, value in told.items() if value != known.get(key)]
            replaced = [key for key in differing if key in known]
            if replaced:
                plan.changed += 1
            elif differing:
                plan.new += 1
            else:
                plan.unchanged += 1
            for key in replaced[: MOST_EXAMPLES - len(plan.examples)]:
                plan.examples.append(self._change(study.protocol, place.name, key, known[key], told[key]))
            fields.update(told)
            fullest = max(fullest, len({*known, *told}.difference(METADATA_FIELDS)))
        plan.blank = Names.of([place.name for place in self.places if not self.rows[place.name]])
        plan.waiting = Names.of([p.name for p in self.places if p.image is None and p.name not in coming])
        if self.kind == "metadata":
            plan.private_fields = sorted(key.removeprefix(PRIVATE) for key in fields.difference(METADATA_FIELDS))
            if fullest > MAX_PRIVATE_FIELDS:
                conflicts.append(_("An image keeps at most %d private fields. Leave some out.") % MAX_PRIVATE_FIELDS)
        return plan

    def _change(self, protocol: Protocol, image: str, key: str, before: Any, after: Any) -> Change:
        if self.kind == "metadata":
            return Change(image, str(FIELD_TITLES.get(key, key.removeprefix(PRIVATE))), str(before), str(after))
        question = protocol.question(key)
        return Change(image, question.title, level_text(question, before), level_text(question, after or ""))

    def changes(self) -> object:
        return [
            (place.name, place.image, [(key, place.values.get(key), new) for key, new in self.rows[place.name].items()])
            for place in self.places
        ]

    def steps(self) -> Iterator[Step]:
        told = {place.name: values for place in self.places if (values := self.rows[place.name])}
        widest = max(map(len, told.values()), default=1)
        for names in batches(told, min(ROWS_A_STEP, CELLS_A_STEP // widest + 1)):
            yield step(store_details, self.kind, {name: told[name] for name in names})

    def report(self) -> dict[str, Any]:
        matched = sum(place.image is not None for place in self.places)
        return {
            "matched": matched,
            "waiting": len(self.places) - matched,
            "withdrawn": len(self.rows) - len(self.places),
        }


class Metadata(Purpose):
    key = "metadata"
    title = gettext_lazy("Details of images")

    @classmethod
    def propose(cls, study: Study, data: bytes, mapping: TableMapping, options: Options) -> Proposal[MetadataTable]:
        return propose_metadata(data, mapping=mapping, known_images=known_images(study))

    def __init__(self, study: Study, table: MetadataTable, options: Options) -> None:
        self.images, self.description = table.rows.keys(), table.description
        self._details = DetailRows.of_metadata(table.rows)

    def compare(self, study: Study) -> Plan:
        plan = Plan()
        self._details.find(study)
        plan.details = self._details.compare(study, plan.conflicts)
        plan.withdrawn = self.report()["withdrawn"]
        return plan

    def changes(self) -> object:
        return self._details.changes()

    def report(self) -> dict[str, Any]:
        return self._details.report()

    def steps(self, study: Study) -> Iterator[Step]:
        return self._details.steps()

    def store(self, study: Study, record: Import) -> None:
        audit(record.author, "metadata.imported", study.subject, rows=len(self.images), record=record.pk)


class References(Purpose):
    key = "reference"
    title = gettext_lazy("Reference results")

    @classmethod
    def propose(cls, study: Study, data: bytes, mapping: TableMapping, options: Options) -> Proposal[LabelSetTable]:
        known = known_images(study)
        return propose_label_set(data, protocol=study.protocol, mapping=mapping, known_images=known)

    def __init__(self, study: Study, table: LabelSetTable, options: Options) -> None:
        self.images, self.description = table.label_set.images, table.description
        self._results = DetailRows.of_results(table.label_set)
        self._details = DetailRows.of_metadata(table.details)

    def compare(self, study: Study) -> Plan:
        plan = Plan()
        self._details.find(study)
        self._results.find(study, barred=self._details.withdrawn())  # the details may name a withdrawn patient
        plan.references = self._results.compare(study, plan.conflicts)
        if self._details.rows:
            plan.details = self._details.compare(study, plan.conflicts)
        plan.withdrawn = self.report()["withdrawn"]
        return plan

    def changes(self) -> object:
        return self._results.changes(), self._details.changes()

    def report(self) -> dict[str, Any]:
        return self._results.report()

    def steps(self, study: Study) -> Iterator[Step]:
        yield from self._results.steps()
        yield from self._details.steps()

    def store(self, study: Study, record: Import) -> None:
        audit(record.author, "reference.set", study.subject, rows=len(self.images), record=record.pk)
