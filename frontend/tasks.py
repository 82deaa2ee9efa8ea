from functools import partial

from annotations.jobs.registry import job_kind
from annotations.jobs.run import Run
from annotations.releases.prepared import fill
from frontend.publishing import REPORT_JOB


@job_kind(REPORT_JOB, seconds=600)  # a quick kind, so that it never waits behind a fit
def report(run: Run, *, real_names: bool, reasons: str = "") -> None:
    from frontend.publishing.rendering import render_report  # slow to import, and most commands never need it

    fill(run, partial(render_report, real_names=real_names, reasons=reasons, made=run.job.pk))
