"""Compare any two label sets of a study."""

from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from annotations.consensus.scan_cache import scanned
from annotations.consensus.selectors import chunks_of
from annotations.consensus.sources import Sources
from annotations.studies.split_groups import groups_of
from concordance.agreement.comparison import compare
from concordance.errors import InputError
from concordance.labels import LabelSet
from concordance.protocol import Protocol


def compare_sources(sources: Sources, a: str, b: str, *, wait: bool = True) -> dict[str, Any] | None:
    """What `compare --json` prints. Without `wait`, None when a large study's comparison is not yet known."""
    protocol, sides = sources.study.protocol, (sources[a], sources[b])

    def work() -> dict[str, Any]:
        ids, answers = [], []
        for chunk in chunks_of(sources.result):
            ids.append(chunk.image_ids)
            answers.append([side.answers(chunk) for side in sides])
        sets = []
        for at, side in enumerate(sides if ids else ()):
            own = np.concatenate([both[at] for both in answers])[:, [protocol.index(key) for key in side.keys]]
            if (answered := (own >= 0).any(axis=1)).any():
                names = tuple(map(str, np.concatenate(ids)[answered].tolist()))
                sets.append(LabelSet(Protocol(tuple(map(protocol.question, side.keys))), names, own[answered]))
        if len(sets) < 2 or set(sets[0].images).isdisjoint(sets[1].images):
            raise InputError(_("No image has answers from both, so there is nothing to compare."))
        group_of = groups_of(sources.study, linked_only=True)
        groups = [group_of.get(int(image), image) for image in sets[0].images] if group_of else None
        return compare(sets[0], sets[1], groups).to_dict()

    return scanned(sources, (a, b), work, wait=wait)
