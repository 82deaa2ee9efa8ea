"""Each app declares, in its `removal` module, what stands in the way of a deletion and what goes with it.

Every rule runs under the study's lock. A test fails for any model that protects a study, an image or a member from
deletion and is not named here.
"""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from django.db.models import Model

from annotations.studies.models import Member, Study

ImageObstacles = Callable[[Study, Collection[int]], Mapping[int, str]]
ImageRule = Callable[[Study, Collection[int]], None]
StudyObstacle = Callable[[Study], str | None]
StudyRule = Callable[[Study], None]
MemberRule = Callable[[Member, Member | None], None]
ReadingsObstacle = Callable[[Study, Collection[int]], str | None]
MembersInUse = Callable[[Study], Collection[int]]
Rule = TypeVar("Rule")

declared: set[type[Model]] = set()
image_obstacles: list[ImageObstacles] = []
image_rules: list[ImageRule] = []
study_obstacles: list[StudyObstacle] = []
study_rules: list[StudyRule] = []
member_rules: list[MemberRule] = []
readings_obstacles: list[ReadingsObstacle] = []
members_in_use: list[MembersInUse] = []


def _adding_to(rules: list[Rule], models: Collection[type[Model]]) -> Callable[[Rule], Rule]:
    declared.update(models)

    def register(rule: Rule) -> Rule:
        rules.append(rule)
        return rule

    return register


def keeps_images(*models: type[Model]) -> Callable[[ImageObstacles], ImageObstacles]:
    """The rule says, by id, why any of these images must stay."""
    return _adding_to(image_obstacles, models)


def goes_with_images(*models: type[Model]) -> Callable[[ImageRule], ImageRule]:
    return _adding_to(image_rules, models)


def keeps_study(*models: type[Model]) -> Callable[[StudyObstacle], StudyObstacle]:
    """The rule says why the study must stay, if it must."""
    return _adding_to(study_obstacles, models)


def goes_with_study(*models: type[Model]) -> Callable[[StudyRule], StudyRule]:
    """Rules run in any order, after the study's jobs are cancelled and before its images and members go."""
    return _adding_to(study_rules, models)


def goes_with_member(*models: type[Model]) -> Callable[[MemberRule], MemberRule]:
    """The rule is also given the member who took over their readings, if any did."""
    return _adding_to(member_rules, models)


def keeps_readings(rule: ReadingsObstacle) -> ReadingsObstacle:
    """The rule says why an undo must not leave these images without any reading, if it must not."""
    return _adding_to(readings_obstacles, ())(rule)


def keeps_members(rule: MembersInUse) -> MembersInUse:
    """The rule gives the ids of the raters who stay when an undo has taken their readings."""
    return _adding_to(members_in_use, ())(rule)
