"""Delete an image or a study that was added by mistake, after showing what will go."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from annotations.studies import selectors
from annotations.studies.models import Case, Study
from annotations.studies.removal import deleting
from annotations.studies.selectors import Access
from annotations.studies.services.revisions import locked
from frontend.pages import outcome, study_page
from frontend.writes.seen import Facts, Seen


def _open_with(raters: list[str]) -> Facts:
    return {f"open {name}": _("%s has started reading.") % name for name in raters}


def _image_facts(image: Case) -> Facts:
    raters = deleting.raters_with_it_open(image.assignments.all())
    reference = selectors.reference_of(image)
    return {f"reference {sorted(reference.items())}": _("Its reference results have changed."), **_open_with(raters)}


@study_page("manages", unblinds=True)
def delete_image(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    study = access.study
    image = get_object_or_404(selectors.images_for(access), number=number)
    seen = Seen(request.POST, _image_facts(image))
    if request.method == "POST":
        with outcome(request), locked(study.pk):
            seen.check(_image_facts(image))
            deleting.delete_image(image=image, actor=access.user, even_if_reserved="even_if_reserved" in request.POST)
            # By number, since a message may be stored in the session.
            messages.success(request, _("Image %d is deleted.") % number)
            return redirect("images", study.slug)
    context = {
        "image": image,
        "seen": seen,
        "stays": deleting.why_image_stays(image),
        "has_reference": bool(selectors.reference_of(image)),
        "open_with": deleting.raters_with_it_open(image.assignments.all()),
    }
    return TemplateResponse(request, "managing/delete_image.html", context)


def _study_facts(study: Study) -> Facts:
    contents = deleting.contents_of(study)
    holds = _("Images: %(images)d. With reference results: %(references)d. Members: %(members)d.") % contents
    return {f"contents {contents}": holds, **_open_with(deleting.raters_now_reading(study))}


@study_page("manages")
def delete_study(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    seen = Seen(request.POST, _study_facts(study))
    if request.method == "POST":
        with outcome(request), deleting.locked_for_deletion(study):
            seen.check(_study_facts(study))
            deleting.delete_study(study=study, actor=access.user, even_if_reserved="even_if_reserved" in request.POST)
            messages.success(request, _("The study “%s” is deleted.") % study.title)
            return redirect("studies")
    context = {"seen": seen, "stays": deleting.why_study_stays(study), "open_with": deleting.raters_now_reading(study)}
    return TemplateResponse(request, "managing/delete_study.html", context | {"contents": deleting.contents_of(study)})
