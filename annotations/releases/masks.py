"""A release's masks, under its published names."""

from annotations.regions.exporting import ImageNames, MaskFiles, mask_path
from annotations.releases.catalogue import Entry
from annotations.releases.pseudonyms import numbered_name
from annotations.releases.published_snapshot import PublishedSnapshot
from annotations.releases.tables import picture_files
from concordance.protocol import Question


def consensus_mask_path(entry: Entry, question: Question) -> str:
    return mask_path("consensus", numbered_name(entry.number), question.key)


def mask_files(published: PublishedSnapshot) -> MaskFiles:
    """Folders go by number, as pictures do."""
    protocol, ids = published.study.protocol, published.image_ids.tolist()
    images = {
        pk: ImageNames(name, numbered_name(entry.number), next(iter(picture_files(entry)), name))
        for pk, name, entry in zip(ids, published.images, published.entries, strict=True)
    }
    answers = {
        pk: {question.key: codes[protocol.index(question.key)] for question in protocol.drawn}
        for pk, codes in zip(ids, published.truth.answers.tolist(), strict=True)
    }
    return MaskFiles(protocol, published.marked, images, published.rater_names, answers)
