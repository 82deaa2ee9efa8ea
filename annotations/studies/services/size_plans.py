"""The plan of a study's size, which its report cites."""

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.studies.models import SizePlan, Study
from annotations.studies.services.revisions import locked
from annotations.studies.services.studies import has_readings
from concordance.planning.plans import Plan
from concordance.to_json import to_json


def latest_plan(study: Study) -> SizePlan | None:
    return study.size_plans.order_by("pk").last()


def save_plan(*, study: Study, plan: Plan, actor: User) -> None:
    content = to_json(plan)
    with locked(study.pk) as fresh:
        if (last := latest_plan(fresh)) is None or last.content != content:
            fresh.size_plans.create(content=content, before_readings=not has_readings(fresh))
            audit(actor, "plan.saved", fresh.subject, raters=plan.raters, images=plan.images)
