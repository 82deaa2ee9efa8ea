"""Admins edit the list. What has been signed or recorded keeps the name, code and class that it had."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.database import take_lock
from annotations.diagnoses import selectors
from annotations.diagnoses.models import CLASS_LABELS, Entry
from annotations.diagnoses.selectors import Listed
from annotations.errors import Conflict
from concordance.coding import mentioned_in, standard_code
from concordance.errors import InputError
from concordance.vocabulary import MAX_LETTERS, DiagnosisClass, Vocabulary, shipped_vocabulary, using, words_of

LIST_LOCK = 21
MAX_ENTRIES = 1000
MAX_SYNONYMS = 50
ALWAYS_URGENT = ("melanoma", "scc")


@contextmanager
def locked_list() -> Iterator[None]:
    with transaction.atomic():
        take_lock(LIST_LOCK, 0)
        yield


def add_diagnosis(*, actor: User, name: str, **fields: Any) -> Listed:
    require_admin(actor)
    with locked_list():
        known = selectors.site_vocabulary().diagnoses
        if len(known) >= MAX_ENTRIES:
            raise InputError(_("The list holds at most %d diagnoses.") % MAX_ENTRIES)
        # A shipped key has no hyphen, so no later release can bring the same one.
        stem = f"own-{slugify(name)[:50]}".rstrip("-")
        key = next(key for key in (f"{stem}-{n}" if n > 1 else stem for n in count(1)) if key not in known)
        return _store(actor, key, name=name, **fields)


def change_diagnosis(*, actor: User, key: str, **changes: Any) -> Listed:
    require_admin(actor)
    with locked_list():
        now = asdict(selectors.listed_as(key))
        if now.pop("shipped") and changes.get("within", now["within"]) != now["within"]:
            raise InputError(_("What a shipped diagnosis is a kind of cannot be changed."))
        return _store(actor, **(now | changes))


def require_admin(actor: User) -> None:
    if not actor.is_admin:
        raise PermissionDenied(_("Only an admin can change the list of diagnoses."))


def _store(
    actor: User,
    key: str,
    *,
    name: str,
    code: str,
    diagnosis_class: str,
    synonyms: Sequence[str] = (),
    urgent: bool = False,
    within: str = "",
    retired: bool = False,
) -> Listed:
    entry = Entry.objects.filter(key=key).first() or Entry(key=key)
    entry.name, *entry.synonyms = _names(name, synonyms)
    entry.code, entry.diagnosis_class = standard_code(code), diagnosis_class
    entry.urgent, entry.within, entry.retired = urgent, within, retired
    if not entry.code:
        raise InputError(_("“%s” is not an ICD-10 code, such as L82.1.") % code[:20])
    if diagnosis_class not in CLASS_LABELS:
        raise InputError(_("The class is one of: %s.") % ", ".join(CLASS_LABELS))
    known = selectors.site_vocabulary()
    _require_own_names(entry, known)
    if key not in shipped_vocabulary().diagnoses:
        _relate(entry, known)
    family = known.widest(known.diagnoses[entry.within]).key if entry.within else key
    if family in ALWAYS_URGENT and not (urgent and diagnosis_class == DiagnosisClass.MALIGNANT):
        raise InputError(_("Melanoma and squamous cell carcinoma, of any kind, are always malignant and urgent."))
    shipped = shipped_vocabulary().diagnoses.get(family)
    if shipped and shipped.diagnosis_class == DiagnosisClass.MALIGNANT != diagnosis_class:
        raise InputError(_("%s is a cancer, so its class stays malignant.") % shipped.name)
    if urgent and diagnosis_class not in (DiagnosisClass.MALIGNANT, DiagnosisClass.UNCERTAIN):
        raise InputError(
            _("Only a malignant or uncertain diagnosis can be urgent: it says that a cancer is suspected.")
        )
    entry.save()
    audit(actor, "diagnosis.saved", "clinic", key=key, code=entry.code, diagnosis_class=diagnosis_class, urgent=urgent)
    return selectors.listed_as(key)


def _names(name: str, synonyms: Sequence[str]) -> list[str]:
    """The name first."""
    names = list(dict.fromkeys(" ".join(text.split()) for text in (name, *filter(str.strip, synonyms))))
    if len(names) > MAX_SYNONYMS + 1:
        raise InputError(_("A diagnosis has at most %d synonyms.") % MAX_SYNONYMS)
    for text in names:
        if not words_of(text) or len(text) > MAX_LETTERS:
            raise InputError(_("A name or synonym needs a word, and has at most %d characters.") % MAX_LETTERS)
    return names


def _require_own_names(entry: Entry, known: Vocabulary) -> None:
    for text in (entry.name, *entry.synonyms):
        for name, other in known.names:
            if name == words_of(text) and other.key != entry.key:
                raise Conflict(_("“%(name)s” already means %(other)s.") % {"name": text, "other": other.name})
        term = known.read_term(text)
        if term and term.diagnosis.key != entry.key and entry.key in shipped_vocabulary().diagnoses:
            raise Conflict(_("“%(name)s” already means %(other)s.") % {"name": text, "other": term.diagnosis.name})
        if Vocabulary([selectors.as_diagnosis(entry)]).read_term(text) is None or ";" in text:
            raise InputError(_("“%s” has a sign that a name cannot have. Use words, commas and brackets.") % text)


def _relate(entry: Entry, known: Vocabulary) -> None:
    """Without this, adding "Superficial BCC" would make tables read it as "not BCC"."""
    inner = known.extent(entry.key) if entry.key in known.diagnoses else frozenset([entry.key])
    if entry.within and (entry.within not in known.diagnoses or entry.within in inner):
        raise InputError(_("It can be a kind only of another diagnosis in the list, which is not a kind of it."))
    others = Vocabulary(each for each in known.diagnoses.values() if each.key not in inner)
    names = (entry.name, *entry.synonyms)
    if not entry.within:
        entry.within = next((term.diagnosis.key for term in map(others.read_term, names) if term), "")
    with using(others):
        mentioned = {each.key for text in names for each in mentioned_in(text)}
    entry.borders = sorted(mentioned - {entry.within})
