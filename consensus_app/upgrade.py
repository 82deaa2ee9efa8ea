"""Bring the database to this version, keeping a copy of an embedded one as it was."""

import gc
import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.utils import timezone

from annotations.images.models import ImageFile
from annotations.jobs import services as jobs
from annotations.jobs.models import OPEN_STATES, Job
from annotations.jobs.runner import run_job
from annotations.referrals.services import research, upgrading
from annotations.schema import applied_migrations, known_migrations, pending_migrations
from annotations.studies.erasure import erasing, unfinished_withdrawals
from annotations.studies.near_duplicates import FINGERPRINTS_JOB
from concordance.errors import InputError

COPIES_FOLDER = "before-upgrade"
COPIES_KEPT = 3


def migrate() -> list[str]:
    """Returns the lines to print."""
    applied = refuse_newer_database()
    if not pending_migrations():
        upgrade_data()  # in case a start was interrupted between the two
        return []
    copy = _copy_database(len(applied)) if applied and connection.vendor == "sqlite" else None
    _apply_migrations()
    if copy and not copy.exists():
        return ["The database was upgraded. No copy from before is kept, since it held data of withdrawn images."]
    return [f"The database was upgraded. A copy from before is in {copy}"] if copy else []


def _apply_migrations() -> None:
    """Each step discards model classes. With the settings' rare full collections, they cost 130 MB for good."""
    usual = gc.get_threshold()
    gc.set_threshold(*usual[:2], 10)
    try:
        call_command("migrate", verbosity=0)
    finally:
        gc.set_threshold(*usual)


def upgrade_data() -> None:
    """What a migration cannot do, since it takes today's rules and the file store. Safe to repeat."""
    if research.finish_earlier_withdrawals() + unfinished_withdrawals.finish_withdrawals():
        for kind in (erasing.FILES_JOB, erasing.COMPACT_JOB):  # now, and if that fails, by a worker
            for pk in list(Job.objects.filter(kind=kind, state__in=OPEN_STATES).values_list("pk", flat=True)):
                run_job(pk)
    research.hold_earlier_closed_cases()
    upgrading.reassess_open_cases()
    if ImageFile.objects.filter(fingerprint=None).exists():
        jobs.request(FINGERPRINTS_JOB, key="all")


def delete_copies() -> None:
    for path in (settings.HOME / COPIES_FOLDER).glob("*"):
        path.unlink(missing_ok=True)


def refuse_newer_database() -> list[tuple[str, str]]:
    """Returns the migrations that have been applied."""
    try:
        recorded = applied_migrations()
    except DatabaseError as error:
        raise InputError(f"The database cannot be used: {str(error).strip()}") from error
    known = known_migrations()
    our_apps = {app for app, _ in known}
    applied = sorted(key for key in recorded if key[0] in our_apps)
    if not known.issuperset(applied):
        raise InputError("The database is from a newer version of dermconsensus. Install that version again.")
    return applied


def _copy_database(schema: int) -> Path:
    """One copy for each schema, so that an upgrade which fails at every start cannot push out the copy before it."""
    folder = settings.HOME / COPIES_FOLDER
    folder.mkdir(exist_ok=True)
    draft, copy = folder / "draft", folder / f"{timezone.now():%Y%m%d-%H%M%S}-schema-{schema}.sqlite3"
    draft.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(draft)) as target:
            connection.connection.backup(target)
    except sqlite3.Error as error:
        draft.unlink(missing_ok=True)
        raise InputError(
            f"The database was not upgraded, because it could not be copied to {folder}: {error}."
        ) from error
    draft.rename(copy)
    older = sorted(set(folder.glob("*-schema-*.sqlite3")) - {copy}, reverse=True)
    others = [path for path in older if not path.name.endswith(f"-schema-{schema}.sqlite3")]
    for path in set(older) - set(others[: COPIES_KEPT - 1]):
        path.unlink()
    return copy
