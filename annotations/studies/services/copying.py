"""Start a new study from the design of another. No reading, decision or result is copied."""

import json
from collections.abc import Callable, Mapping

from django.db import transaction

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.database import insert_rows
from annotations.studies.erasure.pictures import lock_consent
from annotations.studies.models import (
    Case,
    ImageAlias,
    Member,
    Picture,
    PrivateFields,
    Reference,
    RegionDecision,
    Role,
    Round,
    Study,
    Timing,
)
from annotations.studies.models.cases import METADATA_FIELDS
from annotations.studies.rounds import rounds_of
from annotations.studies.selectors import HAS_A_ROLE
from annotations.studies.services import counts, members, studies
from annotations.studies.services.attaching import new_row
from annotations.studies.services.revisions import locked, raise_revision

KEPT_OF_A_CASE = (*METADATA_FIELDS, "picture_count", "set_name", "is_training", "excluded_reason")

# A higher app's rule for what goes with the images. It is given the copy, and each copied case's id by the original's.
image_rules: list[Callable[[Study, Mapping[int, int], User], None]] = []


def copy_study(
    *, study: Study, title: str, actor: User, slug: str = "", with_images: bool = False, with_team: bool = False
) -> Study:
    with transaction.atomic():
        lock_consent(shared=True)  # a withdrawal then finds either both studies or only the first
        with locked(study.pk) as source:
            settings = {name: getattr(source, name) for name in studies.SETTINGS if name not in ("title", "deadline")}
            copy = studies.create_study(slug=slug, title=title, protocol=source.protocol, actor=actor, **settings)
            for example in source.examples.order_by("pk"):
                copy.examples.create(question=example.question, file_id=example.file_id, caption=example.caption)
            _copy_rounds(source, copy)
            if with_images:
                _copy_images(source, copy, actor)
                # The copy shows them the references and names that the source hides from its raters.
                if source.unblinded_at is None and (own := source.members.filter(user=actor, is_rater=True).first()):
                    members.record_look(own)
            if with_team:
                _copy_team(source, copy, actor, with_images=with_images)
            raise_revision(copy)
            audit(actor, "study.copied", source.subject, to=copy.slug, images=with_images, team=with_team)
    return copy


def _copy_rounds(source: Study, copy: Study) -> None:
    """Up to the first that shows votes or a model, since those come from the source's own data."""
    for own in rounds_of(source):
        if own.advice or own.timing == Timing.IMPORTED:
            break
        design = ("name", "pictures", "fields", "timing", "washout_days", "counterbalanced")
        Round.objects.update_or_create(
            study=copy, number=own.number, defaults={name: getattr(own, name) for name in design}
        )
    copy.rounds_version = min(source.rounds_version, 1)
    copy.save(update_fields=["rounds_version"])


def _copy_images(source: Study, copy: Study, actor: User) -> None:
    """Those that have pictures. One that is held has none."""
    originals = Case.objects.filter(study=source, picture_count__gt=0)
    listed = originals.order_by("number").values("name", *KEPT_OF_A_CASE)
    if rows := [{**row, **new_row(copy, row["name"])} for row in listed]:
        insert_rows(Case, list(rows[0]), (list(row.values()) for row in rows), {"study": copy})
    copy.save(update_fields=["last_number"])
    by_name = dict(copy.images.values_list("name", "pk"))
    ids = {pk: by_name[name] for pk, name in originals.values_list("pk", "name")}
    placed = source.pictures.values_list("case", "file", "position", "kind")
    insert_rows(
        Picture, ("case_id", "file_id", "position", "kind"), ((ids[pk], *rest) for pk, *rest in placed), {"study": copy}
    )
    aliases = ImageAlias.objects.filter(image__in=originals).values_list("image", "name", "is_copy", "position")
    insert_rows(
        ImageAlias,
        ("image_id", "name", "is_copy", "position"),
        ((ids[pk], *rest) for pk, *rest in aliases),
        {"study": copy},
    )
    private = PrivateFields.objects.filter(image__in=originals).values_list("image", "values")
    PrivateFields.objects.bulk_create(
        (PrivateFields(image_id=ids[pk], values=own) for pk, own in private), batch_size=2000
    )
    known = Reference.objects.filter(image__in=originals, is_current=True).values_list("image", "answers")
    insert_rows(
        Reference, ("image_id", "answers"), ((ids[pk], json.dumps(own)) for pk, own in known), {"author": actor}
    )
    for model_region in RegionDecision.objects.filter(image__in=originals.filter(is_training=True), is_current=True):
        model_region.pk, model_region.image_id = None, ids[model_region.image_id]
        model_region.save()
    counts.count_images(copy)
    for rule in image_rules:
        rule(copy, ids, actor)


def _copy_team(source: Study, copy: Study, actor: User, *, with_images: bool) -> None:
    """Those who have a login and a role. A panel's sets mean nothing without the images."""
    panels = {
        each.pk: copy.panels.create(name=each.name, sets=each.sets) for each in source.panels.all() if with_images
    }
    copy.members.all().delete()
    team = list(source.members.filter(HAS_A_ROLE, user__is_active=True).order_by("pk"))
    for member in team:
        Member.objects.create(
            study=copy,
            **{
                name: getattr(member, name)
                for name in ("user_id", "name", "is_rater", "is_adjudicator", "years", "fields")
            },
            is_manager=member.is_manager or member.user_id == actor.pk,
            panel=panels.get(member.panel_id or 0),
            # With the same images, what they saw there is as true here.
            first_look_at=member.first_look_at if with_images else None,
        )
    if actor.pk not in (member.user_id for member in team):
        members.add_member(study=copy, user=actor, role=Role.MANAGER, actor=actor)
