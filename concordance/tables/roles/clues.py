"""What a name looks like: a question's, a rater's, an image's or a round's."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Literal

from concordance.protocol.shipped import DIAGNOSIS_NAMES
from concordance.protocol.spelling import BINARY_WORDS
from concordance.tables import headers
from concordance.tables.diagnoses import known_diagnosis
from concordance.tables.headers import header_key, words_of
from concordance.tables.image_names import match_images
from concordance.tables.inquiry import Inquiry
from concordance.tables.names import image_key, unaccented
from concordance.tables.questions import is_known_question, match_question
from concordance.text import folded

Axis = Literal["question", "rater", "round", ""]

_QUESTION_WORDS = frozenset(
    "network reticulum ulcer ulceration ulcerated erosion erosions vessel vessels vascular telangiectasia globule "  # noqa: SIM905
    "globules dots streaks pseudopods veil pigment pigmented pigmentation regression structureless blotch blotches "
    "nests ovoid spoke maple arborizing cysts milia lacunae crust scale scaling erythema pattern asymmetry symmetry "
    "border colour color colours colors diameter diagnosis dx grade score severity confidence quality malignant "
    "malignancy benign management label rating question criterion criteria feature features diagnóstico".split()
)
_RATER_WORDS = frozenset(
    "dr dra doc prof derm derma gp rad path expert resident student nurse trainee consultant senior junior novice "  # noqa: SIM905
    "obs".split()
).union(headers.RATER, headers.RATER_STAND_INS) - {"name"}
_ROUND_WORDS = frozenset(
    "pre post before after first second test retest baseline followup unaided aided time visit week day read "  # noqa: SIM905
    "sheet hoja tabelle feuil batch part set".split()
).union(headers.ROUND, headers.OCCASION, headers.ARM)
_TRUTH_WORDS = frozenset(
    "gold truth true reference ref biopsy biopsia histo histology histological histologic histopathology "  # noqa: SIM905
    "histopathological histologia pathology final definitive confirmed actual target outcome result".split()
)
_CHECKING_WORDS = frozenset(
    "correct incorrect match matches mismatch discordant concordant include included exclude excluded done "  # noqa: SIM905
    "checked completed reviewed valid fold split duplicate time seconds minutes duration acierto".split()
)
_NO_NAME_WORDS = frozenset(
    "biopsied biopsed ulcerated class category status certainty difficulty difficult size type group "  # noqa: SIM905
    "weight number num nr".split()
)
_NUMBERED_IMAGE = re.compile(r"(isic|pic|picture|img|image|imagen|photo|foto|case|caso|lesion|pat|dsc|slide)_?[0-9].*")


def is_question(name: str, inquiry: Inquiry) -> bool:
    if is_known_question(inquiry.protocol, name) or re.fullmatch(r"q_?[0-9]+", header_key(name)):
        return True
    return bool(_QUESTION_WORDS.intersection(words_of(name))) or is_disease(name)


def is_disease(name: str) -> bool:
    return known_diagnosis(name) is not None or folded(name) in ("keratosis", "carcinoma", "benign", "malignant")


def is_rater(name: str, inquiry: Inquiry) -> bool:
    if unaccented(name) in inquiry.rater_spellings or re.fullmatch(r"[dr]_?[0-9]+", header_key(name)):
        return True
    return bool(_RATER_WORDS.intersection(words_of(name)))


def names_a_rater(name: str, inquiry: Inquiry) -> bool:
    """Stricter than `is_rater`, for what would otherwise be an image, as D1 may be."""
    first = set(words_of(name)[:1]) - {"path"}  # also of a file, or for pathology
    return unaccented(name) in inquiry.rater_spellings or bool(first & _RATER_WORDS)


def suggests_truth(name: str) -> bool:
    return not _TRUTH_WORDS.isdisjoint(map(unaccented, words_of(name)))


def suggests_checking(name: str) -> bool:
    """Whether a column of this name is about the work of reading, and not about what was seen."""
    return not _CHECKING_WORDS.isdisjoint(words_of(name))


def suggests_no_person(name: str) -> bool:
    words = words_of(name)
    is_count = len(words) > 1 and words[0] == "n" and is_disease_or_answer(words[1])
    is_thing = not (_NO_NAME_WORDS | _QUESTION_WORDS).isdisjoint(words)
    return is_count or is_thing or suggests_truth(name) or suggests_checking(name)


def is_disease_or_answer(name: str) -> bool:
    return is_disease(name) or (folded(name) in BINARY_WORDS and name.isalpha())


def is_profession(name: str) -> bool:
    return header_key(name) in _RATER_WORDS


def is_round(name: str) -> bool:
    return bool(re.fullmatch(r"t?[0-9]+", header_key(name)) or _ROUND_WORDS.intersection(words_of(name)))


def is_derived(name: str, inquiry: Inquiry) -> bool:
    """Whether a column of this name is worked out from the raters' own."""
    if unaccented(name) in inquiry.rater_spellings:
        return False
    return bool(headers.DERIVED.intersection(words_of(name))) or header_key(name) in ("n", "final", "result")


def images_among(names: Sequence[str], inquiry: Inquiry) -> list[str]:
    found = match_images(map(image_key, names), inquiry.known_images) if inquiry.known_images else {}
    return [
        name
        for name in names
        if image_key(name) != name.strip() or _NUMBERED_IMAGE.fullmatch(header_key(name)) or found.get(image_key(name))
    ]


def most(names: Collection[str], looks_so: Callable[[str], bool]) -> bool:
    return sum(map(looks_so, names)) > len(names) / 2


def axis_of(names: Collection[str], inquiry: Inquiry) -> Axis:
    """What these names are, if they show it."""
    if most(names, lambda name: is_rater(name, inquiry)):
        return "rater"
    if most(names, is_round):
        return "round"
    return "question" if look_like_questions(names, inquiry) else ""


def look_like_questions(names: Collection[str], inquiry: Inquiry) -> bool:
    """A word that all share says nothing, as in dx_Ana and dx_Luis. Nor do a few initials, such as ML and AT."""
    shared = set.intersection(*(set(words_of(name)) for name in names)) if len(names) > 1 else set()
    if inquiry.protocol and sum(bool(match_question(inquiry.protocol, name)) for name in names) >= min(2, len(names)):
        return True
    if all(re.fullmatch(r"q_?[0-9]+", header_key(name)) for name in names):
        return True
    own = [" ".join(word for word in words_of(name) if word not in shared) for name in names]
    found = [name for name in own if name and is_question(name, inquiry)]
    if all(len(name) <= 3 and name not in (*DIAGNOSIS_NAMES, "dx") for name in found):
        return len(found) >= 3
    return len(found) >= min(3, (len(names) + 1) // 2)


def raters_come_first(first: Collection[str], second: Collection[str], inquiry: Inquiry) -> bool | None:
    """Of two sets of names, one of raters and one of questions. None if they do not show which is which."""
    axes = axis_of(first, inquiry), axis_of(second, inquiry)
    if axes[0] == axes[1] or "round" in axes:
        return None
    if "question" not in axes and any(all(re.fullmatch(r"[rR]_?[0-9]", n) for n in side) for side in (first, second)):
        return None  # Ana_R1 is rather a round than a rater
    return axes[0] == "rater" or axes[1] == "question"
