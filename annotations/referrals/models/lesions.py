"""Where a lesion is, and the quick facts about it. A fact that is blank or null was not stated, which is not "no"."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

MAX_SIZE_MM = 1000

# By the region that a study is told: a heading, and its sites.
_REGIONS = {
    "head/neck": (
        _("Head and neck"),
        {
            "scalp": _("Scalp"),
            "forehead": _("Forehead"),
            "temple": _("Temple"),
            "eyelid": _("Eyelid or around the eye"),
            "nose": _("Nose"),
            "cheek": _("Cheek"),
            "ear": _("Ear"),
            "lip": _("Lip"),
            "chin": _("Chin or jaw"),
            "face": _("Face, several parts"),
            "neck": _("Neck"),
        },
    ),
    "trunk": (
        _("Trunk"),
        {
            "chest": _("Chest"),
            "abdomen": _("Abdomen"),
            "upper_back": _("Upper back"),
            "lower_back": _("Lower back"),
            "shoulder": _("Shoulder"),
            "armpit": _("Armpit"),
            "buttock": _("Buttock"),
            "groin": _("Groin"),
        },
    ),
    "upper extremity": (
        _("Arm and hand"),
        {
            "upper_arm": _("Upper arm"),
            "elbow": _("Elbow"),
            "forearm": _("Forearm"),
            "hand": _("Hand"),
            "palm": _("Palm"),
            "fingernail": _("Fingernail"),
        },
    ),
    "lower extremity": (
        _("Leg and foot"),
        {
            "thigh": _("Thigh"),
            "knee": _("Knee"),
            "lower_leg": _("Lower leg"),
            "foot": _("Foot"),
            "sole": _("Sole"),
            "toenail": _("Toenail"),
        },
    ),
    "genital": (
        _("Genitals"),
        {
            "genital": _("Genital or perianal"),
        },
    ),
    "": (
        _("Elsewhere"),
        {
            "widespread": _("Widespread"),
            "other": _("Other"),
        },
    ),
}
BODY_SITES = {key: label for _heading, sites in _REGIONS.values() for key, label in sites.items()}
SITE_CHOICES = list(BODY_SITES.items())
SITES_BY_HEADING = [(heading, list(sites.items())) for heading, sites in _REGIONS.values()]
REGION_OF = {key: region for region, (_heading, sites) in _REGIONS.items() for key in sites}


class Side(models.TextChoices):
    LEFT = "left", pgettext_lazy("side", "Left")
    RIGHT = "right", pgettext_lazy("side", "Right")
    MIDLINE = "midline", _("Midline")
    BOTH = "both", _("Both sides")


class Duration(models.TextChoices):
    DAYS = "under_1_month", _("Under a month")
    WEEKS = "1_to_3_months", _("1 to 3 months")
    MONTHS = "3_to_12_months", _("3 to 12 months")
    YEARS = "over_1_year", _("Over a year")


class SkinType(models.IntegerChoices):
    """Fitzpatrick's."""

    ONE = 1, "I"
    TWO = 2, "II"
    THREE = 3, "III"
    FOUR = 4, "IV"
    FIVE = 5, "V"
    SIX = 6, "VI"


class Lesion(models.Model):
    site = models.CharField(_("site"), max_length=300, help_text="The next three, in words.")
    body_site = models.CharField(_("body site"), max_length=20, choices=BODY_SITES, blank=True)
    side = models.CharField(_("side"), max_length=10, choices=Side, blank=True)
    site_words = models.CharField(_("site"), max_length=200, blank=True)

    duration = models.CharField(_("present for"), max_length=15, choices=Duration, blank=True)
    size_mm = models.FloatField(
        _("size in mm"), null=True, blank=True, validators=[MinValueValidator(0.1), MaxValueValidator(MAX_SIZE_MM)]
    )
    changing = models.BooleanField(_("changing"), null=True, blank=True)
    bleeding = models.BooleanField(_("bleeding"), null=True, blank=True)
    immunosuppressed = models.BooleanField(_("immunosuppressed"), null=True, blank=True)
    earlier_skin_cancer = models.BooleanField(_("earlier skin cancer"), null=True, blank=True)
    skin_type = models.PositiveSmallIntegerField(_("skin type"), choices=SkinType, null=True, blank=True)

    class Meta:
        abstract = True


FACTS = ("duration", "size_mm", "changing", "bleeding", "immunosuppressed", "earlier_skin_cancer", "skin_type")
