"""The words of a protocol, which can be amended while its questions and answers stay what they are."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from concordance.protocol.protocol import Protocol
from concordance.text import folded

PARTS = ("label", "definition", "group")
Wording = Mapping[tuple[str, str], str]  # by a question's key, and one of PARTS


class Amendment(NamedTuple):
    key: str
    part: str
    old: str
    new: str


def _worded(data: dict[str, Any]) -> Iterator[tuple[dict[str, Any], tuple[str, ...]]]:
    """Each entry of a protocol's JSON that has words, and which."""
    for entry in data["questions"]:
        if "part_of" in entry:
            yield entry["part_of"], PARTS[:2]
        yield entry, PARTS


def wording_of(protocol: Protocol) -> Wording:
    return {(entry["key"], part): entry.get(part, "") for entry, parts in _worded(protocol.to_dict()) for part in parts}


def reworded(protocol: Protocol, wording: Wording) -> Protocol:
    """What `wording` does not name stays."""
    data = protocol.to_dict()
    for entry, parts in _worded(data):
        entry.update({part: wording[entry["key"], part] for part in parts if (entry["key"], part) in wording})
    return Protocol.from_dict(data)


def shared_titles(protocol: Protocol) -> set[str]:
    """The names that several questions have."""
    uses = Counter(folded(each.written_title) for each in protocol.questions)
    return {each.written_title for each in protocol.questions if uses[folded(each.written_title)] > 1}


def amendments(old: Protocol, new: Protocol) -> list[Amendment]:
    before, after = wording_of(old), wording_of(new)
    return [Amendment(*place, before[place], text) for place, text in after.items() if before.get(place, text) != text]
