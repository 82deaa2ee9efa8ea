from annotations.rounds import findings
from annotations.studies.deferring import deferrable

deferrable(findings.FINDINGS_JOB)(findings.findings_json)
