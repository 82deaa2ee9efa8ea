"""Text that is stored in English, as a page shows it, and the languages on offer. Every template has these."""

from django import template

from annotations.classifiers import plans
from annotations.classifiers.models import Experiment
from annotations.languages import LANGUAGES
from annotations.referrals.lesion_text import detail_in_words, site_in_words
from annotations.studies.erasure.holds import CLOSED_CASE_REASON, HELD_REASON
from concordance.report.language import clinical_term
from concordance.report.stored_sentences import retold

register = template.Library()
register.filter("retold", retold)
register.filter("clinical_term", clinical_term)
register.filter("truth_title", plans.title_of)
register.filter("site_in_words", site_in_words)
register.filter("detail_in_words", detail_in_words)


@register.filter
def held_reason(reason: str) -> str:
    """Why an image is excluded. What a manager typed stays as it is."""
    return retold(reason) if reason in (HELD_REASON, CLOSED_CASE_REASON) else reason


@register.filter
def comparison_title(experiment: Experiment) -> str:
    return plans.comparison_title(experiment.plan["a"], experiment.plan["b"])


@register.simple_tag
def languages_by_own_name() -> list[tuple[str, str]]:
    """Django's own tag translates the names, which hides a language from someone who reads only that one."""
    return list(LANGUAGES.items())
