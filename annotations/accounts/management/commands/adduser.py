from argparse import ArgumentParser
from typing import Any

from annotations.accounts import links, second_factor, services
from annotations.accounts.models import ClinicRole
from annotations.commands import PlainCommand
from annotations.database import require_schema


class Command(PlainCommand):
    help = "Create a user, and print a one-time link at which they choose their password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--admin", action="store_true", help="manages accounts and every study")
        parser.add_argument("--creates-studies", action="store_true", help="may create studies without being an admin")
        parser.add_argument("--years", type=int, help="years of experience, which break ties in a majority vote")
        parser.add_argument("--clinic", choices=ClinicRole.values, help="role in teledermatology")
        parser.add_argument("--email", default="")
        parser.add_argument("--token", action="store_true", help="also print an API token, as the last line")

    def handle(self, *args: Any, **options: Any) -> None:
        require_schema()
        user = services.create_user(
            username=options["name"],
            email=options["email"],
            admin=options["admin"],
            years=options["years"],
            clinic_role=options["clinic"] or "",
            creates_studies=options["creates_studies"],
        )
        self.stdout.write(f"Created {user.username}. They choose a password at:\n{links.password_link(user)}")
        if options["token"]:
            if second_factor.required_of(user):
                self.stdout.write("The token is suspended until they set up two-factor sign-in.")
            token = services.issue_token(user=user, name="adduser")
            self.stdout.write(f"API token, valid for {services.TOKEN_DAYS} days:\n{token}")
