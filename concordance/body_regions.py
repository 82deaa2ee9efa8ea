"""The body regions that stand in for a typed site wherever data leave the team that typed it."""

import re

from concordance.vocabulary import plain_words

REGION_WORDS = {
    "head/neck": "head scalp vertex face facial forehead temple brow eyebrow eye eyelid canthus nose nasal ala cheek "
    "ear helix pinna preauricular postauricular retroauricular lip chin jaw nasolabial neck nape "
    "cabeza cabelludo cara frente sien ceja ojo parpado nariz mejilla oreja labio menton mandibula cuello nuca",
    "upper extremity": "arm forearm elbow wrist hand palm finger fingernail thumb "
    "brazo antebrazo codo muneca mano palma",
    "lower extremity": "leg thigh knee shin calf ankle foot feet sole heel toe toenail "
    "pierna muslo rodilla pantorrilla tobillo pie planta talon",
    "trunk": "trunk torso chest breast sternum clavicle abdomen flank shoulder scapula axilla buttock groin lumbar "
    "tronco torax pecho mama espalda hombro escapula axila gluteo ingle",
    "genital": "genital vulva penis scrotum perineum perianal pene escroto perine",
}
REGIONS = {word: region for region, words in REGION_WORDS.items() for word in words.split()}


def coarse_site(site: str) -> str:
    """The region that the words name, or "" if they name none or several."""
    text = plain_words(site)
    words = text.split()
    regions = {region for word in words if (region := REGIONS.get(word) or REGIONS.get(word.removesuffix("s")))}
    regions |= {f"{end} extremity" for end in re.findall(r"\b(upper|lower) (?:extremit|limb)", text)}
    if not regions and "back" in words:  # unlike "back of the hand"
        return "trunk"
    return regions.pop() if len(regions) == 1 else ""
