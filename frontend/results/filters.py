"""The gallery's query string as a `Selection`, and a `Selection` in words."""

from dataclasses import fields, replace

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from annotations.consensus.selection import Selection
from annotations.consensus.sources import FINAL
from concordance.errors import InputError
from concordance.protocol import MAX_CRITERIA, Protocol
from concordance.report.names import source_name, status_names


def _field(default: object) -> forms.Field:
    if default is None:
        return forms.IntegerField(required=False, min_value=0, max_value=MAX_CRITERIA)
    return forms.BooleanField(required=False) if default is False else forms.CharField(required=False, max_length=1000)


def read_selection(query: QueryDict) -> Selection:
    form = forms.Form(query)
    form.fields = {field.name: _field(field.default) for field in fields(Selection)}
    if not form.is_valid():
        raise InputError(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return Selection(**form.cleaned_data)


def shows() -> list[tuple[str, str]]:
    return [
        ("", _("All images")),
        ("disagreement", _("Raters disagree")),
        ("tie", _("Tied")),
        ("split", _("Split vote")),
        ("overruled", _("Consensus against the majority")),
        ("adjudicated", _("Adjudicated")),
        ("unread", _("Unanswered")),
    ]


def is_simple(selection: Selection) -> bool:
    """Whether the gallery's own form can say it."""
    return replace(selection, question="", answer="", name="") in [Selection(show=show) for show, _label in shows()]


def answer_choices(protocol: Protocol) -> dict[str, list[tuple[str, str]]]:
    return {q.key: [(level, q.answers.word_for(level)) for level in q.levels] for q in protocol.questions}


def conditions(protocol: Protocol, selection: Selection) -> list[str]:
    s = selection
    question = protocol.question(s.question) if s.question else None
    a, b = source_name(s.a or FINAL), source_name(s.b)

    def named(level: str) -> str:
        return question.answers.word_for(level) if question else level

    said = [question.title] if question else []
    if s.b:
        both = _("%(a)s and %(b)s both answered") if question else _("%(a)s and %(b)s have complete codewords")
        both += " " + _("(ties included)") if s.with_ties else ""
        said.append(both % {"a": a, "b": b})
    elif s.show in status_names():
        said.append(f"{a}: {status_names(question.answers.merged_by if question else '')[s.show].lower()}")
    elif s.a and not s.answer and s.show != "declined":
        said.append(_("%s answered") % a)
    said += [f"{who}: {named(level)}" for who, level in ((a, s.answer), (b, s.b_answer)) if level]
    others = ((a, s.not_answer), (b, s.b_not_answer))
    said += [_("%(who)s: not “%(answer)s”") % {"who": who, "answer": named(level)} for who, level in others if level]
    if s.least is not None or s.most is not None:
        least, most = s.least or 0, len(protocol.criteria) if s.most is None else s.most
        said.append(_("Criteria that differ: %s") % (least if least == most else f"{least}–{most}"))
    words = {
        "read": pgettext("image", "Read"),
        "answered": _("A rater answered"),
        "shared": _("Two or more raters answered"),
        "disagreement": _("Raters disagree"),
        "agree": _("They agree"),
        "differ": _("They differ"),
        "declined": _("%s could not assess") % a,
    }
    optional = [
        words.get(s.show),
        s.given and _("A rater said “%s”") % named(s.given),
        s.without and _("Leaving out %s") % s.without,
        s.compared and _("Among the images that everyone reads"),
        s.name and _("Name holds “%s”") % s.name,
    ]
    return said + [text for text in optional if isinstance(text, str) and text]
