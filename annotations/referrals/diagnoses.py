"""What can safely be told from a diagnosis in free text. Whatever is not recognised is another diagnosis."""

import re
import unicodedata

from concordance.protocol.shipped import bcc

_SPELLINGS = {
    bcc.FULL_NAME: bcc.ABBREVIATION,
    "squamous cell carcinoma": "scc",
    "naevus": "nevus",
    "seborrhoeic": "seborrheic",
    "haemangioma": "hemangioma",
}


def _words(diagnosis: str) -> list[str]:
    """A sign such as ? or / is a word too, since it changes the meaning. So is a dash that joins no two words."""
    text = unicodedata.normalize("NFKC", diagnosis).casefold()
    text = " ".join(re.findall(r"\w+|[^\w\s,.()]", re.sub(r"(?<=\w)-(?=\w)", " ", text)))
    for spelling, usual in _SPELLINGS.items():
        text = re.sub(rf"\b{spelling}\b", usual, text)
    return text.split()


def names_bcc(diagnosis: str) -> bool:
    words = set(_words(diagnosis))
    return words - bcc.QUALIFIERS == {bcc.ABBREVIATION}


def meaning(diagnosis: str) -> tuple[str, ...]:
    """Equal for two wordings of one diagnosis. Order counts, but for BCC: “melanoma, not nevus” has an opposite."""
    words = _words(diagnosis)
    return tuple(sorted(set(words)) if names_bcc(diagnosis) else words)
