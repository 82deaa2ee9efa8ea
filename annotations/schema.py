"""What migrations exist and have run, and the tables that they make.

Only this file uses Django's undocumented migration machinery. A restore needs it, since `migrate` cannot stop at an
arbitrary set of migrations.
"""

from collections.abc import Collection
from typing import Any

from django.core.management import call_command
from django.db import connection, models
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState

Migration = tuple[str, str]  # its app and its name
Tables = dict[str, type[models.Model]]


def known_migrations() -> set[Migration]:
    return set(MigrationLoader(None).disk_migrations)


def applied_migrations() -> set[Migration]:
    """Also those of any other program that shares the database."""
    return set(MigrationLoader(connection).applied_migrations)


def pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def record_table() -> str:
    """The table in which Django lists the applied migrations."""
    return MigrationRecorder.Migration._meta.db_table


def newest_tables() -> Tables:
    return _tables_in(MigrationLoader(connection).project_state())


def applied_tables() -> Tables:
    """As this database has them. A later migration may rename or drop some."""
    loader = MigrationLoader(connection)
    return _tables_in(loader.project_state([key for key in loader.applied_migrations if key in loader.graph.nodes]))


def migrate_to(wanted: Collection[Migration]) -> Tables:
    """Apply exactly these to an empty database."""
    executor = MigrationExecutor(connection, _as_if_committed)
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    plan = [step for step in everything if (step[0].app_label, step[0].name) in wanted]
    return _tables_in(executor.migrate([], plan))


def migrate_forward() -> None:
    """Unlike `migrate` alone, it may run inside a transaction that has loaded rows."""
    executor = MigrationExecutor(connection, _as_if_committed)
    executor.migrate(executor.loader.graph.leaf_nodes())
    call_command("migrate", verbosity=0)  # for what follows migrations, such as new content types


def _as_if_committed(*progress: Any, **details: Any) -> None:
    """After each migration PostgreSQL must run its waiting checks, and defer again any that were made immediate."""
    if connection.vendor == "postgresql":
        connection.check_constraints()


def _tables_in(state: ProjectState) -> Tables:
    found = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}
