"""A base class that gives every server command the same way of failing."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError, InterfaceError

from concordance.errors import InputError, describe_os_error


class PlainCommand(BaseCommand):
    """Reports bad input as one plain message on standard error, with a non-zero exit and no traceback."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except InputError as error:
            raise CommandError(str(error)) from error
        except OSError as error:
            raise CommandError(describe_os_error(error)) from error
        except (DatabaseError, InterfaceError) as error:
            reason = str(error).strip().partition("\n")[0]  # PostgreSQL's further lines quote the statement or the row
            raise CommandError(f"The database cannot be used: {reason}") from error
