"""What can safely be told from a diagnosis in free text. Whatever is not recognised is another diagnosis."""

import re
import unicodedata

BCC = "bcc"
_SPELLINGS = {
    "basal cell carcinoma": BCC,
    "squamous cell carcinoma": "scc",
    "naevus": "nevus",
    "seborrhoeic": "seborrheic",
    "haemangioma": "hemangioma",
}
# Words that leave a diagnosis of BCC one of BCC. Any other word may negate it, or name a rival.
_BCC_QUALIFIERS = {
    *("nodular", "superficial", "pigmented", "ulcerated", "infiltrative", "infiltrating", "micronodular", "cystic"),
    *("morphoeic", "morpheic", "morpheaform", "sclerosing", "recurrent", "early", "type", "subtype"),
    *("suspected", "probable", "likely", "possible"),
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
    return words - _BCC_QUALIFIERS == {BCC}


def meaning(diagnosis: str) -> tuple[str, ...]:
    """Equal for two wordings of one diagnosis. Order counts, but for BCC: “melanoma, not nevus” has an opposite."""
    words = _words(diagnosis)
    return tuple(sorted(set(words)) if names_bcc(diagnosis) else words)
