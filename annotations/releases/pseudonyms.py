"""What raters and images are called outside the hospital."""

import secrets
from collections.abc import Collection

from annotations.releases.models import Pseudonym
from annotations.studies.models import Study
from annotations.studies.services.revisions import locked
from concordance.labels import is_anonymous


def pseudonym(number: int) -> str:
    return f"R{number}"


def numbered_name(number: int) -> str:
    return f"image-{number:06}"


def anonymous_places(study: Study) -> dict[int, str]:
    """The numbers that stand for anonymous votes, with their names. These are nobody's, so need no pseudonym."""
    given = Pseudonym.objects.filter(study=study).values_list("number", "member__name", "former_name")
    names = ((number, name or former_name) for number, name, former_name in given)
    return {number: name for number, name in names if is_anonymous(name)}


def pseudonym_numbers(study: Study, member_ids: Collection[int]) -> dict[int, int]:
    """By member id. Newcomers take the next numbers in random order, which a list of authors cannot give away."""
    every = Pseudonym.objects.filter(study=study)
    given = every.exclude(member=None).values_list("member", "number")
    numbers = dict(given.all())
    if numbers.keys() >= set(member_ids):
        return numbers
    with locked(study.pk):
        numbers = dict(given.all())
        newcomers = [pk for pk in member_ids if pk not in numbers]
        secrets.SystemRandom().shuffle(newcomers)
        new = {pk: number for number, pk in enumerate(newcomers, start=every.count() + 1)}
        Pseudonym.objects.bulk_create(
            [Pseudonym(study=study, member_id=pk, number=number) for pk, number in new.items()], batch_size=500
        )
    return numbers | new
