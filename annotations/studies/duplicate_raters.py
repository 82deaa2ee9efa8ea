"""Members whose names suggest that they are one person. Only a manager decides that they are."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

from annotations.studies.models import Member

TITLES = {"dr", "dra", "doctor", "prof", "professor", "md", "phd", "mr", "mrs", "ms"}
MOST_ALIKE = 10  # more members of one name than this are a naming scheme


def _spellings(name: str) -> Iterator[str]:
    """Without case, accents, punctuation, titles or the "(2)" of a name that was taken; in either order of words."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    words = [word for word in re.findall(r"[^\W_]+", re.sub(r" \(\d+\)$", "", letters)) if word not in TITLES]
    if not words:
        return
    if any(word.isdecimal() for word in words[:-1]):  # "1-12" is not "11-2"
        yield " ".join(words)
        return
    yield "".join(words)
    if not words[-1].isdecimal():
        yield "".join(sorted(words))


def likely_duplicates(members: Iterable[Member]) -> list[tuple[Member, Member]]:
    """Pairs of a duplicate, who has no login, and the member to merge them into. Give members with their users."""
    by_spelling = defaultdict(list)
    for member in members:
        user = member.user
        names = (member.name, user.username, user.get_full_name(), user.email) if user else (member.name,)
        for spelling in {spelling for name in names for spelling in _spellings(name)}:
            by_spelling[spelling].append(member)
    pairs = {
        (duplicate, into)
        for alike in by_spelling.values()
        if len(alike) <= MOST_ALIKE
        for duplicate, into in combinations(sorted(alike, key=_claim_to_stay), 2)
        if duplicate.user_id is None
    }
    return sorted(pairs, key=lambda pair: (pair[1].pk, pair[0].pk))


def _claim_to_stay(member: Member) -> tuple[bool, int, int]:
    return member.user_id is not None, member.done, -member.pk
