"""After unblinding: the images on which a rater differed from the final ground truth."""

from dataclasses import dataclass

from django.core.paginator import Paginator
from django.http import HttpRequest
from django.template.response import TemplateResponse

from annotations.consensus import selectors
from annotations.consensus.own_answers import own_answers
from annotations.database import consistent_read
from annotations.studies.models import Case
from annotations.studies.selectors import Access, images_for
from annotations.studies.size import is_large
from concordance.protocol import Question
from concordance.truth.differences import OwnAnswers
from concordance.truth.inference import ADJUDICATED
from frontend.pages import study_page
from frontend.results.live import is_refresh

PER_PAGE = 12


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
        comparison = own_answers(access, result) if result and not unfinished else None
    context: dict[str, object] = {
        "freshness": selectors.freshness(access.study, result),
        "computed": result is not None,
        "unfinished": unfinished,
    }
    if comparison is not None:
        protocol, differs = access.study.protocol, comparison.differs
        chosen = next((q for q in protocol.questions if q.key == request.GET.get("question")), None)
        rows = comparison.differing_rows(protocol.index(chosen.key) if chosen else None)
        page = Paginator(rows, PER_PAGE).get_page(request.GET.get("page"))
        context |= {
            "compared": int(comparison.compared.any(axis=1).sum()),
            "differed": int(differs.any(axis=1).sum()),
            "tallies": comparison.tallies(protocol),
            "has_scales": any(question.answers.are_grades for question in protocol.questions),
            "chosen": chosen,
            "page": page,
            "cases": _cases(access, comparison, list(page)),
        }
    return TemplateResponse(request, "reading/differences.html", context)


def _cases(access: Access, comparison: OwnAnswers, rows: list[int]) -> list[tuple[Case, list[Difference]]]:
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


def _difference(question: Question, comparison: OwnAnswers, cell: tuple[int, int]) -> Difference:
    return Difference(
        question,
        own=question.answers.label(comparison.own[cell]),
        consensus=question.answers.label(comparison.consensus[cell]),
        adjudicated=bool(comparison.status[cell] == ADJUDICATED),
        agreeing=int(comparison.agreeing[cell]),
        voters=int(comparison.voters[cell]),
    )
