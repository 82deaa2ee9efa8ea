"""Which readings the statistics use. Join each condition here with `rounds.standing_in`."""

from django.db.models import Exists, OuterRef, Q

from annotations.studies import codewords
from annotations.studies.models import Reading, Study
from annotations.studies.rounds import standing_in
from concordance.agreement.retest import Uncorrected

ANALYSED = Q(
    assignment__member__excluded_reason="", assignment__image__excluded_reason="", assignment__image__is_training=False
)
UNFLAGGED = Q(is_counted=True, flag="")  # a rater who found the image unusable gives no vote on it

_of_the_same_pair = Reading.objects.filter(
    assignment__member=OuterRef("assignment__member"),
    assignment__image=OuterRef("assignment__image"),
    assignment__round=OuterRef("assignment__round"),
)
_HAS_A_FIRST = Exists(_of_the_same_pair.filter(UNFLAGGED, assignment__occasion=0))

VOTES = ANALYSED & UNFLAGGED & Q(assignment__occasion=0)
IN_STATISTICS = ANALYSED & UNFLAGGED & (Q(assignment__occasion=0) | _HAS_A_FIRST)


def uncorrected_readings(study: Study, among: Q) -> list[Uncorrected]:
    """First readings and repeats whose answers were changed once the repeat was made, as they stood then.

    `among` selects the study's readings, or those of some of its images.
    An imported correction mends a slip in a table, not in a reading, and so stands.
    """
    repeats = Reading.objects.filter(IN_STATISTICS, standing_in(study), among, assignment__occasion=1)
    corrected = _of_the_same_pair.filter(is_counted=True, revision__gt=1, imported=False)
    pairs = repeats.filter(Exists(corrected)).values_list("assignment__image", "assignment__member")
    revisions: dict[tuple[int, int], list[Reading]] = {pair: [] for pair in pairs}
    if not revisions:
        return []
    theirs = Reading.objects.filter(
        assignment__image__in=pairs.values("assignment__image"),
        assignment__occasion__lte=1,
        assignment__follows=False,
        stale=False,
    )
    for reading in theirs.select_related("assignment__image", "assignment__member").order_by("pk"):
        revisions.get((reading.assignment.image_id, reading.assignment.member_id), []).append(reading)
    return [found for readings in revisions.values() for found in _as_answered(study, readings)]


def _as_answered(study: Study, readings: list[Reading]) -> list[Uncorrected]:
    """`readings` are every revision of one rater's two readings of an image, in the order that they were stored."""
    counted = {reading.assignment.occasion: reading for reading in readings if reading.is_counted}
    then: dict[int, Reading] = {}
    for reading in readings:
        if not reading.flag and (len(then) < 2 or reading.imported):
            then[reading.assignment.occasion] = reading
    return [
        Uncorrected(
            image=reading.assignment.image.name,
            rater=reading.assignment.member.name,
            repeat=bool(occasion),
            answers=codewords.answer_mapping(study.protocol, codewords.unpack(study.protocol, reading.packed)),
        )
        for occasion, reading in then.items()
        if reading.packed != counted[occasion].packed
    ]
