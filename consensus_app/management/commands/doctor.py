from typing import Any

from django.core.management import CommandError

from annotations.commands import PlainCommand
from concordance.text import listed
from consensus_app.checkup import CHECKS, Unwell


class Command(PlainCommand):
    help = "Check the database, broker, file store, mail and single sign-on, and say how to mend each."

    def handle(self, *args: Any, **options: Any) -> None:
        unwell = []
        for name, check in CHECKS.items():
            try:
                self.stdout.write(f"ok    {name}: {check()}")
            except Unwell as problem:
                self.stdout.write(f"MEND  {name}: {problem}")
                unwell.append(name.lower())
        if unwell:
            raise CommandError(f"To mend: {listed(unwell, len(unwell))}.")
