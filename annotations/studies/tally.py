"""What became of all that raters submitted: the readings that the results use, and the rest by name."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q

from annotations.database import consistent_read
from annotations.studies import selectors
from annotations.studies.counted_readings import VOTES
from annotations.studies.models import Assignment, Reading, Stage, Study
from annotations.studies.rounds import has_rounds, standing_in


@dataclass(frozen=True)
class Tally:
    """The first seven add up to `submitted`. Excluded images are in none of them."""

    counted: int
    repeats: int
    training: int
    flagged: int
    too_late: int
    by_excluded_raters: int
    other_rounds: int

    submitted: int


def tally_of(study: Study) -> Tally:
    """`counted` is the number of `VOTES`, found from the counters less the few that are none, so as not to walk all."""
    with consistent_read():
        members = list(study.members.all())
        included = [member for member in members if not member.excluded_reason]
        done = Assignment.objects.filter(stage=Stage.DONE, member__excluded_reason="")
        training = done.filter(image__in=study.images.filter(is_training=True, excluded_reason="")).count()
        flagged = (
            selectors.rare_readings(~Q(flag=""))
            .filter(
                is_counted=True,
                assignment__member__in=included,
                assignment__occasion=0,
                assignment__image__excluded_reason="",
                assignment__image__is_training=False,
            )
            .count()
        )
        in_time = Exists(Reading.objects.filter(is_counted=True, assignment=OuterRef("assignment")))
        too_late = selectors.late_readings(study).filter(~in_time, assignment__occasion=0).count()
        votes = Reading.objects.filter(VOTES, standing_in(study), assignment__member__in=included)
        in_truth_round = votes.count() if has_rounds(study) else None
    submitted, by_included = (sum(member.done for member in group) for group in (members, included))
    repeats = sum(member.repeat_count for member in included)
    in_any_round = by_included - repeats - training - flagged - too_late
    counted = in_any_round if in_truth_round is None else in_truth_round
    return Tally(
        counted=counted,
        other_rounds=in_any_round - counted,
        repeats=repeats,
        training=training,
        flagged=flagged,
        too_late=too_late,
        by_excluded_raters=submitted - by_included,
        submitted=submitted,
    )


def flagged_images(study: Study) -> int:
    """How many images, not yet excluded, carry a rater's flag."""
    flags = selectors.rare_readings(~Q(flag="")).filter(is_current=True, assignment__member__study=study)
    return flags.filter(assignment__image__excluded_reason="").values("assignment__image").distinct().count()
