"""The form in which a manager defines a protocol."""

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
from concordance.protocol.placing import placing_json
from concordance.protocol.question import SEVERAL_KIND
from concordance.protocol.remarks import TEXT_KIND, Confidence
from concordance.tables.questions import parts_named
from concordance.text import folded, listed
from frontend.writes.seen import Facts, Seen

CRITERION = "criterion"  # offered as a kind, though it is a binary question that is part of the codeword
LOCATED = "located"  # and this a criterion of the kind that is drawn
OFFERED: dict[str, type[Kind]] = {CRITERION: Binary, LOCATED: Region, **KINDS}
TITLES = {
    CRITERION: _("Criterion: present or absent"),
    LOCATED: _("Criterion, drawn where present"),
    **{name: _(kind.title) for name, kind in KINDS.items()},
    SEVERAL_KIND: _("Any of several answers"),
    TEXT_KIND: _("Free text"),
}
SETTINGS = {setting.name: setting for kind in KINDS.values() for setting in kind.settings}


Entry = dict[str, Any]  # a question as `Protocol.from_dict` takes it


def _fields_used_by(offered: str) -> list[str]:
    if offered not in OFFERED:
        return ["levels"] if offered == SEVERAL_KIND else []
    kind = OFFERED[offered]
    return (
        ["levels"] * (kind.fixed_levels is None)
        + ["confidence"] * kind.are_categories
        + [each.name for each in kind.settings]
    )


class KindSelect(forms.Select):
    """Each option names the fields that it uses, so that the page shows only those."""

    def create_option(self, name: str, value: Any, *args: Any, **options: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **options)
        option["attrs"]["data-uses"] = " ".join(_fields_used_by(value))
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
    group = forms.CharField(label=_("Under the heading"), max_length=200, required=False)
    only_if = forms.CharField(
        label=_("Ask only if this earlier question"),
        max_length=255,
        required=False,
        widget=forms.TextInput({"placeholder": _("Its name")}),
    )
    only_if_answers = forms.CharField(
        label=_("has one of these answers"),
        required=False,
        widget=forms.Textarea({"rows": 1, "placeholder": _("One per line, such as yes")}),
    )
    confidence = forms.BooleanField(label=_("Also ask how sure the rater is, which gives ROC curves"), required=False)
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
        used = _fields_used_by(data["kind"])
        if "levels" in used and len(_lines(data["levels"])) < 2:
            raise forms.ValidationError({"levels": _("Give at least two answers, one per line.")})
        if bool(data["only_if"]) != bool(data["only_if_answers"]):
            raise forms.ValidationError({"only_if": _("A condition needs both a question and its answers.")})
        if data["is_diagnosis"] and data["kind"] not in OFFERED:
            raise forms.ValidationError({"is_diagnosis": _("The diagnosis must be a choice of one answer.")})
        entry = {name: data[name] for name in ("key", "label", "definition", "group", *used)}
        entry |= {
            "kind": OFFERED[data["kind"]].name if data["kind"] in OFFERED else data["kind"],
            "required": not data["optional"],
        }
        entry["criterion"] = data["kind"] in (CRITERION, LOCATED) and not data["is_diagnosis"]
        entry["levels"] = _lines(data["levels"]) if "levels" in used else []
        if data["only_if"]:
            entry["only_if"] = {"question": data["only_if"], "answers": _lines(data["only_if_answers"])}
        try:
            data["entry"] = (
                _entries(Protocol.from_dict({"questions": [entry]}))[0] if data["kind"] != TEXT_KIND else entry
            )
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


QuestionFormSet = forms.formset_factory(
    QuestionForm,
    extra=0,
    can_delete=True,
    can_order=True,
    max_num=MAX_QUESTIONS,
    validate_max=True,
    absolute_max=2 * MAX_QUESTIONS,
)


def _entries(protocol: Protocol) -> list[Entry]:
    """One for each row of the form, so the parts of a question that takes several answers make one."""
    entries = []
    for each in protocol.asked:
        if isinstance(each, Question) and each.part_of:
            parts = protocol.parts[each.part_of.key]
            if each is parts[0]:
                own = {
                    "kind": SEVERAL_KIND,
                    "levels": [part.label or part.key for part in parts],
                    "required": each.required,
                }
                entries.append({**vars(each.part_of), **own, **placing_json(each.group, each.only_if)})
        elif not isinstance(each, Confidence):
            entries.append(each.to_dict())
    return entries


def _row(entry: Entry, *, is_diagnosis: bool, was: str) -> dict[str, Any]:
    kind, condition = entry["kind"], entry.get("only_if", {})
    if entry.get("criterion"):
        kind = LOCATED if KINDS[kind].are_drawn else CRITERION
    return {
        **{name: entry.get(name, "") for name in ("key", "definition", "group", *SETTINGS)},
        "was": was,
        "label": entry["label"] or entry["key"],
        "kind": kind,
        "levels": "\n".join(entry["levels"] if "levels" in _fields_used_by(kind) else ()),
        "is_diagnosis": is_diagnosis,
        "optional": not entry["required"],
        "confidence": bool(entry.get("confidence")),
        "only_if": condition.get("question", ""),
        "only_if_answers": "\n".join(condition.get("answers", ())),
    }


def _stored_rows(protocol: Protocol) -> list[dict[str, Any]]:
    return [
        _row(entry, is_diagnosis=entry["key"] == protocol.diagnosis, was=entry["key"]) for entry in _entries(protocol)
    ]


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
        row = _row(typed["entry"], is_diagnosis=typed["is_diagnosis"], was=typed["was"])
        if not seen.included(_identity(row)):
            rows.append(row)
        elif typed["was"] in stored:
            rows.append(stored[typed["was"]])
    known = [form["was"].value() for form in formset.initial_forms]
    for place, key in enumerate(stored):
        if key not in known:
            rows.insert(place, stored[key])
    kept = [typed["was"] for typed in _rows(formset) if typed["was"]]
    if kept == [key for key in known if key in kept]:  # this author moved nothing
        rows.sort(key=lambda row: list(stored).index(row["was"]) if row["was"] in stored else len(stored))
    return _formset(None, rows)


def _identity(row: dict[str, Any]) -> str:
    return str({**row, "was": ""})


def _rows(formset: Any) -> list[dict[str, Any]]:
    return [form.cleaned_data for form in formset.ordered_forms if "entry" in form.cleaned_data]


def new_keys(formset: Any) -> dict[str, str]:
    """By the key that each question had."""
    return {row["was"]: row["key"] for row in _rows(formset) if row["was"] and row["kind"] in OFFERED}


def protocol_facts(protocol: Protocol) -> Facts:
    rows = _stored_rows(protocol)
    facts = {
        f"order {[row['key'] for row in rows]}": _("The questions are now: %s.")
        % ", ".join(row["label"] for row in rows)
    }
    for row in rows:
        parts = [
            _("column %s") % row["key"],
            TITLES[row["kind"]].lower(),
            ", ".join(_lines(row["levels"])),
            *(f"{_(setting.label).lower()} {row[name]}" for name, setting in SETTINGS.items() if row[name] != ""),
            row["definition"] and f"“{row['definition']}”",
            _("the diagnosis") if row["is_diagnosis"] else "",
            _("may be left unanswered") if row["optional"] else "",
            row["group"] and _("under “%s”") % row["group"],
            row["only_if"]
            and _("asked only after %s") % f"{row['only_if']}: {', '.join(_lines(row['only_if_answers']))}",
            _("with confidence") if row["confidence"] else "",
        ]
        words = {"name": row["label"], "parts": "; ".join(str(part) for part in parts if part)}
        facts[_identity(row)] = _("“%(name)s” is now: %(parts)s.") % words
    return facts


def protocol_from(formset: Any, name: str) -> Protocol:
    """A row that was added and left empty is passed over."""
    rows = _rows(formset)
    diagnoses = [row["key"] for row in rows if row["is_diagnosis"]]
    if len(diagnoses) > 1:
        raise InputError(_("Only one question can be the diagnosis, but %s are marked.") % ", ".join(diagnoses))
    about = {"name": name, "diagnosis": next(iter(diagnoses), None)}
    as_typed = Protocol.from_dict({**about, "questions": [row["entry"] for row in rows]})
    entries = [_with_exact_condition(row["entry"], as_typed, new_keys(formset)) for row in rows]
    return Protocol.from_dict({**about, "questions": entries})


def _with_exact_condition(entry: Entry, protocol: Protocol, renamed: dict[str, str]) -> Entry:
    """A question may be typed by its name or its old key, and an answer in any of its spellings."""
    if "only_if" not in entry:
        return entry
    typed = entry["only_if"]["question"]
    if parts := parts_named(protocol, renamed.get(typed, typed)):
        ticked = [part for part in parts if [folded(part.label)] == list(map(folded, entry["only_if"]["answers"]))]
        if not ticked:
            words = {"name": entry["label"], "other": typed, "answers": listed(part.label for part in parts)}
            raise InputError(_("%(name)s can depend on just one answer to “%(other)s”: %(answers)s.") % words)
        return {**entry, "only_if": {"question": ticked[0].key, "answers": ["1"]}}
    named = (
        each
        for each in protocol.categorical
        if folded(renamed.get(typed, typed)) in map(folded, (each.key, each.title, each.written_title))
    )
    if (parent := next(named, None)) is None:
        raise InputError(
            _("%(name)s depends on “%(other)s”, but no question of that name has a choice of answers.")
            % {"name": entry["label"], "other": typed}
        )
    answers = [parent.answers.text(parent.answers.parse_decision(answer)) for answer in entry["only_if"]["answers"]]
    return {**entry, "only_if": {"question": parent.key, "answers": answers}}
