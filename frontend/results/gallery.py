"""The gallery, and each image's page."""

from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotations.consensus import selectors
from annotations.consensus.selection import Selection, find_images
from annotations.consensus.sources import Sources
from annotations.database import consistent_read
from annotations.regions.selectors import features_on
from annotations.studies.selectors import Access, images_for, readings_for
from concordance.errors import InputError
from frontend.pages import study_page
from frontend.results import filters, tiles
from frontend.results.live import is_refresh, live_page
from frontend.results.one_image import answer_tables

PAGE_SIZE = 24


@study_page("sees_results", unblinds=True)
def gallery(request: HttpRequest, access: Access) -> HttpResponse:
    context: dict[str, Any] = {}
    with consistent_read():
        result = selectors.result_for(access)
        try:
            if result:
                context = _found(request, access, Sources(access.study, result), filters.read_selection(request.GET))
        except InputError as error:
            context = {"problem": str(error)}
    return live_page(request, access, "results/gallery.html", selectors.freshness(access.study, result), **context)


def _found(request: HttpRequest, access: Access, sources: Sources, selection: Selection) -> dict[str, Any]:
    protocol, found = access.study.protocol, find_images(sources, selection, wait=is_refresh(request))
    page = Paginator(range(len(found.numbers)), PAGE_SIZE).get_page(request.GET.get("page"))
    # A page that lies beyond the images searched so far must not show an earlier one in its place.
    beyond = not found.complete and request.GET.get("page", "1") != str(page.number)
    numbers = [] if beyond else [int(found.numbers[at]) for at in page]
    images = list(images_for(access).filter(number__in=numbers).order_by("number"))
    narrower, choices = selection.disputed(), filters.answer_choices(protocol)
    return {
        "selection": selection,
        "simple": filters.is_simple(selection),
        "filtered": selection != Selection(),
        "conditions": filters.conditions(protocol, selection),
        "shows": filters.shows(),
        "answers": choices,
        "own_answers": choices.get(selection.question),
        "found": found,
        "unfinished": not found.complete,
        "narrower": narrower and narrower.show,
        "page": page,
        "tiles": tiles.tiles(sources, selection, images),
        "spaced": tiles.is_spaced(protocol),
        "beside": tiles.beside_codeword(protocol, selection),
    }


@study_page("sees_results", unblinds=True)
def image(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    shown = get_object_or_404(images_for(access), number=number)
    context: dict[str, Any] = {"image": shown}
    with consistent_read():
        result = selectors.result_for(access)
        chunk = next(selectors.chunks_of(result, from_number=number), None) if result else None
        if result and chunk and number in chunk.numbers:
            sources = Sources(access.study, result)
            context |= answer_tables(request, sources, chunk, int(np.searchsorted(chunk.numbers, number)))
            context |= _neighbours(request, sources, number)
    if access.study.protocol.drawn:
        context["marks_position"] = next((each.position for each in features_on(shown) if each.masks), None)
    readings = readings_for(access).filter(assignment__image=shown, is_current=True)
    context["remarks"] = readings.exclude(flag="", comment="").select_related("assignment__member").order_by("pk")
    standing = selectors.decisions_for(access).filter(image=shown, is_current=True).exclude(answer="")
    context["decisions"] = [
        (decision, access.study.protocol.question(decision.question)) for decision in standing.select_related("author")
    ]
    return live_page(request, access, "results/image.html", selectors.freshness(access.study, result), **context)


def _neighbours(request: HttpRequest, sources: Sources, number: int) -> dict[str, Any]:
    """Among the images that the gallery was showing."""
    try:
        found = find_images(sources, filters.read_selection(request.GET), wait=is_refresh(request))
    except InputError:
        return {}
    before, after = found.numbers[found.numbers < number], found.numbers[found.numbers > number]
    if not found.complete and not len(after):
        return {"unfinished": True}
    return {
        "before": int(before[-1]) if len(before) else None,
        "after": int(after[0]) if len(after) else None,
        "gallery_page": len(before) // PAGE_SIZE + 1,
    }
