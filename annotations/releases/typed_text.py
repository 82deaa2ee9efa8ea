"""Text that people typed, which could name a patient. It is published only as the manager saw it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from django.utils.crypto import salted_hmac

from annotations.releases.models import Release
from annotations.studies.erasure.holds import HELD_REASON
from annotations.studies.models import Case, Study
from annotations.studies.rounds import rounds_of


def mark_of(texts: Iterable[str]) -> str:
    """Changes whenever the set of texts does. Keyed, so that it gives none of them away."""
    return salted_hmac("typed text", json.dumps(sorted(set(texts) - {""})), algorithm="sha256").hexdigest()[:24]


@dataclass(frozen=True)
class TypedText:
    """What a release can hold as typed: always the study's title and protocol, and names and sites by choice."""

    study: Study
    names: list[str]
    sites: list[str]

    @classmethod
    def of(cls, study: Study) -> "TypedText":
        images = Case.objects.analysed().filter(study=study)
        names = images.order_by("number").values_list("name", flat=True)
        sites = images.exclude(site="").order_by("site").values_list("site", flat=True).distinct()
        return cls(study, list(names), list(sites))

    def marks(self) -> dict[str, str]:
        of_rounds = [text for each in rounds_of(self.study) for text in (each.name, *each.fields) if text]
        wording = [self.study.title, self.study.protocol_json, *of_rounds]
        return {"wording": mark_of(wording), "names": mark_of(self.names), "sites": mark_of(self.sites)}

    def marks_published_by(self, release: Release) -> dict[str, str]:
        published = {"wording": True, "names": not release.rename_images, "sites": release.typed_sites}
        return {kind: mark for kind, mark in self.marks().items() if published[kind]}


def exclusion_reasons(study: Study) -> list[str]:
    """Every typed reason that the report could quote."""
    images = Case.objects.present().filter(study=study, is_training=False).exclude(excluded_reason="")
    reasons = {
        *images.values_list("excluded_reason", flat=True),
        *study.members.values_list("excluded_reason", flat=True),
    }
    return sorted(reasons - {"", HELD_REASON})
