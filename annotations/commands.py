"""Base classes that give every command the same way of failing."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError, InterfaceError

from concordance.errors import InputError


class PlainCommand(BaseCommand):
    """Reports bad input as one plain message on standard error, with a non-zero exit and no traceback."""

    requires_system_checks = []

    def print_plain(self, text: str) -> None:
        # Output that Windows redirects to a file has no κ.
        encoding = getattr(self.stdout, "encoding", None) or "utf-8"
        if not "κ".encode(encoding, "ignore"):
            text = text.replace("κ", "kappa")
        self.stdout.write(text.encode(encoding, "replace").decode(encoding))

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except InputError as error:
            raise CommandError(str(error)) from error
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error
        except (DatabaseError, InterfaceError) as error:
            reason = str(error).strip().partition("\n")[0]  # PostgreSQL's further lines quote the statement or the row
            raise CommandError(f"The database cannot be used: {reason}") from error
