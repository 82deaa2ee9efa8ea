"""Consent, random samples of referrals for studies, and keeping those studies in step with the clinic."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.errors import Conflict
from annotations.images.models import ImageFile
from annotations.referrals import deidentification, selectors, study_references
from annotations.referrals.models import Biopsy, Photo, Referral, Sample, SampledPhoto, State, Step
from annotations.referrals.services import cases
from annotations.studies.erasure.erasing import erase
from annotations.studies.erasure.holds import hold_from_closed_cases
from annotations.studies.erasure.pictures import lock_consent
from annotations.studies.erasure.withdrawal import withdraw_everywhere
from annotations.studies.models import Case, PictureKind, Study, WithdrawnPicture
from annotations.studies.models.cases import CaseQuerySet
from annotations.studies.models.study import new_seed
from annotations.studies.selectors import Access
from annotations.studies.services import grouping
from annotations.studies.services.details import set_details, set_references
from annotations.studies.services.images import attach_images
from annotations.studies.services.revisions import locked
from concordance.errors import InputError

MAX_SAMPLE = 2000  # a draw is one transaction
MAX_SEED = 2**31 - 1


def give_consent(*, referral: Referral, actor: User) -> None:
    cases.require_own(referral, actor)
    with cases.changing(referral):
        if referral.consent_withdrawn_at:
            raise Conflict(_("Consent was withdrawn for this case, and that is final."))
        if not referral.consent:
            referral.consent = True
            cases.record(referral, Step.CONSENTED, actor)


def withdraw_consent(*, referral: Referral, actor: User) -> None:
    """Erase the case from every study. The clinical record stays. `ReferralCase.releases` lists what was published."""
    with cases.changing(referral):
        if not referral.consent:
            return
        referral.consent, referral.consent_withdrawn_at = False, timezone.now()
        cases.record(referral, Step.CONSENT_WITHDRAWN, actor)
        withdraw_everywhere([photo.file for photo in referral.photos.select_related("file")])


def update_studies(referral: Referral) -> None:
    """Call while changing the referral, once its details are corrected."""
    for study, images in _by_study(selectors.study_images_of(referral)).items():
        metadata = deidentification.metadata(Sample.objects.filter(study=study).earliest("pk").key, referral)
        set_details(study=study, kind="metadata", rows={image.name: metadata for image in images}, actor=None)


def set_study_references(biopsy: Biopsy) -> None:
    """Call while changing the referral."""
    for study, images in _by_study(selectors.study_images_of(biopsy.referral)).items():
        if reference := study_references.references(study.protocol, [biopsy])[biopsy.referral_id]:
            set_references(study=study, references={image.name: reference for image in images}, actor=None)


def leave_studies(referral: Referral, photo: Photo | None = None) -> None:
    """A case closed without a reply, or a `photo` set aside, may be the wrong patient's: what was drawn is erased.

    Call while changing the referral. Its pictures may come again, in the right patient's case. The other photos of one
    set aside come back as a new case, since what raters said of the old one may rest on that photo.
    """
    for study, images in _by_study(selectors.study_images_of(referral, photo)).items():
        lock_consent(shared=True)
        with locked(study.pk) as fresh:
            beside = SampledPhoto.objects.filter(image__in=images, image__hold=None, photo__set_aside_at=None)
            staying = (
                list(beside.select_related("sample", "photo__file", "photo__referral").order_by("photo"))
                if photo
                else []
            )
            erase(fresh, [image.pk for image in images], bar_pictures=False)
            if staying:
                _add_to_study(staying[0].sample, [each.photo for each in staying], ending=f"-{images[0].number}")
            for image in images:
                audit(None, "images.recalled", study.subject, number=image.number)


def finish_earlier_withdrawals() -> int:
    """Version 0.1.0 did not remember withdrawn photos. Returns how many."""
    known = WithdrawnPicture.objects.filter(sha256=OuterRef("sha256"))
    withdrawn = Photo.objects.exclude(referral__consent_withdrawn_at=None).values("file")
    if files := list(ImageFile.objects.filter(~Exists(known), pk__in=withdrawn)):
        withdraw_everywhere(files)
    return len(files)


def hold_earlier_closed_cases() -> None:
    """Version 0.1.0 left them in their studies. Whoever closed one did not choose to erase it, so a manager decides."""
    closed = SampledPhoto.objects.filter(photo__referral__state=State.CLOSED, photo__referral__answered_at=None)
    drawn = Case.objects.filter(pk__in=closed.values("image"))
    for study in _by_study(drawn):
        with locked(study.pk) as fresh:
            hold_from_closed_cases(fresh, list(drawn.filter(study=fresh)))


def _by_study(images: CaseQuerySet) -> dict[Study, list[Case]]:
    """In one order for everyone, since each study will be locked. The study is never told who acted on the case."""
    found = defaultdict(list)
    for image in images.present().select_related("study").order_by("study"):
        found[image.study].append(image)
    return found


def draw_sample(
    *,
    access: Access,
    size: int,
    seed: int | None = None,
    first_day: date | None = None,
    last_day: date | None = None,
    biopsied_only: bool = False,
) -> Sample:
    """A simple random sample of the eligible cases, or all of them if there are too few.

    Cases are ranked by a hash of the seed and their number, so the same seed and cases give the same sample.
    """
    if not (access.manages and selectors.oversees_clinic(access.user)):
        raise PermissionDenied(_("Only a manager of the study who is also a reviewer or an admin can draw cases."))
    seed = new_seed() if seed is None else seed
    if not 1 <= size <= MAX_SAMPLE:
        raise InputError(_("Draw between 1 and %d cases at a time.") % MAX_SAMPLE)
    if not 0 <= seed <= MAX_SEED:
        raise InputError(_("The seed is a whole number from 0 to %d.") % MAX_SEED)
    eligible = selectors.eligible_for(access.study, first_day, last_day, biopsied_only=biopsied_only)
    numbers = list(eligible.values_list("pk", flat=True))
    chosen = sorted(numbers, key=lambda number: hashlib.sha256(f"{seed}:{number}".encode()).digest())[:size]
    with transaction.atomic():
        # Until the commit, a withdrawal or a biopsy waits. One that came just before is seen by the next query.
        list(Referral.objects.filter(pk__in=chosen).order_by("pk").select_for_update(no_key=True).values_list("pk"))
        lock_consent(shared=True)
        with locked(access.study.pk) as study:
            if study.closed_at:
                raise Conflict(_("The study is closed. Reopen it first."))
            photos = selectors.photos_for(study).filter(referral__in=eligible.filter(pk__in=chosen))
            if not photos.exists():
                raise InputError(_("No case in those dates has consent and a dermoscopic photo that the study lacks."))
            sample = Sample.objects.create(
                study=study,
                key=Sample.objects.filter(study=study).values_list("key", flat=True).first() or secrets.token_hex(32),
                seed=seed,
                first_day=first_day,
                last_day=last_day,
                biopsied_only=biopsied_only,
                eligible=len(numbers),
                drawn_by=access.user,
            )
            sample.cases = sample.images = _add_to_study(
                sample, photos.select_related("referral", "file").order_by("pk")
            )
            sample.save()
            audit(access.user, "referrals.sampled", study.subject, seed=seed, cases=sample.cases, images=sample.images)
    return sample


def _add_to_study(sample: Sample, photos: Iterable[Photo], ending: str = "") -> int:
    """Returns how many cases that made. An `ending` tells their names from those of erased ones."""
    study = sample.study
    # Sorted by their opaque names, so that the study's numbering says nothing of when each was referred.
    named = dict(sorted((deidentification.image_name(sample.key, photo) + ending, photo) for photo in photos))
    attach_images(
        study=study,
        files=[(name, photo.file) for name, photo in named.items()],
        metadata={name: deidentification.metadata(sample.key, photo.referral) for name, photo in named.items()},
    )
    study.refresh_from_db()
    cases_of = _one_case_for_each_referral(study, named)
    added = {name: own[0].pk for own in cases_of.values() for name in (case.name for case in own)}
    SampledPhoto.objects.bulk_create(
        SampledPhoto(sample=sample, photo=named[name], image_id=image) for name, image in added.items()
    )
    drawn = set(cases_of)
    results = study_references.references(study.protocol, Biopsy.objects.filter(referral__in=drawn, is_current=True))
    references = {own[0].name: results[referral] for referral, own in cases_of.items() if referral in results}
    if references:
        set_references(study=study, references=references, actor=None)
    return len(drawn)


def _one_case_for_each_referral(study: Study, named: Mapping[str, Photo]) -> dict[int, list[Case]]:
    """Joins the photos that came in. Returns the cases that they were, by referral, with the one that stays first."""
    cases_of: dict[int, list[Case]] = defaultdict(list)
    for case in sorted(
        Case.objects.present().filter(study=study, name__in=named), key=lambda case: named[case.name].pk
    ):
        cases_of[named[case.name].referral_id].append(case)
    groups = [
        grouping.Group(
            own[0].name, own, [grouping.Piece(named[c.name].file_id, PictureKind.DERMOSCOPIC, c.name) for c in own]
        )
        for own in cases_of.values()
        if len(own) > 1
    ]
    if groups:
        grouping.join(study, groups)
    return cases_of
