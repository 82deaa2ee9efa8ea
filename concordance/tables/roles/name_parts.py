"""Columns whose names have two parts, such as Ash_network: a rater or an image, and a question."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from concordance.tables import headers
from concordance.tables.headers import header_key
from concordance.tables.mapping import Column
from concordance.tables.roles.casting import IGNORED, Casting

Parts = dict[int, tuple[str, str]]

_JOINT = re.compile(r"[\s_.:/|()\[\]-]+|(?<=[a-z])(?=[A-Z])|(?<=[0-9])(?=[A-Za-z])")
_MOST_JOINTS = 40


def _splits(name: str) -> Iterator[tuple[str, str]]:
    name = name.rstrip(")]") if name.count("(") + name.count("[") == 1 else name
    for _, joint in zip(range(_MOST_JOINTS), _JOINT.finditer(name), strict=False):
        if joint.start() and joint.end() < len(name):
            yield name[: joint.start()], name[joint.end() :]


def _best_splits(names: Mapping[int, str], least: int) -> Parts:
    """Each name's split whose parts most others share. `least` is how many must share the rarer part."""
    splits = {column: list(_splits(name)) for column, name in names.items()}
    firsts, seconds = (Counter(header_key(split[at]) for each in splits.values() for split in each) for at in (0, 1))

    def sharing(split: tuple[str, str]) -> tuple[int, int]:
        low, high = sorted((firsts[header_key(split[0])], seconds[header_key(split[1])]))
        return low, high

    best = {column: max(each, key=sharing) for column, each in splits.items() if each}
    return {column: split for column, split in best.items() if sharing(split) >= (least, 2)}


def sides(parts: Parts) -> tuple[list[str], list[str]]:
    firsts, seconds = zip(*parts.values(), strict=True)
    return list(dict.fromkeys(firsts)), list(dict.fromkeys(seconds))


def _crossed(names: Mapping[int, str]) -> Parts:
    """The parts, where the names pair nearly each of some things with each of some others."""
    parts = _best_splits(names, least=2)
    if len(parts) < 4:
        return {}
    firsts, seconds = ({header_key(name) for name in side} for side in sides(parts))
    if len(parts) < 0.7 * len(firsts) * len(seconds):
        return {}
    # A question that only one rater was asked still has that rater's name in it.
    for column in names.keys() - parts.keys():
        for split in _splits(names[column]):
            if header_key(split[0]) in firsts or header_key(split[1]) in seconds:
                parts[column] = split
                break
    return parts


def loosely_crossed(names: Mapping[int, str]) -> Parts:
    """The parts, where every name shares one of its two with another, and neither is common to all."""
    parts = _best_splits(names, least=1)
    return parts if len(parts) == len(names) > 2 and min(map(len, sides(parts))) > 1 else {}


def with_one_in_common(names: Mapping[int, str]) -> tuple[str, dict[int, str]]:
    """The part that all names share, as BCC in Ash_BCC and Birch_BCC, and each one's own."""
    parts = _best_splits(names, least=1)
    if len(parts) == len(names) > 1:
        for at, side in enumerate(sides(parts)):
            if len(side) == 1:
                return side[0], {column: split[1 - at] for column, split in parts.items()}
    return "", dict(names)


def parts_of(casting: Casting) -> Parts:
    titles = casting.answer_titles
    return {at: parts for at, parts in casting.tiers.items() if at in titles} or _crossed(titles)


def beside_answers(role: Column) -> Column:
    """Among a rater's questions may stand their comments, or the time that they took."""
    key = header_key(role.question)
    if key in headers.COMMENT:
        return Column("comment", rater=role.rater, image=role.image, round=role.round)
    return IGNORED if key in headers.NEVER_ANSWERS or key in headers.BOOKKEEPING else role
