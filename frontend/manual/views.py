from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import get_language
from django.views.decorators.http import require_safe

from frontend.manual.rendering import page_in, page_names
from frontend.templatetags.navigation import Link

CONTENTS = ("first-study", "account", "rater", "adjudicator", "manager", "referrer", "reviewer", "admin", "glossary")


@login_not_required
@require_safe
def manual(request: HttpRequest, name: str = CONTENTS[0]) -> HttpResponse:
    """It is open to all, since someone who cannot sign in needs it most."""
    if name not in page_names():
        raise Http404
    language = get_language()
    links = [Link(page_in(language, each).title, reverse("manual", args=[each]), each == name) for each in CONTENTS]
    return render(request, "manual/page.html", {"page": page_in(language, name), "contents": links})
