"""Merge two raters who are one person, after showing what will move."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.studies.models import Member
from annotations.studies.selectors import Access
from annotations.studies.services import merging
from annotations.studies.services.revisions import locked
from concordance.errors import InputError
from concordance.labels import is_anonymous
from frontend.pages import outcome, study_page
from frontend.writes.seen import Facts, Seen


class OtherMemberForm(forms.Form):
    other = forms.TypedChoiceField(label=gettext_lazy("The same person as"), coerce=int)

    def __init__(self, member: Member) -> None:
        super().__init__()
        others = member.study.members.exclude(pk=member.pk).order_by("name")
        if member.user_id:
            others = others.filter(user=None)
        names = [] if is_anonymous(member.name) else others.values_list("pk", "name")
        self.others = [(pk, name) for pk, name in names if not is_anonymous(name)]
        self.fields["other"].choices = [("", _("Choose a member")), *self.others]  # type: ignore[attr-defined]


def _facts(duplicate: Member, into: Member) -> Facts:
    merge = merging.plan_merge(duplicate, into)
    now = _("Readings that move: %(moved)d. That agree: %(agree)d. That differ: %(differing)d.")
    sizes = {"moved": len(merge.moved), "agree": merge.agreeing, "differing": len(merge.differing)}
    return {f"merge {into.user_id} {sizes} {merge.differing}": now % sizes}


@study_page("manages", unblinds=True)
def merge_raters(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    """The address names the duplicate, unless only they have a login: whoever has one stays."""
    study = access.study
    try:
        other = forms.IntegerField(min_value=1, max_value=2**31 - 1).clean(
            request.POST.get("other") or request.GET.get("other")
        )
    except forms.ValidationError:
        raise Http404 from None
    duplicate, into = (get_object_or_404(study.members, pk=each) for each in (pk, other))
    if duplicate.user_id and not into.user_id:
        duplicate, into = into, duplicate
    context = {"duplicate": duplicate, "into": into}
    try:
        merge, seen = merging.plan_merge(duplicate, into), Seen(request.POST, _facts(duplicate, into))
    except InputError as refusal:
        return TemplateResponse(request, "managing/merge.html", {**context, "refusal": refusal})
    if request.method == "POST":
        with outcome(request), locked(study.pk):
            seen.check(_facts(duplicate, into))
            as_repeats = "as_repeats" in request.POST
            merging.merge_raters(duplicate=duplicate, into=into, actor=access.user, as_repeats=as_repeats)
            messages.success(request, _("%(duplicate)s is merged into %(into)s.") % context)
            return redirect("team", study.slug)
    shown = {"merge": merge, "differing": merge.differing_images(), "seen": seen, "other": other}
    return TemplateResponse(request, "managing/merge.html", {**context, **shown})
