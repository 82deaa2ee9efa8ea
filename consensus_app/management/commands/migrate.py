from typing import Any

from django.core.management.commands import migrate
from django.db import connection

from annotations.commands import PlainCommand
from annotations.schema import pending_migrations
from consensus_app import upgrade


class Command(PlainCommand, migrate.Command):
    """Django's own, failing as our other commands do: in production it is the first to meet the database."""

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        only_looking = options["plan"] or options["check_unapplied"]
        # `restore` migrates inside its transaction, and upgrades the data once that has been committed.
        if not (only_looking or connection.in_atomic_block or pending_migrations()):
            upgrade.upgrade_data()
