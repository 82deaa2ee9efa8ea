"""Sentences that are stored in English with their figures, since JSON carries them, and are retold to each reader."""

import re
from functools import cache

from concordance.report.language import clinical_term, gettext, gettext_noop, localised

_TEMPLATES: list[str] = []
_NUMBER = re.compile(r"[\d,]+")


def stored_template(template: str) -> str:
    """Returns the `template` of a stored sentence, which `retold` knows from now on. Its placeholders are named."""
    _TEMPLATES.append(template)
    return template


PAIRS_LISTED = stored_template(
    "Only the %(n)s pairs that share the most images are listed. Means over pairs use them all."
)
UNUSED_QUESTIONS = stored_template("The reference has questions that the labels lack, which are not used: %(names)s.")
UNUSED_IMAGES = stored_template("The labels lack %(n)s of the reference's %(total)s images, such as %(names)s.")

ONE_VERIFIED = stored_template("Partial verification: 1 of %(total)s images has a reference, and %(reason)s")
SOME_VERIFIED = stored_template("Partial verification: %(n)s of %(total)s images have a reference, and %(reason)s")
VERIFIED_BY_ANSWER = gettext_noop(
    "which ones depends on the majority's answer. "
    "Sensitivity, specificity and accuracy are biased; PPV and NPV are less affected."
)
CALLS = (gettext_noop("negative"), gettext_noop("positive"))
CALLED_ON_IT = stored_template(
    "the majority vote was %(call)s on it. %(measure)s is meaningful; sensitivity, specificity and accuracy are not."
)
CALLED_ON_EACH = stored_template(
    "the majority vote was %(call)s on each of them. "
    "%(measure)s is meaningful; sensitivity, specificity and accuracy are not."
)
CALLED_ON_SOME = stored_template(
    "the majority vote was %(call)s on %(n)s of them and tied on the rest. "
    "%(measure)s is meaningful; sensitivity, specificity and accuracy are not."
)

TOO_FEW_WINS = stored_template(
    "Dawid-Skene needs two answers that each win the vote on %(n)s images to learn how raters err, "
    "so the majority is used."
)
ANSWERS_CONFUSED = stored_template(
    "Dawid-Skene's fit goes against the vote on %(n)s of %(total)s images, "
    "a sign that it has confused the answers, so the majority is used."
)
TOO_FEW_LESIONS = stored_template("Fewer than %(n)s lesions or patients have both a dermoscopic picture and an answer.")

OF_GROUND_TRUTH = stored_template("Ground truth %(names)s: %(reason)s")
TOO_FEW_POSITIVES = stored_template(
    "%(title)s has too few positives to learn: %(n)s, where %(total)s from different lesions or patients are needed."
)
TOO_FEW_NEGATIVES = stored_template(
    "%(title)s has too few negatives to learn: %(n)s, where %(total)s from different lesions or patients are needed."
)


def retold(sentence: str | None) -> str:
    """Returns a stored `sentence` in the reader's language. One that is in no catalogue stays as it is."""
    if not sentence:
        return ""
    for template in _TEMPLATES:
        if match := _pattern(template).fullmatch(sentence):
            return gettext(template) % {name: _part(name, text) for name, text in match.groupdict().items()}
    return gettext(sentence)


@cache
def _pattern(template: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"%\\\((\w+)\\\)s", r"(?P<\1>.+?)", re.escape(template)), re.DOTALL)


def _part(name: str, text: str) -> str:
    if name in ("reason", "call", "measure"):
        return retold(text)
    if name == "title":
        return clinical_term(text)
    return localised(text) if name != "names" and _NUMBER.fullmatch(text) else text
