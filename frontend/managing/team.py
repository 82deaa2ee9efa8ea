"""Members, invitations and joining."""

from copy import copy
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotations.accounts.links import absolute
from annotations.accounts.selectors import user_named
from annotations.accounts.services import create_user
from annotations.studies import selectors
from annotations.studies.duplicate_raters import likely_duplicates
from annotations.studies.models import Member, Role
from annotations.studies.selectors import Access
from annotations.studies.services import members
from annotations.studies.services.revisions import locked
from frontend.accounts.forms import NewAccountForm, years_field
from frontend.accounts.views import sign_in
from frontend.errors import error_page
from frontend.forms import ReasonForm, posted, refusals_on
from frontend.managing.merging import OtherMemberForm
from frontend.pages import outcome, study_page, user_of
from frontend.writes.editing import EditForm
from frontend.writes.seen import Facts, Seen

YEARS_HELP = _("In a majority vote, the most experienced rater breaks a tie.")


class InviteForm(forms.Form):
    prefix = "invite"
    role = forms.ChoiceField(label=_("Role"), choices=Role)
    note = forms.CharField(label=_("Who it is for (optional)"), max_length=150, required=False)


class AddMemberForm(forms.Form):
    username = forms.CharField(label=_("Username"), max_length=150)
    role = forms.ChoiceField(label=_("Role"), choices=Role)


def _as_lines(fields: dict[str, str]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in sorted(fields.items()))


class MemberForm(EditForm, forms.ModelForm):
    years = years_field(help_text=YEARS_HELP)
    facts = forms.CharField(
        label=_("Other fields, to compare groups of raters"),
        max_length=3000,
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": _("Specialty: dermatology")}),
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["facts"] = _as_lines(self.instance.fields)

    def clean_facts(self) -> str:
        pairs = [line.partition(":") for line in self.cleaned_data["facts"].splitlines() if line.strip()]
        self.typed_fields = {" ".join(name.lower().split()): value.strip() for name, _colon, value in pairs}
        if not all(self.typed_fields) or not all(self.typed_fields.values()):
            raise forms.ValidationError(_("Give one field on each line: its name, a colon, and its value."))
        if len(self.typed_fields) < len(pairs):
            raise forms.ValidationError(_("A field is given twice. Keep one value."))
        return _as_lines(self.typed_fields)

    def member_changes(self, stored: Member) -> dict[str, Any]:
        changes = self.changes({**vars(stored), "facts": _as_lines(stored.fields)})
        return changes if changes.pop("facts", None) is None else {**changes, "fields": self.typed_fields}

    class Meta:
        model = Member
        fields = ["years", "is_rater", "is_adjudicator", "is_manager"]
        help_texts = {
            "is_rater": _("Reads images, blind to the others."),
            "is_adjudicator": _("Settles disagreements. One who also rates can begin once the study is unblinded."),
            "is_manager": _("Sets the study up, sees every result and exports."),
        }


def _link(request: HttpRequest, secret: str) -> str:
    return absolute(reverse("join", args=[secret]), request)


@never_cache
@study_page("manages")
def team(request: HttpRequest, access: Access) -> HttpResponse:
    study, link = access.study, None
    invite, add = InviteForm(posted(request, "invite")), AddMemberForm(posted(request, "add"))
    if invite.is_valid():
        link, invite = (
            _link(request, members.invite(study=study, actor=access.user, **invite.cleaned_data)),
            InviteForm(),
        )
    if add.is_valid():
        with refusals_on(add, "username"):
            user = user_named(add.cleaned_data["username"])
            added = members.add_member(study=study, user=user, role=add.cleaned_data["role"], actor=access.user)
            _warn_of_two_hats(request, added)
            return redirect("team", study.slug)
    context: dict[str, Any] = {"invite": invite, "add": add, "link": link}
    context["members"] = study.members.select_related("user", "panel").order_by("pk")
    context["likely_duplicates"] = likely_duplicates(context["members"])
    context["invitations"] = selectors.open_invitations().filter(study=study).select_related("member").order_by("pk")
    return TemplateResponse(request, "managing/team.html", context)


def _warn_of_two_hats(request: HttpRequest, member: Member) -> None:
    if member.is_rater and member.user and (member.is_manager or member.user.is_admin):
        warning = _("%s both manages and rates. They are warned before they see results, and each look is recorded.")
        messages.warning(request, warning % member.name)


@never_cache
@study_page("manages")
def member(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    shown, link = get_object_or_404(access.study.members, pk=pk), None
    form = MemberForm(posted(request, "save"), instance=copy(shown))
    exclusion = ReasonForm(posted(request, "exclude"))
    if form.is_valid():
        with refusals_on(form), locked(access.study.pk):
            shown.refresh_from_db()
            members.update_member(member=shown, actor=access.user, **form.member_changes(shown))
            _warn_of_two_hats(request, shown)
            still_manages = access.user.is_admin or shown != access.member or shown.is_manager
            return redirect("team", access.study.slug) if still_manages else redirect("home")
    seen = Seen(posted(request, "exclude") or posted(request, "restore"), _exclusion_facts(shown))
    if exclusion.is_valid() or posted(request, "restore"):
        with outcome(request), locked(access.study.pk):
            shown.refresh_from_db()
            seen.check(_exclusion_facts(shown))
            if exclusion.is_valid():
                members.exclude_rater(member=shown, actor=access.user, **exclusion.cleaned_data)
            else:
                members.restore_rater(member=shown, actor=access.user)
            return redirect("team", access.study.slug)
    if posted(request, "invite"):
        with outcome(request):
            link = _link(request, members.invite(study=access.study, role=Role.RATER, member=shown, actor=access.user))
    context = {"member": shown, "form": form, "exclusion": exclusion, "seen": seen, "link": link}
    context["merge"] = OtherMemberForm(shown)
    return TemplateResponse(request, "managing/member.html", context)


def _exclusion_facts(member: Member) -> Facts:
    if reason := member.excluded_reason:
        return {f"excluded {reason}": _("They are now excluded: “%s”.") % reason}
    return {"included": str(_("They are now included."))}


@require_POST
@study_page("manages")
def revoke_invitation(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    members.revoke_invitation(
        invitation=get_object_or_404(access.study.invitations, pk=pk, used_at=None), actor=access.user
    )
    return redirect("team", access.study.slug)


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = selectors.invitation_for(secret)
    if invitation is None:
        text = _("This invitation is used, expired or withdrawn. If you used it, sign in. If not, ask for a new one.")
        return error_page(request, 404, str(_("The link no longer works")), str(text))
    user = user_of(request) if request.user.is_authenticated else None
    form = (forms.Form if user else NewAccountForm)(request.POST if request.method == "POST" else None)
    if invitation.role == Role.RATER:
        form.fields["years"] = years_field(help_text=YEARS_HELP, initial=user.years if user else None)
    if form.is_valid():
        with refusals_on(form):
            with transaction.atomic():
                joining = user or create_user(**form.cleaned_data)
                members.accept_invitation(invitation=invitation, user=joining, years=form.cleaned_data.get("years"))
            if user is None:
                sign_in(request, joining)
            return redirect("study", invitation.study.slug)
    return render(request, "managing/join.html", {"invitation": invitation, "form": form})
