"""The body regions that stand in for a typed site wherever data leave the team that typed it."""

import re

REGION_WORDS = {
    "head/neck": "head scalp vertex face facial forehead temple brow eyebrow eye eyelid canthus nose nasal ala cheek "
    "ear helix pinna preauricular postauricular retroauricular lip chin jaw nasolabial neck nape",
    "upper extremity": "arm forearm elbow wrist hand palm finger fingernail thumb",
    "lower extremity": "leg thigh knee shin calf ankle foot feet sole heel toe toenail",
    "trunk": "trunk torso chest breast sternum clavicle abdomen flank shoulder scapula axilla buttock groin lumbar",
    "genital": "genital vulva penis scrotum perineum perianal",
}
REGIONS = {word: region for region, words in REGION_WORDS.items() for word in words.split()}


def coarse_site(site: str) -> str:
    """The region that the words name, or "" if they name none or several."""
    text = site.casefold()
    words = re.findall(r"\w+", text)
    regions = {region for word in words if (region := REGIONS.get(word) or REGIONS.get(word.removesuffix("s")))}
    regions |= {f"{end} extremity" for end in re.findall(r"\b(upper|lower) (?:extremit|limb)", text)}
    if not regions and "back" in words:  # unlike "back of the hand"
        return "trunk"
    return regions.pop() if len(regions) == 1 else ""
