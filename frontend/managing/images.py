"""Upload images, and exclude them or move them to the training set."""

from datetime import timedelta
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.jobs.models import OPEN_STATES, Job
from annotations.jobs.selectors import jobs_for
from annotations.releases.selectors import releases_holding
from annotations.studies import marks, selectors
from annotations.studies.erasure.mentions import FILE_LISTS
from annotations.studies.imports.drafts import drafts_for
from annotations.studies.models import Case, PictureKind, Reading
from annotations.studies.near_duplicates import near_duplicate_groups
from annotations.studies.selectors import Access
from annotations.studies.services import details, images, uploads
from annotations.studies.services.revisions import locked
from concordance.errors import InputError
from concordance.pictures import limits
from concordance.protocol import Protocol, Question
from frontend.forms import ReasonForm, posted, refusals_on
from frontend.managing.grouping import picture_facts
from frontend.pages import outcome, study_page
from frontend.writes.editing import EditForm
from frontend.writes.seen import Facts, Seen

PAGE_SIZE = 50
MOST_UPLOADS, MOST_NAMES = 20, 500  # on the Images page itself


class FilterForm(forms.Form):
    name = forms.CharField(label=_("Name contains"), required=False, max_length=255)
    show = forms.ChoiceField(
        label=_("Show"),
        required=False,
        choices=[
            ("", _("All images")),
            ("flagged", _("Flagged by a rater")),
            ("excluded", _("Excluded")),
            ("training", _("Training set")),
            ("no-file", _("With readings but no picture")),
        ],
    )
    after = forms.IntegerField(required=False, min_value=0, max_value=2**31 - 1)


def _flags(access: Access) -> QuerySet[Reading]:
    return selectors.readings_for(access).filter(is_current=True).exclude(flag="")


def upload_jobs(access: Access) -> QuerySet[Job]:
    return jobs_for(access.user).filter(subject=access.study.subject, kind=uploads.ARCHIVE_JOB).order_by("-pk")


def open_drafts(access: Access) -> set[str]:
    return set(map(str, drafts_for(access).values_list("pk", flat=True)))


def _recent_uploads(access: Access) -> list[tuple[Job, bool]]:
    """Today's, or else the last one. Each with whether its lists are left to a page of their own."""
    today = upload_jobs(access).filter(Q(created_at__gt=timezone.now() - timedelta(days=1)) | Q(state__in=OPEN_STATES))
    jobs = today[:MOST_UPLOADS] or upload_jobs(access)[:1]
    sizes = [sum(len((job.result or {}).get(key, ())) for key in FILE_LISTS) for job in jobs]
    return [(job, size > (0 if access.blinded else MOST_NAMES)) for job, size in zip(jobs, sizes, strict=True)]


@study_page("manages")
def image_list(request: HttpRequest, access: Access) -> HttpResponseBase:
    """A manager who also rates can upload without seeing the list, since names may give diagnoses away."""
    context: dict[str, Any] = {
        "uploads": _recent_uploads(access),
        "drafts": open_drafts(access),
        "megabytes": limits.MAX_FILE_BYTES // 10**6,
        "without_picture": selectors.images_without_picture(access.study).count(),
        "waiting_rows": selectors.waiting_rows(access.study).count(),
    }
    if access.blinded and "show" not in request.GET:
        return TemplateResponse(request, "managing/images.html", {**context, "hidden": True})
    return _listed(request, access.study.slug, context=context)


@study_page("manages", unblinds=True)
def _listed(request: HttpRequest, access: Access, context: dict[str, Any]) -> HttpResponse:
    form = FilterForm(request.GET)
    chosen = form.cleaned_data if form.is_valid() else {}
    conditions = {
        "flagged": Q(pk__in=_flags(access).values("assignment__image")),
        "excluded": ~Q(excluded_reason=""),
        "training": Q(is_training=True),
        "no-file": Q(picture_count=0, hold=None),
    }
    found = selectors.images_for(access).filter(
        conditions.get(chosen.get("show", ""), Q()), number__gt=chosen.get("after") or 0
    )
    if chosen.get("name"):
        found = found.filter(name__icontains=chosen["name"])
    page = list(found.order_by("number")[: PAGE_SIZE + 1])
    flagged = set(_flags(access).filter(assignment__image__in=page).values_list("assignment__image", flat=True))
    context |= {"form": form, "images": page[:PAGE_SIZE], "flagged": flagged}
    groups = near_duplicate_groups(access.study)
    context |= {"duplicate_groups": len(groups), "duplicated": {pk for group in groups for pk in group}}
    context["held"] = set(access.study.holds.values_list("image", flat=True))
    context["next_after"] = page[PAGE_SIZE - 1].number if len(page) > PAGE_SIZE else None
    return TemplateResponse(request, "managing/images.html", context)


class TypedReference(forms.CharField):
    """Gives the answer as it is stored."""

    def __init__(self, question: Question) -> None:
        super().__init__(label=question.title, help_text=question.answers.description, required=False, max_length=200)
        self.kind = question.answers

    def clean(self, value: Any) -> str:
        try:
            code = self.kind.parse(super().clean(value))
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        return self.kind.text(code) if code >= 0 else ""


def _reference_field(question: Question) -> forms.Field:
    kind = question.answers
    if kind.entry:
        return TypedReference(question)
    choices = [("", _("Not known")), *((kind.text(code), kind.label(code)) for code in kind.choices)]
    return forms.ChoiceField(label=question.title, choices=choices, required=False)


class ReferenceForm(EditForm):
    """Fields are named by position, since a key may hold any character."""

    def __init__(self, data: Any, image: Case, protocol: Protocol) -> None:
        self.keys = {f"q{position}": key for position, key in enumerate(protocol.keys)}
        super().__init__(data, initial=self.stored(image))
        for name, question in zip(self.keys, protocol.questions, strict=True):
            self.fields[name] = _reference_field(question)

    def stored(self, image: Case) -> dict[str, str | None]:
        known = selectors.reference_of(image)
        return {name: known.get(key) for name, key in self.keys.items()}


def _place(image: Case) -> Facts:
    excluded = _("It is excluded: %s") % image.excluded_reason if image.excluded_reason else _("It is not excluded.")
    role = _("It is in the training set.") if image.is_training else _("It is not in the training set.")
    return {f"excluded {image.excluded_reason}": str(excluded), f"training {image.is_training}": str(role)}


def _give_picture(access: Access, image: Case, file: UploadedFile | None) -> None:
    """Whatever the file is called: a person has said that it is this image's."""
    if file is None:
        raise InputError(str(_("Choose a file.")))
    if image.has_picture:
        raise InputError(str(_("This image already has a picture.")))
    source = (image.name, partial(uploads.read_picture, file))
    report = images.add_images(study=access.study, sources=[source], actor=access.user, keep_folders=True)
    if report.rejected:
        raise InputError(report.rejected[0]["reason"])
    image.refresh_from_db()
    if not image.has_picture:
        raise InputError(str(_("Another image of this study has that picture, and is in use. The two stay apart.")))


def warn_of_releases(request: HttpRequest, image: Case) -> None:
    if numbers := sorted(release.number for release in releases_holding([image])):
        deleted = _("These releases held it, and their files are deleted: %s. Tell those who have them.")
        messages.warning(request, deleted % ", ".join(map(str, numbers)))


@study_page("manages", unblinds=True)
def image_detail(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    study = access.study
    image = get_object_or_404(selectors.images_for(access), number=number)
    if study.holds.filter(image=image).exists():
        return redirect("held-pictures", study.slug)
    if posted(request, "withdraw"):
        images.withdraw_images(study=study, images=[image], actor=access.user)
        # By number, since a message may be stored in the session.
        messages.success(request, _("Image %d and its readings are erased.") % image.number)
        warn_of_releases(request, image)
        return redirect("images", study.slug)
    if posted(request, "picture"):
        with outcome(request, str(_("The image now has its picture."))):
            _give_picture(access, image, request.FILES.get("file"))
        return redirect("manage-image", study.slug, number)

    exclusion = ReasonForm(posted(request, "exclude"))
    reference = ReferenceForm(posted(request, "reference"), image, study.protocol)
    moved = request.method == "POST" and not reference.is_bound
    seen = Seen(request.POST if moved else None, _place(image))
    if reference.is_valid():
        with refusals_on(reference), locked(study.pk):
            changes = reference.changes(reference.stored(image))
            answers = {reference.keys[name]: level or None for name, level in changes.items()}
            details.set_references(study=study, references={image.name: answers}, actor=access.user)
            messages.success(request, _("Saved."))
            return redirect("manage-image", study.slug, number)
    elif moved and not exclusion.errors:
        with outcome(request, str(_("Saved."))), locked(study.pk):
            image.refresh_from_db()
            seen.check(_place(image))
            if exclusion.is_valid():
                images.exclude_image(image=image, actor=access.user, **exclusion.cleaned_data)
            elif posted(request, "restore"):
                images.restore_image(image=image, actor=access.user)
            elif posted(request, "training") or posted(request, "study"):
                images.set_training(image=image, training=bool(posted(request, "training")), actor=access.user)
        return redirect("manage-image", study.slug, number)
    context = {"image": image, "exclusion": exclusion, "reference": reference, "seen": seen}
    return TemplateResponse(request, "managing/image.html", context | _related(access, image))


def _related(access: Access, image: Case) -> dict[str, Any]:
    readings = selectors.readings_for(access).filter(assignment__image=image, is_current=True)
    others = selectors.images_for(access).exclude(pk=image.pk).order_by("number")
    group = next((group for group in near_duplicate_groups(access.study) if image.pk in group), ())
    return {
        "is_read": readings.exists(),
        "kinds": PictureKind.choices,
        "pictures_seen": Seen(None, picture_facts(image)),
        "with_model_region": marks.standing_regions(access.study)
        .filter(image=image)
        .values_list("question", flat=True),
        "aliases": image.aliases.order_by("pk").values_list("name", flat=True),
        "remarks": readings.exclude(flag="", comment="").select_related("assignment__member"),
        "copies": others.filter(pk__in=group[:PAGE_SIZE]),
        "same_patient": others.filter(patient=image.patient)[:PAGE_SIZE] if image.patient else (),
    }
