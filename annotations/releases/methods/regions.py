"""How regions were drawn, compared and merged."""

from annotations.releases.published_snapshot import PublishedSnapshot
from concordance.regions.agreement import LEAST_IMAGES, MOST_RESAMPLED, RESAMPLES
from concordance.report.prose import Paragraph, were
from concordance.text import counted


def regions(published: PublishedSnapshot) -> Paragraph:
    paragraph, found = Paragraph("Regions"), published.regions
    if found is None:
        return paragraph
    paragraph.say(
        f"The protocol asks where {counted(len(found.questions), 'feature')} lie, as marks in the picture's own pixels."
        if len(found.questions) > 1
        else "The protocol asks where one feature lies, as a mark in the picture's own pixels."
    )
    if not any(each.images for each in found.questions.values()):
        paragraph.say("No mark had been made.")
        return paragraph
    if found.overall.pairs:
        paragraph.say(
            "Overlap was measured apart from presence, by the Dice coefficient and the intersection over union, "
            "averaged over all pairs of raters who both marked a feature on an image. Dice beyond chance is Cohen's "
            "kappa over the picture's pixels, averaged likewise."
        )
        paragraph.say(
            f"Their 95% intervals are expanded percentile intervals from {RESAMPLES:,} resamples of the images, given "
            f"from {LEAST_IMAGES} images; above {MOST_RESAMPLED} they are t intervals clustered by image."
        )
    paragraph.say(
        "The consensus mask of a feature that is present holds the pixels marked by more than half of those who "
        "marked it."
    )
    if stapled := sum(each.staple_images for each in found.questions.values()):
        paragraph.say(
            f"Where three or more had, {were(stapled, 'mask')} also estimated by STAPLE "
            "(Warfield, Zou and Wells 2004), with the prior fixed at the mean marked share of the picture and a "
            "threshold of 0.5."
        )
    if decided := sum(image in published.marked.votes for image, _key in published.marked.decided):
        paragraph.say(f"An adjudicator accepted or edited {counted(decided, 'mask')}, which changed no rater's marks.")
    paragraph.ask("how raters were told to draw, and with which devices or, for imported marks, which tool")
    return paragraph
