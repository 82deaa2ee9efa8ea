"""Who is in a study, and in which roles."""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from itertools import count
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit, check_years, digest
from annotations.errors import Conflict
from annotations.studies.models import Case, Invitation, Member, Role, Study
from annotations.studies.selectors import open_invitations
from annotations.studies.services import assignments, counts
from annotations.studies.services.revisions import changing, locked
from concordance.errors import InputError

INVITATION_DAYS = 14
MOST_FIELDS, LONGEST_FIELD = 20, 60
AUDIT_LOOKS_EVERY = timedelta(minutes=30)


def add_member(*, study: Study, user: User, role: str, actor: User | None, years: int | None = None) -> Member:
    """Adds the role to any that they have. They take over a login-less rater of the same name."""
    with changing(study, actor, "member.added", user=user.username, role=role) as fresh:
        return _join(fresh, user, role, years, fresh.members.filter(user=None, name=user.username).first())


def _join(study: Study, user: User, role: str, years: int | None, placeholder: Member | None) -> Member:
    check_years(years)
    member = study.members.filter(user=user).first() or placeholder
    if member is None:
        names = (user.username if n == 1 else f"{user.username} ({n})" for n in count(1))
        member = Member(study=study, name=next(name for name in names if not study.members.filter(name=name).exists()))
    member.user = user
    member.years = next((value for value in (years, member.years, user.years) if value is not None), None)
    setattr(member, f"is_{Role(role)}", True)
    member.save(update_fields=["user", "years", f"is_{Role(role)}"] if member.pk else None)
    return member


def update_member(*, member: Member, actor: User, **changes: Any) -> None:
    """Change `years`, `fields` or a role, such as `is_rater`. With no role they lose access; their readings stay."""
    if not changes:
        return
    check_years(changes.get("years"))
    _check_fields(changes.get("fields", {}))
    with changing(member.study, actor, "member.changed", member=member.name, **changes) as study:
        Member.objects.filter(pk=member.pk).update(**changes)
        member.refresh_from_db()
        if not study.members.filter(is_manager=True, user__isnull=False).exists():
            raise Conflict(_("A study needs a manager. Make someone else one first."))
        if not member.is_rater:
            assignments.release(assignments.reservations(study).filter(member=member))


def _check_fields(fields: Mapping[str, str]) -> None:
    texts = [*fields, *fields.values()]
    if len(fields) > MOST_FIELDS or not all(0 < len(text) <= LONGEST_FIELD and text.isprintable() for text in texts):
        limits = {"fields": MOST_FIELDS, "letters": LONGEST_FIELD}
        raise InputError(_("A rater has at most %(fields)d fields, each of up to %(letters)d characters.") % limits)


def exclude_rater(*, member: Member, reason: str, actor: User) -> None:
    """Leave their readings out of every result, and offer their images to others."""
    if not reason.strip():
        raise InputError(_("Give a reason for the exclusion."))
    _set_exclusion(member, reason.strip(), actor, "rater.excluded")


def restore_rater(*, member: Member, actor: User) -> None:
    _set_exclusion(member, "", actor, "rater.restored")


def _set_exclusion(member: Member, reason: str, actor: User, action: str) -> None:
    with changing(member.study, actor, action, member=member.name, reason=reason) as study:
        assignments.release(assignments.reservations(study).filter(member=member))
        member.excluded_reason = reason
        member.save(update_fields=["excluded_reason"])
        counts.count_places(Case.objects.filter(pk__in=member.assignments.values("image")))


def invite(*, study: Study, role: str, actor: User, member: Member | None = None, note: str = "") -> str:
    """Returns the link's secret, which cannot be shown again. Only the newest link to become `member` works."""
    secret = secrets.token_urlsafe(24)
    expires_at = timezone.now() + timedelta(days=INVITATION_DAYS)
    with locked(study.pk):
        if member is not None:
            if study.members.filter(pk=member.pk, user__isnull=False).exists():
                raise Conflict(_("%s already has a login.") % member.name)
            study.invitations.filter(member=member, used_at=None).delete()
        Invitation.objects.create(
            study=study,
            role=role,
            member=member,
            issued_by=actor,
            note=note,
            digest=digest(secret),
            expires_at=expires_at,
        )
        audit(actor, "invitation.created", study.subject, role=role)
    return secret


@transaction.atomic
def revoke_invitation(*, invitation: Invitation, actor: User) -> None:
    audit(actor, "invitation.revoked", invitation.study.subject, role=invitation.role)
    invitation.delete()


def accept_invitation(*, invitation: Invitation, user: User, years: int | None = None) -> Member:
    with changing(invitation.study, user, "invitation.accepted", role=invitation.role) as study:
        if not open_invitations().filter(pk=invitation.pk).update(used_at=timezone.now()):
            raise Conflict(_("This invitation has been used, or no longer works."))
        placeholder = study.members.filter(pk=invitation.member_id or 0, user=None).first()
        if invitation.member_id and (placeholder is None or study.members.filter(user=user).exists()):
            raise Conflict(_("This invitation is for a rater who is someone else in this study."))
        return _join(study, user, invitation.role, years, placeholder)


def record_look(member: Member) -> None:
    """A manager who also rates has seen what raters may not. A page that polls makes one event per half hour."""
    now = timezone.now()
    if member.last_look_at is None or now - member.last_look_at > AUDIT_LOOKS_EVERY:
        with transaction.atomic():
            member.first_look_at, member.last_look_at = member.first_look_at or now, now
            member.save(update_fields=["first_look_at", "last_look_at"])
            audit(member.user, "rater.looked", member.study.subject, member=member.name)
