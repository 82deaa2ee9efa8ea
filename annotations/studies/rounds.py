"""A study's rounds, and which readings stand for each."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _

from annotations.studies.models import Advice, AdviceKind, Picture, Reading, Round, Study
from concordance.errors import InputError


def rounds_of(study: Study) -> Sequence[Round]:
    """In order. It costs a simple study no query, and any other one for each `study` that it is given."""
    if not study.rounds_version:
        return [Round(pk=study.first_round_id, study_id=study.pk, number=1)]
    version, rounds = vars(study).get("_rounds", (0, ()))
    if version != study.rounds_version:
        rounds = list(Round.objects.filter(study=study).order_by("number"))
        vars(study)["_rounds"] = study.rounds_version, rounds
    return list(rounds)


def has_rounds(study: Study) -> bool:
    return bool(study.rounds_version) and len(rounds_of(study)) > 1


def round_numbered(study: Study, number: int) -> Round:
    if not 1 <= number <= len(rounds_of(study)):
        raise InputError(_("The study has no round %d.") % number)
    return rounds_of(study)[number - 1]


def round_with_id(study: Study, pk: int | None) -> Round:
    """The first, if none has it."""
    rounds = rounds_of(study)
    return next((each for each in rounds if each.pk == pk), rounds[0])


def truth_round(study: Study) -> Round:
    return round_with_id(study, study.truth_round_id)


def is_counterbalanced(study: Study) -> bool:
    return any(each.counterbalanced for each in rounds_of(study))


def about_truth_round(study: Study) -> dict[str, str | bool]:
    """For results that leave the product. A simple study has nothing to say."""
    chosen = truth_round(study)
    is_blind = chosen.number == 1 and not is_counterbalanced(study)
    return {"truth_round": chosen.key, "truth_round_blind": is_blind} if has_rounds(study) else {}


def covered_by(each: Round, image: str = "pk") -> Q:
    """The cases that a round has something to show for. `image` is the field that names the case."""
    covered = Q()
    if each.pictures:
        covered &= Q(Exists(Picture.objects.filter(case=OuterRef(image), kind__in=each.pictures)))
    if each.advice:
        covered &= Q(Exists(Advice.objects.filter(round=each, image=OuterRef(image))))
    return covered


def standing_in(study: Study, chosen: Round | None = None) -> Q:
    """The readings that stand for a round: by default, the one that gives the ground truth.

    A Delphi round asks only about disputed cases, so there each rater's earlier answer stands until they give another.
    """
    rounds = rounds_of(study)
    if len(rounds) == 1:
        return Q()
    chain = [chosen or truth_round(study)]
    while chain[-1].advice == AdviceKind.VOTES:
        chain.append(rounds[chain[-1].number - 2])
    if len(chain) == 1:
        return Q(assignment__round=chain[0].pk)
    in_chain = Q(assignment__round__in=[each.pk for each in chain])
    replaced = Reading.objects.filter(
        in_chain,
        assignment__member=OuterRef("assignment__member"),
        assignment__image=OuterRef("assignment__image"),
        assignment__round__gt=OuterRef("assignment__round"),  # ids rise with the rounds' numbers
        assignment__occasion=0,
        is_counted=True,
        flag="",
    )
    return in_chain & Q(~Exists(replaced))
