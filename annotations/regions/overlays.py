"""A feature's marks as a see-through picture."""

from typing import Literal

from django.http import Http404

from annotations.regions.selectors import Feature
from concordance.regions.painting import outlines_png, votes_png

Layer = Literal["raters", "votes", "consensus", "majority", "staple"]
LAYERS: tuple[Layer, ...] = ("raters", "votes", "consensus", "majority", "staple")
LARGEST_SIDE = 1200


def overlay_png(feature: Feature, layer: str, side: int, rater: int | None = None) -> bytes:
    """Raters are numbered from 1 in the order of their ids, and `rater` shows one alone.

    The consensus is the adjudicator's mask, or else the majority's.
    """
    masks = [feature.masks[member] for member in sorted(feature.masks)]
    if layer == "consensus" and feature.decided_mask:
        return outlines_png([feature.decided_mask], side)
    if feature.overlay is None or layer not in LAYERS or not 1 <= (rater or 1) <= len(masks):
        raise Http404
    if layer == "votes":
        return votes_png(masks, side)
    if layer == "raters" and rater:
        return outlines_png(masks[rater - 1 : rater], side, first_style=rater - 1)
    if layer == "raters":
        return outlines_png(masks, side, labels=[str(number) for number in range(1, len(masks) + 1)])
    return outlines_png([feature.overlay.consensus("staple" if layer == "staple" else "majority")], side)
