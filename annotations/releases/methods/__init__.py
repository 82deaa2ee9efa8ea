"""The methods text of a study, in English. It states what the platform recorded, and asks for the rest."""

from annotations.releases.edition import Edition
from annotations.releases.methods import analysis, procedure, sample
from annotations.releases.methods.prose import Section

__all__ = ["Section", "methods_of"]


def methods_of(edition: Edition, *, with_reasons: bool = False) -> list[Section]:
    """Reasons for exclusions are free text, so they are left out unless the manager has read and chosen them."""
    sections = [
        sample.images(edition),
        sample.raters(edition),
        sample.questions(edition),
        procedure.reading(edition),
        procedure.blinding(edition),
        procedure.repeats(edition),
        sample.exclusions(edition, with_reasons),
        analysis.ground_truth(edition),
        analysis.statistics(edition),
    ]
    return [section for section in sections if section.sentences]
