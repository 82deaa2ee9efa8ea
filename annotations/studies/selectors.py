"""Who sees what in a study. One selector per model serves lists, details and files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from django.core.exceptions import PermissionDenied
from django.db.models import CharField, Exists, F, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Concat
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import digest
from annotations.compiled import Compiled
from annotations.images.models import ImageFile
from annotations.jobs.models import Job
from annotations.studies.erasure.names import Recogniser
from annotations.studies.models import (
    Assignment,
    Case,
    ImageAlias,
    Import,
    Invitation,
    Member,
    PendingDetails,
    Picture,
    Reading,
    Reference,
    Stage,
    Study,
)
from annotations.studies.models.cases import CaseQuerySet
from annotations.studies.models.readings import LATE
from annotations.studies.services.later_rounds import IS_LOCKED

Right = Literal["member", "rates", "manages", "adjudicates", "sees_results", "sees_images"]

HAS_A_ROLE = Q(is_manager=True) | Q(is_rater=True) | Q(is_adjudicator=True)


@dataclass(frozen=True)
class Access:
    """What one user may do in one study. An admin manages every study, and need not be a member."""

    user: User
    study: Study
    member: Member | None

    @property
    def manages(self) -> bool:
        return self.user.is_admin or bool(self.member and self.member.is_manager)

    @property
    def rates(self) -> bool:
        return bool(self.member and self.member.is_rater)

    @property
    def blinded(self) -> bool:
        return self.rates and self.study.unblinded_at is None

    @property
    def adjudicates(self) -> bool:
        """An adjudicator who also rates waits for the unblinding, since the queue shows other raters' answers."""
        return self.manages or bool(self.member and self.member.is_adjudicator and not self.blinded)

    @property
    def sees_results(self) -> bool:
        return self.manages or self.study.unblinded_at is not None

    @property
    def sees_images(self) -> bool:
        return self.sees_results or self.adjudicates

    def require(self, right: Right) -> None:
        if right != "member" and not getattr(self, right):
            if right in ("sees_results", "sees_images"):
                raise PermissionDenied(_("Results stay hidden until the manager unblinds the study."))
            raise PermissionDenied(_("Your role in this study does not allow this."))


def memberships(user: User) -> QuerySet[Member]:
    return Member.objects.filter(HAS_A_ROLE, user=user)


def studies_for(user: User) -> QuerySet[Study]:
    return Study.objects.all() if user.is_admin else Study.objects.filter(pk__in=memberships(user).values("study"))


_membership = Compiled(lambda user, slug: memberships(user).filter(study__slug=slug))
_study = Compiled(lambda slug: Study.objects.filter(slug=slug))


def access_to(user: User, slug: str) -> Access:
    """To an outsider the study does not exist."""
    member = _membership.first(user.pk, slug)
    study = _study.first(slug) if member or user.is_admin else None
    if study is None:
        raise Http404
    if member:
        member.study = study
    return Access(user, study, member)


def accesses_of(user: User) -> list[Access]:
    members = {member.study_id: member for member in memberships(user)}
    return [Access(user, study, members.get(study.pk)) for study in studies_for(user).order_by("-created_at")]


def images_for(access: Access) -> CaseQuerySet:
    """Images by their name and number. A blind rater reaches pictures only through `assignments_for`."""
    images = Case.objects.present().filter(study=access.study)
    return images if access.sees_images else images.none()


def images_without_picture(study: Study) -> CaseQuerySet:
    """Those that a table of labels named, and whose picture has not come."""
    return Case.objects.present().filter(study=study, picture_count=0, hold=None)


def picture_status(study: Study) -> dict[str, bool]:
    """Whether each image has a picture, by its name, in number order."""
    counts = study.images.filter(withdrawn_at=None).order_by("number").values_list("name", "picture_count")
    return {name: count > 0 for name, count in counts}


def waiting_rows(study: Study) -> QuerySet[PendingDetails]:
    """Details and reference results that no image has taken up, oldest first."""
    return PendingDetails.objects.filter(study=study).exclude(metadata={}, reference={}).order_by("pk")


def unmatched_names(study: Study) -> dict[str, list[str]]:
    return {
        "without_picture": list(images_without_picture(study).order_by("number").values_list("name", flat=True)),
        "waiting": list(waiting_rows(study).values_list("name", flat=True)),
    }


class _WithWithdrawn(Mapping[str, str]):
    """Also gives a withdrawn name back as itself. It cannot list those, since only their digests are kept."""

    def __init__(self, known: dict[str, str], withdrawn: Recogniser) -> None:
        self._known, self._withdrawn = known, withdrawn

    def __getitem__(self, name: str) -> str:
        return name if name not in self._known and self._withdrawn.is_image(name) else self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)


def known_images(study: Study, *, strict: bool = False) -> Mapping[str, str]:
    """Each image's own name, by every name that it is known by. Hand it to `match_images` as it is, not as a copy.

    A withdrawn name matches itself, so that its rows are passed over and never go to an image with a similar name.
    `strict` is for matches that nobody previews: a picture that came as `a/1` is then not known as a bare `1`,
    which `b/1` would match.
    """
    aliases = list(ImageAlias.objects.filter(study=study).values_list("name", "image__name"))
    names = Case.objects.present().filter(study=study).values_list("name", flat=True)
    known = dict(aliases) | {name: name for name in names}
    if strict:
        for path, image in aliases:
            if "/" in path and known.get(bare := path.rpartition("/")[2]) == image:
                del known[bare]
    withdrawn = Recogniser(study)
    return _WithWithdrawn(known, withdrawn) if withdrawn else known


def imports_for(access: Access) -> QuerySet[Import]:
    """Newest first, with those that were undone."""
    records = access.study.imports.select_related("author", "undone_by").defer("mapping", "chosen").order_by("-pk")
    return records if access.manages else records.none()


def assignments_for(user: User) -> QuerySet[Assignment]:
    """A user's own, whatever else they may see."""
    own = Assignment.objects.filter(member__user=user, member__is_rater=True, image__picture_count__gt=0)
    return own.exclude(stage=Stage.WAITING)


def assignments_in_sight(user: User) -> QuerySet[Assignment]:
    """Less those that are put away, which they could copy into a blind repeat. Those can still be corrected.

    One that a later round has locked is out of sight too.
    """
    is_recent = Q(member__put_away_until=None) | Q(stage_at__gt=F("member__put_away_until"))
    return assignments_for(user).filter(
        ~Q(stage=Stage.DONE) | (is_recent & ~IS_LOCKED) | Q(member__study__unblinded_at__isnull=False)
    )


_assignment = Compiled(lambda user, pk: assignments_for(user).filter(pk=pk))


def _only_file_in_sight(user: User, assignment_id: int) -> QuerySet[ImageFile]:
    case = assignments_in_sight(user).filter(pk=assignment_id, image__picture_count=1).values("image")
    return ImageFile.objects.filter(pk__in=Picture.objects.filter(case__in=case).values("file"))


_only_picture = Compiled(_only_file_in_sight)


def assignment_of(user: User, pk: int) -> Assignment:
    if assignment := _assignment.first(user.pk, pk):
        return assignment
    raise Http404


def assigned_picture(user: User, pk: int, place: int | None = None) -> ImageFile | None:
    """The case's picture in this `place`, from 1, if the round shows it. By default, the first that it shows."""
    if place is None and (only := _only_picture.first(user.pk, pk)):
        return only
    assignment = assignments_in_sight(user).filter(pk=pk).select_related("round").first()
    if assignment is None:
        return None
    kinds, pictures = assignment.round.pictures, Picture.objects.filter(case=assignment.image_id).select_related("file")
    shown = (each for each in pictures if (not kinds or each.kind in kinds) and place in (None, each.position + 1))
    return next((each.file for each in shown), None)


def current_readings(assignments: QuerySet[Assignment]) -> QuerySet[Reading]:
    return Reading.objects.filter(assignment__in=assignments, is_current=True)


def rare_readings(indexed: Q) -> QuerySet[Reading]:
    """Starts from the condition's own small index. Otherwise SQLite walks each rater's readings."""
    return Reading.objects.filter(assignment__in=Reading.objects.filter(indexed).values("assignment")).filter(indexed)


def late_count(study: Study, member: Member) -> int:
    is_over = study.closed_at or study.unblinded_at
    return late_readings(study).filter(assignment__member=member).count() if is_over else 0


def late_readings(study: Study) -> QuerySet[Reading]:
    """Readings and corrections that would count, had they not arrived after closing or unblinding."""
    if study.closed_at is None and study.unblinded_at is None:
        return Reading.objects.none()
    return rare_readings(LATE).filter(
        assignment__member__study=study,
        assignment__member__excluded_reason="",
        assignment__image__excluded_reason="",
        assignment__image__is_training=False,
    )


def readings_for(access: Access) -> QuerySet[Reading]:
    """Every revision of everyone's readings."""
    readings = Reading.objects.filter(assignment__member__study=access.study)
    return readings if access.sees_results else readings.none()


def reference_of(image: Case) -> dict[str, str]:
    return Reference.objects.filter(image=image, is_current=True).values_list("answers", flat=True).first() or {}


def has_references(study: Study) -> bool:
    return Reference.objects.filter(image__study=study, image__is_training=False, is_current=True).exists()


def raters_of(study: Study) -> QuerySet[Member]:
    """Those who rate, or who have readings."""
    return study.members.filter(Q(is_rater=True) | Q(first_count__gt=0) | Q(other_count__gt=0))


def open_invitations() -> QuerySet[Invitation]:
    """A link works only while its issuer may invite, or a manager who was removed could come back through their own."""
    manages = Member.objects.filter(study=OuterRef("study"), user=OuterRef("issued_by"), is_manager=True)
    unused = Invitation.objects.filter(used_at=None, expires_at__gt=timezone.now())
    return unused.filter(Q(issued_by__is_superuser=True) | Exists(manages), issued_by__is_active=True)


def invitation_for(secret: str) -> Invitation | None:
    return open_invitations().select_related("study", "member").filter(digest=digest(secret)).first()


def jobs_overseen_by(user: User) -> Q:
    managed = (
        memberships(user)
        .filter(is_manager=True)
        .annotate(subject=Concat(Value("study:"), "study__slug", output_field=CharField()))
    )
    return Q(subject__in=managed.values("subject"))


def job_would_unblind(user: User, job: Job) -> bool:
    """Another's upload quotes file names, answers and private fields. Pages poll jobs, so this cannot be a look."""
    if job.requested_by_id == user.pk or not job.kind.startswith("study.import-"):
        return False
    blind = memberships(user).filter(is_rater=True, first_look_at=None, study__unblinded_at=None)
    return blind.filter(study__slug=job.subject.removeprefix("study:")).exists()
