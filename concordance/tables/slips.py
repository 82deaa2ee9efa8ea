"""What a slip of the hand or a private code looks like among a question's answers or a table's names."""

import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from itertools import pairwise

from concordance.protocol.spelling import BINARY_WORDS, answer_key, number
from concordance.tables.diagnoses import known_diagnosis
from concordance.tables.names import unaccented
from concordance.text import folded

STRAY_SHARE = 0.02
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
# What a spreadsheet makes of a range such as 1-2.
_MADE_A_DATE = re.compile(
    r"\d{1,2}-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|ene|abr|ago|dic)|\d{4}-\d\d-\d\d.*", re.IGNORECASE
)
_MISSING_CODE = re.compile(r"-?(9{1,4}|9{1,3}[78]|8{2,4}|7{2,4})")
_NO_ANSWER_WORDS = re.compile(
    r"[-–—._*/]+|\?+|n[./]?[adk]|unk(nown)?|missing|blank|skip(ped)?|no (answer|data|response|image)|pending|tb[dc]"
    r"|not (done|seen|read|rated|asked|answered|assess(ed|able)|evaluable|available|applicable|performed)"
    r"|(can ?not|can'?t|unable to) (tell|say|assess|judge)|(don'?t|do not) know|un(readable|gradable|assessable)"
    r"|no (valorable|evaluable)|desconocido|ns/nc"
)


def is_missing_code(text: str) -> bool:
    """Statistics packages mark a missing value with a negative number, or with nines."""
    value = number(text)
    return value is not None and (value < 0 or bool(_MISSING_CODE.fullmatch(answer_key(text))))


def strays(uses: Mapping[str, int]) -> list[str]:
    """The answers that are unlike the others. Taking one for an answer would change every figure."""
    found = [text for text in uses if _SPREADSHEET_ERROR.fullmatch(text) or _may_mean_no_answer(text)]
    if len(dates := list(filter(_MADE_A_DATE.fullmatch, uses))) < len(uses):
        found += dates
    rest = {text: count for text, count in uses.items() if text not in found}
    return found + _stray_words(rest) + _stray_numbers(rest) + list(misspellings(rest))


def _may_mean_no_answer(text: str) -> bool:
    return bool(_NO_ANSWER_WORDS.fullmatch(folded(text) or text)) and not known_diagnosis(text)


def _stray_words(uses: Mapping[str, int]) -> list[str]:
    words = [text for text in uses if not re.match(r"[^\w]?\d", text) and answer_key(text) not in BINARY_WORDS]
    coded = uses.keys() - words
    is_rare = sum(uses[word] for word in words) <= STRAY_SHARE * sum(uses.values())
    are_marks = any(map(str.isdigit, coded)) and not any(letter.isalpha() for word in words for letter in word)
    return words if coded and (is_rare or are_marks or coded == {"0", "1"}) else []


def _stray_numbers(uses: Mapping[str, int]) -> list[str]:
    """Codes that stand apart from the run of a scale."""
    numbers: dict[Decimal, str] = {value: text for text in uses if (value := number(text)) is not None}
    if len(uses) < 2 or not numbers:
        return []
    if len(numbers) < len(uses) / 2 or (len(numbers) == 1 and is_missing_code(*numbers.values())):
        is_among_words = all(not any(map(str.isdigit, text)) for text in uses if text not in numbers.values())
        return [text for text in numbers.values() if is_missing_code(text) or (is_among_words and text == "0")]
    ordered = sorted(numbers)
    negative = [value for value in ordered if value < 0]
    is_two_sided = len(negative) > 1 and all(high - low <= 1 for low, high in pairwise(negative))
    found = [] if is_two_sided else negative
    for at in range(len(negative) + 1, len(ordered)):
        apart = [numbers[value] for value in ordered[at:]]
        is_rare = sum(uses[text] for text in apart) <= STRAY_SHARE * sum(uses.values())
        is_far = ordered[at] - ordered[at - 1] >= max(Decimal(3), ordered[at - 1] - ordered[len(negative)])
        if is_far and (is_rare or all(map(is_missing_code, apart))):
            found += ordered[at:]
            break
    return [numbers[value] for value in found]


def misspellings(uses: Mapping[str, int]) -> dict[str, str]:
    """Each rare text that is one slip away from a far commoner one, with that one."""
    found = {}
    for text, count in uses.items():
        commoner: Collection[str] = [other for other in uses if uses[other] >= 4 * max(count, 1)]
        twin = next((other for other in commoner if _one_slip_apart(unaccented(text), unaccented(other))), None)
        if twin is not None and not known_diagnosis(text):
            found[text] = twin
    return found


def _one_slip_apart(one: str, other: str) -> bool:
    """A letter changed, added, dropped or swapped, in a word that is no mere number or initial."""
    if one == other:
        return True
    if one.count(" ") != other.count(" "):
        return one.replace(" ", "") == other.replace(" ", "")
    differing = [pair for pair in zip(one.split(), other.split(), strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    short, long = sorted(differing[0], key=len)
    if len(short) < 3 or not (short + long).isalpha() or long == f"a{short}":  # typical and atypical
        return False
    if len(long) == 3 and not (known_diagnosis(short) or known_diagnosis(long)):
        return False
    at = next((at for at, (left, right) in enumerate(zip(short, long, strict=False)) if left != right), len(short))
    swapped = short[:at] + short[at : at + 2][::-1] + short[at + 2 :]
    return long == swapped or long[at + 1 :] in (short[at:], short[at + 1 :])
