"""Set aside, in every study, the copies of a picture that was withdrawn in another."""

from collections.abc import Collection
from functools import partial

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.accounts.links import absolute
from annotations.accounts.models import AuditEvent, User
from annotations.accounts.sending import send_to
from annotations.accounts.services import audit
from annotations.errors import Conflict
from annotations.images.models import ImageFile
from annotations.images.services import purge_unused
from annotations.jobs import services as jobs
from annotations.studies.erasure import erasing, registry
from annotations.studies.erasure.pictures import held_files
from annotations.studies.models import Case, Example, Hold, Study
from annotations.studies.services import counts, pictures
from annotations.studies.services.revisions import locked, raise_revision
from concordance.report.language import gettext_noop

MAIL_JOB = "erasure.hold-mail"
ALREADY_SETTLED = gettext_lazy("This picture has already been erased or kept, so nothing was changed.")
HELD_REASON = gettext_noop("Held: consent for the same picture was withdrawn elsewhere")  # stored, as a typed reason is
CLOSED_CASE_REASON = gettext_noop("Held: its referral was closed without a reply, and may be the wrong patient's")


def withdrawn_or_held(study: Study) -> list[int]:
    """The ids of the images that nothing may be made from. Work that began before checks them again at its end."""
    without_picture = Case.objects.filter(study=study, picture_count=0)  # so that an index passes over the rest
    withdrawn = without_picture.exclude(withdrawn_at=None).values_list("pk", flat=True)
    return [*withdrawn, *Hold.objects.filter(study=study).exclude(image=None).values_list("image", flat=True)]


def hold_copies(study: Study, copies: Collection[ImageFile], originals: Collection[ImageFile]) -> None:
    """Call under the study's lock."""
    images = list(Case.objects.filter(study=study).showing(copies))
    examples = list(study.examples.filter(file__in=copies).select_related("file"))
    if not images and not examples:
        return
    for image in images:
        _hold_image(study, image, HELD_REASON, is_identical=image.pictures.filter(file__in=originals).exists())
    for example in examples:
        hold = Hold.objects.create(
            study=study,
            is_identical=example.file in originals,
            question=example.question,
            caption=example.caption,
        )
        hold.pictures.create(file=example.file)
        example.delete()
        audit(None, "example.held", study.subject, question=example.question)
    _recount(study)
    registry.discard_summaries(study)
    if settings.MAIL_CONFIGURED:
        managers = User.objects.filter(memberships__study=study, memberships__is_manager=True, is_active=True)
        for user_id in managers.exclude(email="").values_list("pk", flat=True):
            jobs.start(MAIL_JOB, params={"study_id": study.pk, "user_id": user_id}, title=_("Mail about a hold"))


def hold_from_closed_cases(study: Study, images: Collection[Case]) -> None:
    """Call under the study's lock. Those that the manager has kept before stay."""
    kept = AuditEvent.objects.filter(subject=study.subject, action="image.kept")
    numbers = set(kept.values_list("detail__number", flat=True))
    if doubted := [image for image in images if image.has_picture and image.number not in numbers]:
        for image in doubted:
            _hold_image(study, image, CLOSED_CASE_REASON, is_identical=True)
        _recount(study)
        registry.discard_summaries(study)


def _hold_image(study: Study, image: Case, reason: str, *, is_identical: bool) -> None:
    hold = Hold.objects.create(
        study=study, is_identical=is_identical, image=image, excluded_reason=image.excluded_reason
    )
    pictures.take_out(image, hold)
    Case.objects.filter(pk=image.pk).update(excluded_reason=reason)
    audit(None, "image.held", study.subject, number=image.number)


def _recount(study: Study) -> None:
    counts.count_images(study)
    counts.count_readings(study)
    raise_revision(study)


def _require_standing(hold: Hold) -> None:
    try:
        hold.refresh_from_db()
    except Hold.DoesNotExist:
        raise Conflict(str(ALREADY_SETTLED)) from None


def files_under(hold: Hold) -> list[ImageFile]:
    return list(held_files(Hold.objects.filter(pk=hold.pk)))


def keep_held(*, hold: Hold, actor: User | None) -> None:
    """The study has consent of its own, or the picture is another patient's."""
    with locked(hold.study_id) as study:
        _require_standing(hold)
        files = files_under(hold)
        if hold.image:
            if study.pictures.filter(file__in=files).exists():
                raise Conflict(_("The study has since got this picture again, as another image. Erase the held one."))
            pictures.put_back(hold.image, hold)
            Case.objects.filter(pk=hold.image.pk).update(excluded_reason=hold.excluded_reason)
            audit(actor, "image.kept", study.subject, number=hold.image.number)
        elif hold.question in study.protocol.keys:
            Example.objects.create(study=study, file=files[0], question=hold.question, caption=hold.caption)
            audit(actor, "example.kept", study.subject, question=hold.question)
        hold.delete()
        purge_unused(files)
        _recount(study)


def erase_hold(study: Study, hold: Hold, actor: User | None) -> None:
    """Call under the study's lock."""
    _require_standing(hold)
    if hold.image:
        erasing.erase(study, [hold.image.pk])
        audit(actor, "images.withdrawn", study.subject, number=hold.image.number)
    else:
        files = files_under(hold)
        hold.delete()
        audit(actor, "example.removed", study.subject, question=hold.question)
        purge_unused(files)
        erasing.request_file_erasure(file.sha256 for file in files)


def mail_manager(study: Study, manager: User) -> None:
    """It names neither the picture nor the study in which consent was withdrawn."""
    if not settings.MAIL_CONFIGURED or not study.holds.exists():  # the job may have come with a backup
        return
    send_to(manager, partial(_wording, study))


def _wording(study: Study) -> tuple[str, str]:
    text = _(
        "Consent was withdrawn for a picture that is also in your study “%(study)s”. It is held: nobody sees it, "
        "and no result or release includes it.\n\nSign in to erase or keep it:\n%(link)s\n"
    ) % {"study": study.title, "link": absolute(reverse("held-pictures", args=[study.slug]))}
    return _("A picture in your study is held"), text
