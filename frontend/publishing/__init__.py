"""Exports, releases and the report."""

REPORT_JOB = "publishing.report"
