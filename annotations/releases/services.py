"""Ask for a release, and build it."""

import hashlib
import posixpath
import tempfile
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.consensus.picture_learning import Lesson
from annotations.database import consistent_read, insert_rows
from annotations.errors import Conflict
from annotations.jobs import services as jobs
from annotations.jobs.models import OPEN_STATES
from annotations.jobs.run import LeaseLost, Run
from annotations.regions.votes import MarksGone
from annotations.releases.archive import MissingPicture, write_archive
from annotations.releases.arrays import Arrays
from annotations.releases.inventory import read_inventory
from annotations.releases.models import Contents, Release
from annotations.releases.published_snapshot import PublishedSnapshot, take_published_snapshot
from annotations.releases.splitting import splits_of
from annotations.releases.typed_text import TypedText
from annotations.studies.erasure.holds import withdrawn_or_held
from annotations.studies.models import Case, Study
from annotations.studies.near_duplicates import complete_fingerprints
from annotations.studies.services.revisions import locked
from annotations.studies.split_groups import groups_of
from concordance.errors import InputError
from concordance.learning.splits import SPLITS
from concordance.report.language import in_english
from concordance.truth.inference import IMAGE_AIDED

BUILD_JOB = "releases.build"
MOST_WAITING = 20
OPTIONS = (
    "description",
    "creator",
    "licence",
    "include_images",
    "rename_images",
    "typed_sites",
    "validation_percent",
    "test_percent",
    "stratified",
)


class _ConsentWithdrawn(Exception):
    pass


def request_release(
    *,
    study: Study,
    actor: User | None,
    check_seen: Callable[[dict[str, str], TypedText], None] | None = None,
    **options: Any,
) -> Release:
    """Take the study's next number, and queue the build. `options` are any of `OPTIONS`.

    A page gives `check_seen`, which is called under the lock with the marks of the typed text to be published, and
    refuses what it did not show. The build then publishes that text or nothing.
    """
    options = {name: value for name, value in options.items() if value is not None}
    release = Release(study=study, author=actor, **options)
    try:
        release.clean_fields(exclude=[field.name for field in Release._meta.fields if field.name not in OPTIONS])
    except ValidationError as error:
        raise InputError(" ".join(f"{name}: {texts[0]}" for name, texts in error.message_dict.items())) from error
    if release.validation_percent + release.test_percent >= 100:
        raise InputError(_("The validation and test shares must leave some images for training."))
    _check_splits(release)
    with locked(study.pk) as fresh:
        seen = {}
        if check_seen:
            typed = TypedText.of(fresh)
            seen = typed.marks_published_by(release)
            check_seen(seen, typed)
        if not Case.objects.analysed().filter(study=study).exists():
            raise Conflict(_("The study has no images, so there is nothing to release."))
        if study.releases.filter(job__state__in=OPEN_STATES).count() >= MOST_WAITING:
            raise Conflict(_("%d releases of this study are waiting to be built. Wait, or cancel one.") % MOST_WAITING)
        release.number = (study.releases.aggregate(last=Max("number"))["last"] or 0) + 1
        release.job = jobs.start(
            BUILD_JOB,
            params={"study_id": study.pk, "number": release.number, "seen": seen},
            title=_("Release %d") % release.number,
            subject=study.subject,
            user=actor,
        )
        release.save()
        audit(actor, "release.requested", study.subject, number=release.number, pictures=release.include_images)
    return release


def _check_splits(release: Release) -> None:
    """The build checks again, but this refusal comes at once and uses up no number."""
    with consistent_read():
        group_of = groups_of(release.study)
        ids = list(Case.objects.analysed().filter(study=release.study).values_list("pk", flat=True))
    splits_of(release, ids, [group_of[pk] for pk in ids])


@in_english()
def build_release(run: Run, release: Release, seen: Mapping[str, str] | None = None) -> None:
    """Safe to repeat: a release is stored once. If consent is withdrawn meanwhile, it starts again."""
    while release.built_at is None:
        complete_fingerprints(run.progress)
        run.progress(0, 0, _("Analysing the readings"))
        published = take_published_snapshot(
            release.study_id, rename_images=release.rename_images, typed_sites=release.typed_sites
        )
        if seen:
            _require_seen(release, published, seen)
        try:
            _write_and_store(run, release, published)
        except (_ConsentWithdrawn, MissingPicture, MarksGone):
            if not _holds_withdrawn(published):
                raise
        release.refresh_from_db()
    folder = f"releases/{release.pk}"
    for name in default_storage.listdir(folder)[1]:  # left by an attempt whose worker was killed
        if name != posixpath.basename(release.path):
            default_storage.delete(f"{folder}/{name}")


def _require_seen(release: Release, published: PublishedSnapshot, seen: Mapping[str, str]) -> None:
    typed = TypedText(published.study, list(published.images), [entry.site for entry in published.entries])
    if typed.marks_published_by(release) != seen:
        raise Conflict(
            _("Text that this release would publish as typed changed after you asked for it. Make a new release.")
        )


def _holds_withdrawn(published: PublishedSnapshot) -> bool:
    return bool(np.isin(withdrawn_or_held(published.study), published.image_ids).any())


def _write_and_store(run: Run, release: Release, published: PublishedSnapshot) -> None:
    study, at = published.study, timezone.now().replace(microsecond=0)
    ids, groups = published.image_ids.tolist(), [entry.split_key for entry in published.entries]
    splits = splits_of(release, ids, groups, published.peoples_answers())
    if study.method == IMAGE_AIDED:  # afresh, so that no vote or picture of a held-out split plays any part
        held_out = {pk for pk, split in zip(ids, splits, strict=True) if split != "train"}
        published = published.with_pictures(Lesson.of(published.snapshot, held_out).learn(run)[0])
    contents = _arrays(published, splits).encode()
    with tempfile.TemporaryFile() as file:
        summary = write_archive(file, release, published, splits, at=at, progress=run.progress)
        size = file.tell()
        inventory = read_inventory(file, published.image_ids.tolist()).encode()
        file.seek(0)
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        # Each attempt has its own path, so one that has lost its lease cannot overwrite what another stored.
        path = default_storage.save(f"releases/{release.pk}/{uuid.uuid4().hex}.zip", File(file))
    try:
        with locked(study.pk):
            if _holds_withdrawn(published):
                raise _ConsentWithdrawn
            if not Release.objects.filter(pk=release.pk, built_at=None).update(
                built_at=at, revision=study.revision, path=path, size=size, sha256=sha256, summary=summary
            ):
                raise LeaseLost
            Contents.objects.create(
                release=release, protocol_json=study.protocol_json, data=contents, inventory=inventory
            )
            held = ([pk] for pk in published.image_ids.tolist())
            insert_rows(Release.images.through, ["case_id"], held, {"release": release})
            audit(release.author, "release.built", study.subject, number=release.number, sha256=sha256)
            run.confirm()
    except (_ConsentWithdrawn, LeaseLost):
        default_storage.delete(path)
        raise


def _arrays(published: PublishedSnapshot, splits: list[str]) -> Arrays:
    snapshot, labels = published.snapshot, published.snapshot.labels
    raters = np.array([published.rater_numbers[pk] for pk in snapshot.member_ids], dtype=np.int64)
    return Arrays(
        image_ids=published.image_ids,
        **vars(published.truth),
        splits=np.array([SPLITS.index(split) for split in splits], dtype=np.int8),
        groups=np.array([entry.group for entry in published.entries], dtype=np.int64),
        slots=np.column_stack([snapshot.image_ids[labels.image], raters[labels.rater], labels.occasion]),
        readings=labels.answers,
    )
