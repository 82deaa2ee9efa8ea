"""The groups of criteria in the opinion form. A group that is not ticked has no answers, not absent ones."""

from dataclasses import dataclass

from django.http import QueryDict
from django.utils.translation import gettext as _

from concordance.protocol import Protocol
from concordance.protocol.kinds.kind import Answer
from concordance.protocol.shipped.clinic import GROUPS, Group
from frontend.answers import Field, answer_fields, field_name, posted_answers


@dataclass(frozen=True)
class GroupFields:
    key: str
    title: str
    assessed: bool
    fields: list[Field]


def group_fields(post: QueryDict) -> list[GroupFields]:
    """The first group has the digits, as in a study of it."""
    answers = posted_criteria(post)
    return [
        GroupFields(
            group.key,
            _(group.title),
            group.is_among(answers),
            answer_fields(_criteria(group), answers, by_letters=place > 0),
        )
        for place, group in enumerate(GROUPS)
    ]


def posted_criteria(post: QueryDict) -> dict[str, Answer]:
    answers: dict[str, Answer] = {}
    for group in GROUPS:
        if group.key in post.getlist("groups") or any(field_name(each) in post for each in group.protocol.criteria):
            answers |= posted_answers(_criteria(group), post)
    return answers


def _criteria(group: Group) -> Protocol:
    return Protocol(group.protocol.criteria)
