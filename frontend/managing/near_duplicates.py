"""Show which images are copies of one picture."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from annotations.studies import selectors
from annotations.studies.near_duplicates import near_duplicate_groups
from annotations.studies.selectors import Access
from frontend.pages import study_page

GROUPS_PER_PAGE = 20
MOST_SHOWN = 12  # of one group


@study_page("manages", unblinds=True)
def groups(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(near_duplicate_groups(access.study), GROUPS_PER_PAGE).get_page(request.GET.get("page"))
    ids = [pk for group in page for pk in group[:MOST_SHOWN]]
    images = selectors.images_for(access).prefetch_related("pictures__file").in_bulk(ids)
    shown = [([images[pk] for pk in group if pk in images], len(group[MOST_SHOWN:])) for group in page]
    return TemplateResponse(request, "managing/near_duplicates.html", {"page": page, "groups": shown})
