"""Single rows that every submission reads afresh."""

from annotations.compiled import Compiled
from annotations.studies.models import Assignment, Case, Member

assignment = Compiled(lambda pk: Assignment.objects.filter(pk=pk))
member = Compiled(lambda pk: Member.objects.filter(pk=pk))
image = Compiled(
    lambda pk: Case.objects.filter(pk=pk).only(
        "study", "number", "is_training", "excluded_reason", "repeat_draw", "picture_count"
    )
)
