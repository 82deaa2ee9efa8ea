from annotations.studies.deferring import deferrable
from annotations.studies.models import Study
from frontend.publishing import REPORT_JOB


@deferrable(REPORT_JOB)
def report(study: Study, job_id: int | None, *, real_names: bool, reasons: str = "") -> object:
    from frontend.publishing.rendering import render_report  # slow to import, and most commands never need it

    return render_report(study, real_names=real_names, reasons=reasons, made=job_id)
