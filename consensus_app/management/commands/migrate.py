from django.core.management.commands import migrate

from annotations.commands import PlainCommand


class Command(PlainCommand, migrate.Command):
    """Django's own, failing as our other commands do: in production it is the first to meet the database."""
