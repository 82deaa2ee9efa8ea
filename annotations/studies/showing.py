"""What a rater is shown beside the picture of an assignment. Its round decides, and nothing else is ever sent."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.urls import reverse

from annotations.studies import codewords, fields, marks
from annotations.studies.models import Advice, Assignment, Picture, Reading, Round, Study, Timing
from annotations.studies.rounds import round_with_id, rounds_of
from annotations.studies.services import later_rounds

Shown = dict[str, Any]


def shown_with(study: Study, assignments: Sequence[Assignment]) -> list[Shown]:
    """For each of them. A case of one picture in a simple study has nothing, and costs no query."""
    shown: list[Shown] = [{} for _assignment in assignments]
    by_round: dict[int, list[tuple[Assignment, Shown]]] = defaultdict(list)
    for assignment, own in zip(assignments, shown, strict=True):
        by_round[assignment.round_id].append((assignment, own))
    for round_id, pairs in by_round.items():
        its_round = round_with_id(study, round_id)
        _add_pictures(its_round, pairs)
        if its_round.fields:
            values = fields.values_of_cases([each.image_id for each, _own in pairs], its_round.fields)
            for each, own in pairs:
                listed = values.get(each.image_id, {}).items()
                own["details"] = [
                    {"name": name, "title": fields.title_of(name), "value": value} for name, value in listed
                ]
        if len(rounds_of(study)) > 1:
            _add_round(study, its_round, pairs)
    return shown


def _add_pictures(its_round: Round, pairs: list[tuple[Assignment, Shown]]) -> None:
    several = [(each, own) for each, own in pairs if each.image.picture_count > 1]
    if not several:
        return  # even to build the query would add a seventh to the cost of a reading
    pictures = list(Picture.objects.filter(case__in=[each.image_id for each, _own in several]))
    for each, own in several:
        own["pictures"] = [
            {"url": reverse("api:assignment-picture", args=[each.pk, picture.position + 1]), "kind": picture.kind}
            for picture in pictures
            if picture.case_id == each.image_id and (not its_round.pictures or picture.kind in its_round.pictures)
        ]
        if own["pictures"]:
            own["image_url"] = own["pictures"][0]["url"]


def _add_round(study: Study, its_round: Round, pairs: list[tuple[Assignment, Shown]]) -> None:
    image_ids = [each.image_id for each, _own in pairs]
    advice = dict(Advice.objects.filter(round=its_round, image__in=image_ids).values_list("image", "shown"))
    followed = later_rounds.followed_at_once(study, its_round, image_ids)
    following = [each.image_id for each, _own in pairs if each.follows]
    theirs = Reading.objects.filter(assignment__member=pairs[0][0].member_id, assignment__occasion=0, is_current=True)
    earlier = list(
        theirs.filter(assignment__image__in=following).select_related("assignment", "drawing").order_by("-assignment")
    )
    for each, own in pairs:
        own |= {"round": {"number": its_round.number, "name": str(its_round)}, "is_followed": each.image_id in followed}
        if each.image_id in advice:
            own["advice"] = advice[each.image_id]
        of_case = [r for r in earlier if r.assignment.image_id == each.image_id and r.assignment_id < each.pk]
        if each.follows and of_case:
            own["after"] = of_case[0].assignment_id
            before = max(of_case, key=lambda reading: reading.assignment.round_id)
            # A washout is for forgetting. The first round follows only in a counterbalanced one.
            if its_round.timing in (Timing.AT_ONCE, Timing.AFTERWARDS):
                own["own"] = {"answers": codewords.answers_in(study.protocol, before.packed)}
                if study.protocol.drawn:
                    own["own"]["marks"] = marks.rles_of(study.protocol, before)
