from annotations.ability import services
from annotations.ability.models import Assessment
from annotations.studies.models import Study
from annotations.studies.removal.registry import goes_with_study


@goes_with_study(Assessment)
def delete_assessments(study: Study) -> None:
    """The study has no readings, so any fit is to an import that was undone."""
    for assessment in study.assessments.all():
        services.delete_fits(assessment)
        assessment.delete()
