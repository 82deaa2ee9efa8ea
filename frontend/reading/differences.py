"""After unblinding: the images on which a rater differed from the final ground truth."""

from dataclasses import dataclass

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.template.response import TemplateResponse

from annotations.consensus import final, selectors
from annotations.consensus.models import Result
from annotations.database import consistent_read
from annotations.studies.codewords import answer_value
from annotations.studies.models import Case
from annotations.studies.selectors import Access, images_for
from annotations.studies.size import is_large
from concordance.labels import Codes
from concordance.protocol import Protocol, Question
from concordance.truth.inference import ADJUDICATED, SINGLE
from frontend.answers import answer_label
from frontend.pages import study_page
from frontend.results.live import is_refresh

PER_PAGE = 12


@dataclass(frozen=True, eq=False)
class Comparison:
    """Arrays of images × questions. `agreeing` of the `voters` gave the final answer."""

    numbers: np.ndarray
    own: Codes
    consensus: Codes
    status: np.ndarray
    agreeing: np.ndarray
    voters: np.ndarray

    @property
    def compared(self) -> np.ndarray:
        """A tie has no answer to differ from, and an answer that stands alone is no consensus."""
        return (self.own >= 0) & (self.consensus >= 0) & (self.status != SINGLE)

    @property
    def differs(self) -> np.ndarray:
        return self.compared & (self.own != self.consensus)


@dataclass(frozen=True)
class Tally:
    """`higher` counts the rater's answers above the consensus: for a binary question, marked where it is not."""

    question: Question
    compared: int
    differed: int
    higher: int

    @property
    def lower(self) -> int:
        return self.differed - self.higher


@dataclass(frozen=True)
class Difference:
    question: Question
    own: str
    consensus: str
    adjudicated: bool
    agreeing: int
    voters: int


@study_page("rates")
def differences(request: HttpRequest, access: Access) -> TemplateResponse:
    if access.blinded:
        return TemplateResponse(request, "reading/differences.html", status=403)
    with consistent_read():
        result = selectors.result_for(access)
        unfinished = is_large(access.study) and not is_refresh(request)
        comparison = _compare(access, result) if result and not unfinished else None
    context: dict[str, object] = {
        "freshness": selectors.freshness(access.study, result),
        "computed": result is not None,
        "unfinished": unfinished,
    }
    if comparison is not None:
        protocol, differs = access.study.protocol, comparison.differs
        chosen = next((q for q in protocol.questions if q.key == request.GET.get("question")), None)
        rows = np.flatnonzero(differs[:, protocol.index(chosen.key)] if chosen else differs.any(axis=1))
        rows = rows[np.argsort(-differs[rows].sum(axis=1), kind="stable")]
        page = Paginator(rows.tolist(), PER_PAGE).get_page(request.GET.get("page"))
        context |= {
            "compared": int(comparison.compared.any(axis=1).sum()),
            "differed": int(differs.any(axis=1).sum()),
            "tallies": _tallies(protocol, comparison),
            "has_scales": any(question.kind == "ordinal" for question in protocol.questions),
            "chosen": chosen,
            "page": page,
            "cases": _cases(access, comparison, list(page)),
        }
    return TemplateResponse(request, "reading/differences.html", context)


def _compare(access: Access, result: Result) -> Comparison | None:
    if access.member is None or access.member.name not in result.raters:
        return None
    study, rater = access.study, result.raters.index(access.member.name)
    decisions = final.decided(final.standing_decisions(study))
    pieces = []
    for part in selectors.parts_of(result):
        truth = final.overrule(study.protocol, part.image_ids, part.truths[result.method], decisions)
        first = part.occasion == 0
        image, answers = part.image[first], part.answers[first]
        agreeing, voters = np.zeros((2, *truth.answers.shape), dtype=np.int16)
        np.add.at(agreeing, image, answers == truth.answers[image])
        np.add.at(voters, image, answers >= 0)
        pieces.append((part.numbers, part.answers_of(rater), truth.answers, truth.status, agreeing, voters))
    return Comparison(*map(np.concatenate, zip(*pieces, strict=True))) if pieces else None


def _tallies(protocol: Protocol, comparison: Comparison) -> list[Tally]:
    higher = comparison.differs & (comparison.own > comparison.consensus)
    counts = (cells.sum(axis=0).tolist() for cells in (comparison.compared, comparison.differs, higher))
    return [Tally(*row) for row in zip(protocol.questions, *counts, strict=True)]


def _cases(access: Access, comparison: Comparison, rows: list[int]) -> list[tuple[Case, list[Difference]]]:
    numbers = comparison.numbers[rows].tolist()
    images = {image.number: image for image in images_for(access).filter(number__in=numbers)}
    questions, differs = access.study.protocol.questions, comparison.differs
    return [
        (
            images[number],
            [_difference(questions[at], comparison, (row, at)) for at in differs[row].nonzero()[0].tolist()],
        )
        for row, number in zip(rows, numbers, strict=True)
        if number in images
    ]


def _difference(question: Question, comparison: Comparison, cell: tuple[int, int]) -> Difference:
    return Difference(
        question,
        own=answer_label(question, answer_value(question, comparison.own[cell])),
        consensus=answer_label(question, answer_value(question, comparison.consensus[cell])),
        adjudicated=bool(comparison.status[cell] == ADJUDICATED),
        agreeing=int(comparison.agreeing[cell]),
        voters=int(comparison.voters[cell]),
    )
