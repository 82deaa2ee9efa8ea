"""The form in which a manager defines a protocol."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from concordance.errors import InputError
from concordance.protocol import MAX_QUESTIONS, Protocol, Question
from concordance.protocol.kinds import KINDS
from concordance.protocol.kinds.binary import Binary
from concordance.protocol.kinds.kind import Kind
from concordance.protocol.kinds.region import Region
from frontend.writes.seen import Facts, Seen

CRITERION = "criterion"  # offered as a kind, though it is a binary question that is part of the codeword
LOCATED = "located"  # and this a criterion of the kind that is drawn
OFFERED: dict[str, type[Kind]] = {CRITERION: Binary, LOCATED: Region, **KINDS}
TITLES = {
    CRITERION: _("Criterion: present or absent"),
    LOCATED: _("Criterion, drawn where present"),
    **{name: _(kind.title) for name, kind in KINDS.items()},
}
SETTINGS = {setting.name: setting for kind in KINDS.values() for setting in kind.settings}


class KindSelect(forms.Select):
    """Each option names the fields that it uses, so that the page shows only those."""

    def create_option(self, name: str, value: Any, *args: Any, **options: Any) -> dict[str, Any]:
        option, kind = super().create_option(name, value, *args, **options), OFFERED[value]
        levels = ["levels"] if kind.fixed_levels is None else []
        option["attrs"]["data-uses"] = " ".join([*levels, *(setting.name for setting in kind.settings)])
        return option


class QuestionForm(forms.Form):
    label = forms.CharField(label=_("Name"), max_length=200)
    key = forms.CharField(label=_("Column in tables"), max_length=255)
    kind = forms.ChoiceField(label=_("Kind"), choices=list(TITLES.items()), initial=CRITERION, widget=KindSelect)
    definition = forms.CharField(label=_("Short definition, shown to raters"), max_length=1000, required=False)
    levels = forms.CharField(
        label=_("Answers, one per line (a scale: lowest first)"), required=False, widget=forms.Textarea({"rows": 3})
    )
    is_diagnosis = forms.BooleanField(label=_("This is the diagnosis"), required=False)
    optional = forms.BooleanField(label=_("May be left unanswered"), required=False)
    was = forms.CharField(required=False, widget=forms.HiddenInput)  # its key when the page was opened

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name, setting in SETTINGS.items():
            self.fields[name] = forms.CharField(label=_(setting.label), max_length=200, required=False)

    def setting_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in SETTINGS]

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        kind = OFFERED[data["kind"]]
        levels = kind.fixed_levels
        if levels is None:
            levels = tuple(line.strip() for line in data["levels"].splitlines() if line.strip())
            if len(levels) < 2:
                raise forms.ValidationError({"levels": _("Give at least two answers, one per line.")})
        try:
            data["question"] = Question(
                key=data["key"],
                kind=kind.name,
                levels=levels,
                settings={setting.name: data[setting.name] for setting in kind.settings},
                criterion=data["kind"] in (CRITERION, LOCATED) and not data["is_diagnosis"],
                label=data["label"],
                definition=data["definition"],
                required=not data["optional"],
            )
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


QuestionFormSet = forms.formset_factory(
    QuestionForm,
    extra=0,
    can_delete=True,
    can_order=True,
    max_num=MAX_QUESTIONS,
    validate_max=True,
    absolute_max=2 * MAX_QUESTIONS,
)


def _kind(question: Question) -> str:
    if question.criterion:
        return LOCATED if question.answers.are_drawn else CRITERION
    return question.kind


def _listed_levels(question: Question) -> tuple[str, ...]:
    return question.levels if question.answers.fixed_levels is None else ()


def _row(question: Question, *, is_diagnosis: bool, was: str) -> dict[str, Any]:
    return {
        **question.to_dict(),
        "was": was,
        "label": question.title,
        "kind": _kind(question),
        "levels": "\n".join(_listed_levels(question)),
        "is_diagnosis": is_diagnosis,
        "optional": not question.required,
    }


def _stored_rows(protocol: Protocol) -> list[dict[str, Any]]:
    return [_row(q, is_diagnosis=q.key == protocol.diagnosis, was=q.key) for q in protocol.questions]


def _formset(data: QueryDict | None, rows: list[dict[str, Any]]) -> Any:
    formset = QuestionFormSet(data, initial=rows)
    formset.ordering_widget = forms.HiddenInput
    return formset


def question_forms(data: QueryDict | None, protocol: Protocol) -> Any:
    return _formset(data, _stored_rows(protocol))


def merged_forms(formset: Any, seen: Seen, now: Protocol) -> Any:
    """After a colleague's save: what this author edited as they typed it, and the rest as it now is."""
    stored = {row["key"]: row for row in _stored_rows(now)}
    rows = []
    for typed in _rows(formset):
        if not seen.included(_identity(typed["question"], typed["is_diagnosis"])):
            rows.append(_row(typed["question"], is_diagnosis=typed["is_diagnosis"], was=typed["was"]))
        elif typed["was"] in stored:
            rows.append(stored[typed["was"]])
    known = [form["was"].value() for form in formset.initial_forms]
    for place, key in enumerate(stored):
        if key not in known:
            rows.insert(place, stored[key])
    kept = [typed["was"] for typed in _rows(formset) if typed["was"]]
    if kept == [key for key in known if key in kept]:  # this author moved nothing
        rows.sort(key=lambda row: now.index(row["was"]) if row["was"] in stored else len(stored))
    return _formset(None, rows)


def _identity(question: Question, is_diagnosis: bool) -> str:
    return f"{replace(question, label=question.title).to_dict()} {is_diagnosis}"


def _rows(formset: Any) -> list[dict[str, Any]]:
    return [form.cleaned_data for form in formset.ordered_forms if "question" in form.cleaned_data]


def new_keys(formset: Any) -> dict[str, str]:
    """By the key that each question had."""
    return {row["was"]: row["key"] for row in _rows(formset) if row["was"]}


def protocol_facts(protocol: Protocol) -> Facts:
    facts = {f"order {protocol.keys}": _("The questions are now: %s.") % ", ".join(q.title for q in protocol.questions)}
    for question in protocol.questions:
        is_diagnosis = question.key == protocol.diagnosis
        parts = [
            _("column %s") % question.key,
            TITLES[_kind(question)].lower(),
            ", ".join(_listed_levels(question)),
            *(f"{_(SETTINGS[name].label).lower()} {value}" for name, value in question.settings.items()),
            question.definition and f"“{question.definition}”",
            _("the diagnosis") if is_diagnosis else "",
            "" if question.required else _("may be left unanswered"),
        ]
        words = {"name": question.title, "parts": "; ".join(str(part) for part in parts if part)}
        facts[_identity(question, is_diagnosis)] = _("“%(name)s” is now: %(parts)s.") % words
    return facts


def protocol_from(formset: Any, name: str) -> Protocol:
    """A row that was added and left empty is passed over."""
    rows = _rows(formset)
    diagnoses = [row["key"] for row in rows if row["is_diagnosis"]]
    if len(diagnoses) > 1:
        raise InputError(_("Only one question can be the diagnosis, but %s are marked.") % ", ".join(diagnoses))
    return Protocol(tuple(row["question"] for row in rows), name=name, diagnosis=next(iter(diagnoses), None))
