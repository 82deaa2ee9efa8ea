"""The methods text of a study, in English. It states what the platform recorded, and asks for the rest."""

from annotations.releases.methods import analysis, design, procedure, regions, sample
from annotations.releases.published_snapshot import PublishedSnapshot
from concordance.report.language import in_english
from concordance.report.prose import Paragraph


def methods_of(published: PublishedSnapshot, *, with_reasons: bool = False) -> list[Paragraph]:
    """Reasons for exclusions are free text, so they are left out unless the manager has read and chosen them."""
    with in_english():  # some sentences are the dashboard's, which follow the reader
        paragraphs = [
            sample.images(published),
            design.plan(published),
            sample.raters(published),
            sample.questions(published),
            design.amendments(published),
            design.shown(published),
            design.rounds(published),
            procedure.reading(published),
            procedure.blinding(published),
            procedure.repeats(published),
            sample.exclusions(published, with_reasons),
            analysis.ground_truth(published),
            analysis.statistics(published),
            design.accuracy(published),
            regions.regions(published),
        ]
    return [paragraph for paragraph in paragraphs if paragraph.sentences]
