from tests.installation import wait_until

ASK = """
from annotations.studies import size
from benchmarks.big_study import big_study
from frontend.publishing.rendering import report_or_job
size.MOST_IMAGES = 0.5
report_or_job(big_study("bcc", 20), real_names=False, reasons="", made=None)
"""
READ = "from annotations.studies.models import KeptOutcome; print(KeptOutcome.objects.get().content)"


def test_a_real_worker_writes_a_report(one_machine):
    one_machine.python(ASK)
    wait_until(lambda: "GRRAS checklist" in one_machine.python(READ), every=1)
