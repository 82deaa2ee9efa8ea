from annotations.consensus import predictions
from annotations.consensus.models import Decision, PictureFit, PictureScores, PredictionSet, Result, ResultPart
from annotations.studies.erasure.registry import Erasure, discards, erases
from annotations.studies.models import Study


@discards(Result, ResultPart)
def discard_result(study: Study) -> None:
    """It holds every reading, and the recompute that would replace it may fail."""
    Result.objects.filter(study=study).only("pk").delete()


@discards(PictureFit, PictureScores)
def discard_picture_fit(study: Study) -> None:
    """Every score was learned partly from the image."""
    PictureFit.objects.filter(study=study).delete()


@erases(Decision)
def delete_decisions(erasure: Erasure) -> None:
    Decision.objects.filter(study=erasure.study, image__in=erasure.image_ids).delete()
    erasure.mentions.blank(erasure.study.decisions.all(), "reason")


@erases(PredictionSet)
def clear_predictions(erasure: Erasure) -> None:
    predictions.forget_numbers(erasure.study, set(erasure.numbers))
    sets = erasure.study.prediction_sets
    erasure.mentions.blank(sets.all(), "description")
    for pk, name in list(sets.values_list("pk", "name")):
        if (blanked := erasure.mentions.blanked(name)) != name:  # with its id, since names are unique
            sets.filter(pk=pk).update(name=f"{pk} {blanked}"[: PredictionSet.MAX_NAME_LENGTH])
