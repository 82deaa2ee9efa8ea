"""Which images of a study must stay on one side of any split."""

from annotations.studies.models import Case, Study
from annotations.studies.near_duplicates import near_duplicate_groups
from concordance.learning.splits import linked_groups


def groups_of(study: Study, *, linked_only: bool = False) -> dict[int, str]:
    """By image id. Excluded and training images are here too, since one may be all that links two others.

    A group's name is made of the hospital's own identifiers, and must never be published. `linked_only` may leave
    out the images that nothing can link to another.
    """
    cases, duplicates = Case.objects.present().filter(study=study), near_duplicate_groups(study)
    if linked_only and not duplicates:
        cases = cases.exclude(lesion="", patient="")
    rows = list(cases.values_list("pk", "name", "lesion", "patient"))
    name_of = {pk: name for pk, name, _, _ in rows}
    lesions, patients = [row[2] for row in rows], [row[3] for row in rows]
    twins = [[name_of[pk] for pk in copies if pk in name_of] for copies in duplicates]
    return dict(zip(name_of, linked_groups(list(name_of.values()), lesions, patients, twins=twins), strict=True))
