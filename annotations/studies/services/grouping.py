"""Make one case of several pictures of a lesion, or take one apart again. Only before anyone has read them."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Conflict
from annotations.studies import fields
from annotations.studies.erasure.names import withdrawn_names
from annotations.studies.erasure.registry import discard_summaries
from annotations.studies.imports.purposes import purposes
from annotations.studies.models import Advice, Assignment, Case, ImageAlias, PictureKind, Stage, Study
from annotations.studies.models.cases import MAX_NAME_LENGTH
from annotations.studies.removal import removing
from annotations.studies.services import counts, details, pending_details, pictures, rounds
from annotations.studies.services.attaching import new_row
from annotations.studies.services.revisions import changing
from concordance.errors import InputError
from concordance.pictures.case_names import Named, NamePattern, kind_named
from concordance.tables import image_key, natural_key

MOST_PICTURES = 12  # of one case
MOST_AT_ONCE = 2000  # cases, since raters wait meanwhile


@dataclass(frozen=True)
class Rule:
    """Either a `field` that a case's pictures share, perhaps with a `kind_field`, or a `pattern` of their names."""

    field: str = ""
    kind_field: str = ""
    pattern: str = ""
    even_if_reserved: bool = False


@dataclass(frozen=True)
class Piece:
    """One picture, with the name that it came under."""

    file_id: int
    kind: str
    name: str

    @property
    def kind_label(self) -> str:
        return str(PictureKind(self.kind).label)


@dataclass(frozen=True)
class Group:
    """The first of the `cases` stays, as `name`. If there is a `problem`, all stay as they are."""

    name: str
    cases: list[Case]
    pieces: list[Piece]
    problem: str = ""


@dataclass(frozen=True)
class Grouping:
    ready: list[Group] = field(default_factory=list)
    refused: list[Group] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    left_for_later: int = 0

    @property
    def digest(self) -> str:
        """For a confirmation to send back."""
        return hashlib.sha256(ascii([(group.name, group.pieces) for group in self.ready]).encode()).hexdigest()


def plan_grouping(study: Study, rule: Rule) -> Grouping:
    """Changes nothing."""
    cases = list(study.images.all().present().filter(hold=None).order_by("number").prefetch_related("pictures"))
    aliases = list(ImageAlias.objects.filter(study=study))
    old_names = {(alias.image_id, alias.position): alias.name for alias in aliases if alias.position is not None}
    was_grouped = {image_id for image_id, _position in old_names}
    loose = [case for case in cases if case.picture_count == 1 and case.pk not in was_grouped]
    named = _read_names(study, rule, loose)
    by_name, members = {case.name: case for case in cases}, defaultdict(list)
    for case in loose:
        if case.pk in named:
            members[named[case.pk].case].append(case)
    in_use, owners = _in_use(study, rule.even_if_reserved), {alias.name: alias.image_id for alias in aliases}
    barred, groups = withdrawn_names(study, members), []
    for name, own in members.items():
        namesake = by_name.get(name)
        if namesake and (namesake in own or namesake.pk not in named):
            own = [namesake, *(case for case in own if case != namesake)]
        is_taken = (
            (namesake and namesake not in own)
            or name in barred
            or owners.get(name, own[0].pk) not in (c.pk for c in own)
        )
        group = _group(name, own, named, old_names, in_use)
        if is_taken or len(name) > MAX_NAME_LENGTH:
            group = Group(name, own, group.pieces, _("That name is another image's, or too long."))
        if len(own) > 1 or own[0].name != name:
            groups.append(group)
    groups = _with_contradictions(study, groups)
    ready = [group for group in groups if not group.problem]
    unmatched = [case.name for case in loose if case.pk not in named and case.name not in members]
    return Grouping(
        ready[:MOST_AT_ONCE], [g for g in groups if g.problem], unmatched, max(len(ready) - MOST_AT_ONCE, 0)
    )


def _read_names(study: Study, rule: Rule, cases: Sequence[Case]) -> dict[int, Named]:
    if bool(rule.field) == bool(rule.pattern):
        raise InputError(_("Group either by a field or by a pattern of names."))
    if rule.pattern:
        pattern = NamePattern(rule.pattern)
        found = {case.pk: pattern.read(case.name) for case in cases}
        return {pk: named for pk, named in found.items() if named and named.case}
    values, kinds = (fields.case_values(study, name) if name else {} for name in (rule.field, rule.kind_field))
    return {case.pk: Named(image_key(values[case.pk]), kinds.get(case.pk, "")) for case in cases if case.pk in values}


def _in_use(study: Study, even_if_reserved: bool, among: Collection[int] | None = None) -> dict[int, str]:
    """Why a case's pictures must stay as they are, by its id."""
    cases = study.images.filter(picture_count__gt=0, **({} if among is None else {"pk__in": among}))
    found = removing.obstacles(study, list(cases.values_list("pk", flat=True)))
    predicted = (pk for purpose in purposes.values() for pk in purpose.images_in_use(study, None))
    advised = Advice.objects.filter(image__in=cases).values_list("image", flat=True)
    found |= dict.fromkeys(
        [*predicted, *advised], _("It has a model's predictions. Remove those, and upload them afterwards.")
    )
    given = Assignment.objects.filter(image__in=cases).values_list("image", flat=True)
    if not even_if_reserved:
        found |= dict.fromkeys(
            given.exclude(stage=Stage.DONE), _("A rater has it open, and their reading may be on its way.")
        )
    return found | dict.fromkeys(given.filter(stage=Stage.DONE), _("It has been read."))


def _group(
    name: str,
    cases: list[Case],
    named: Mapping[int, Named],
    old_names: Mapping[tuple[int, int], str],
    in_use: Mapping[int, str],
) -> Group:
    pieces, problems = (
        [],
        [f"{case.name}: {in_use[case.pk]}" for case in cases if case.pk in in_use and case.has_picture],
    )
    for case in cases:
        said = named[case.pk].kind if case.pk in named else ""
        if said and not kind_named(said):
            problems.append(_("“%s” is not known as dermoscopic, close-up or overview.") % said)
        for picture in case.pictures.all():
            own_name = old_names.get((case.pk, picture.position), case.name)
            pieces.append(Piece(picture.file_id, kind_named(said) or picture.kind, own_name))
    if len(pieces) > MOST_PICTURES:
        problems.append(_("A case has at most %d pictures.") % MOST_PICTURES)
    if len({(case.is_training, bool(case.excluded_reason)) for case in cases}) > 1:
        problems.append(_("Only some of them are for training, or excluded."))
    if not cases[0].has_picture and cases[0].drawings.exists():
        problems.append(_("Marks were imported for it, and may be of any of these pictures."))
    pieces.sort(key=lambda piece: (PictureKind.values.index(piece.kind), natural_key(piece.name)))
    return Group(name, cases, pieces, next(iter(problems), ""))


def _known(study: Study, groups: Sequence[Group], kind: details.Kind) -> dict[str, details.Place]:
    return {
        place.name: place for place in details.places(study, kind, (c.name for group in groups for c in group.cases))
    }


def _values_by_key(group: Group, known: Mapping[str, details.Place]) -> dict[str, list[Any]]:
    found: dict[str, dict[Any, None]] = defaultdict(dict)
    for case in group.cases:
        for key, value in known[case.name].values.items():
            found[key][value] = None
    return {key: list(values) for key, values in found.items()}


def _with_contradictions(study: Study, groups: list[Group]) -> list[Group]:
    """Private fields may well differ from picture to picture. The patient, the lesion and the biopsy may not."""
    for kind in details.KINDS:
        known = _known(study, groups, kind)
        for place, group in enumerate(groups):
            by_key = _values_by_key(group, known).items()
            differing = [key for key, values in by_key if len(values) > 1 and not key.startswith(details.PRIVATE)]
            if differing and not group.problem:
                groups[place] = Group(
                    group.name, group.cases, group.pieces, _("They differ in: %s.") % ", ".join(differing)
                )
    return groups


def group_cases(*, study: Study, rule: Rule, actor: User | None) -> Grouping:
    with changing(study, actor, "images.grouped") as fresh:
        grouping = plan_grouping(fresh, rule)
        join(fresh, grouping.ready)
    return grouping


def join(study: Study, groups: Sequence[Group]) -> None:
    """Call under the study's lock, and raise its revision."""
    for kind in details.KINDS:
        known = _known(study, groups, kind)
        rows = {
            group.cases[0].name: {
                key: " / ".join(values) if len(values) > 1 else values[0]
                for key, values in _values_by_key(group, known).items()
            }
            for group in groups
        }
        details.store(study, kind, [known[name] for name in rows], rows, None)
    for group in groups:
        kept, ids = group.cases[0], [case.pk for case in group.cases]
        Assignment.objects.filter(image__in=ids).exclude(stage=Stage.DONE).delete()
        pictures.arrange(kept, [(piece.file_id, piece.kind) for piece in group.pieces])
        ImageAlias.objects.filter(image__in=ids).update(image=kept, position=None)
    removing.remove_images(study, [case.pk for group in groups for case in group.cases[1:]])
    for group in groups:
        _rename(group)
    pending_details.apply_pending(study, [group.name for group in groups])
    _recount(study)


def _rename(group: Group) -> None:
    """Tables can go on calling it by the name of any of its pictures."""
    kept = group.cases[0]
    Case.objects.filter(pk=kept.pk).update(name=group.name)
    ImageAlias.objects.filter(study=kept.study_id, name=group.name).delete()
    for position, piece in enumerate(group.pieces):
        if piece.name != group.name:
            own = {"image": kept, "is_copy": False, "position": position}
            ImageAlias.objects.update_or_create(study_id=kept.study_id, name=piece.name, defaults=own)


def _recount(study: Study) -> None:
    rounds.note_change(study)  # an open reading room then lays itself out for several pictures
    counts.count_images(study)
    counts.count_readings(study)
    counts.count_places(Case.objects.filter(study=study, taken__gt=0))
    discard_summaries(study)


def why_case_stays_whole(case: Case) -> str | None:
    return _in_use(case.study, False, [case.pk]).get(case.pk)


def split_case(*, image: Case, actor: User | None) -> None:
    """Each picture becomes a case again, under its own name and with the case's details and reference."""
    with changing(image.study, actor, "image.split", number=image.number) as study:
        case = study.images.filter(pk=image.pk, picture_count__gt=1).first()
        if case is None:
            raise Conflict(_("This case no longer has several pictures."))
        if reason := why_case_stays_whole(case):
            raise Conflict(reason)
        placed, positioned = list(case.pictures.all()), case.aliases.exclude(position=None)
        names = dict(positioned.values_list("position", "name"))
        known = {kind: details.places(study, kind, [case.name])[0].values for kind in details.KINDS}
        positioned.delete()
        # One picture at most had the case's own name.
        own_names = [names.get(picture.position, case.name) for picture in placed]
        if len(set(own_names)) < len(placed):
            raise Conflict(_("Its pictures have no names of their own to go back to."))
        Case.objects.filter(pk=case.pk).update(name=own_names[0])
        state = {name: getattr(case, name) for name in ("is_training", "excluded_reason", "set_name")}
        for picture, name in zip(placed[1:], own_names[1:], strict=True):
            pictures.arrange(
                Case.objects.create(study=study, **state, **new_row(study, name)), [(picture.file_id, picture.kind)]
            )
        pictures.arrange(case, [(placed[0].file_id, placed[0].kind)])
        study.save(update_fields=["last_number"])
        for kind, values in known.items():
            details.store(study, kind, details.places(study, kind, own_names), dict.fromkeys(own_names, values), actor)
        _recount(study)


def set_kinds(*, image: Case, kinds: Sequence[str], actor: User | None) -> None:
    """Of its pictures, in order. They decide what a round shows, so they stay once a rater has read it here."""
    with changing(image.study, actor, "image.kinds", number=image.number, kinds=list(kinds)):
        placed = list(image.pictures.all())
        if len(kinds) != len(placed) or not set(kinds) <= set(PictureKind.values):
            raise Conflict(_("This case's pictures have changed. Look at it again."))
        if image.assignments.filter(readings__imported=False).exists():
            raise Conflict(_("This case has been read, so the kinds of its pictures cannot change."))
        pictures.arrange(image, [(picture.file_id, kind) for picture, kind in zip(placed, kinds, strict=True)])
