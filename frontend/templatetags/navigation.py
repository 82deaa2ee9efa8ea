"""The site's links and a study's tabs, as each user may use them."""

from dataclasses import dataclass

from django import template
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.studies.selectors import Access
from frontend.manual.topics import topic_for
from frontend.pages import user_of

register = template.Library()


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    current: bool


def links_to(request: HttpRequest, offered: list[tuple[str, str, bool]], *arguments: str) -> list[Link]:
    """The current link is the longest whose address starts this page's."""
    urls = {label: reverse(name, args=arguments) for label, name, shown in offered if shown}
    current = max((url for url in urls.values() if request.path.startswith(url)), key=len, default=None)
    return [Link(label, url, url == current) for label, url in urls.items()]


@register.simple_tag
def site_links(request: HttpRequest) -> list[Link]:
    user = user_of(request)
    offered = [
        (_("Studies"), "studies", True),
        (_("Clinic"), "clinic", bool(user.clinic_role) or user.is_admin),
        (_("People"), "people", user.is_admin),
        (_("Triage model"), "triage-model", user.is_admin),
        (_("Audit trail"), "audit", user.is_admin),
        (_("Status"), "status", user.is_admin),
    ]
    return links_to(request, offered)


@register.simple_tag(takes_context=True)
def help_url(context: template.Context) -> str:
    request = context["request"]
    screen = request.resolver_match.url_name if request.resolver_match else ""
    user = getattr(request, "user", None)  # an early refusal comes before anyone is known
    topic = topic_for(screen, user if isinstance(user, User) else None, context.get("access"))
    name, sign, anchor = topic.partition("#")
    return reverse("manual", args=[name]) + sign + anchor


@register.simple_tag
def study_tabs(request: HttpRequest, access: Access) -> list[tuple[str, list[Link]]]:
    """By the stage of the study's life. Someone who has only a few tabs gets them in one row, with no names."""
    stages = {
        "": [(_("Overview"), "study", True)],
        _("Set up"): [
            (_("Design"), "design", access.manages),
            (_("Images"), "images", access.manages),
            (_("Team"), "team", access.manages),
        ],
        _("Collect"): [(_("Read"), "read", access.rates), (_("Import"), "import", access.manages)],
        _("Analyse"): [
            (_("Results"), "results", access.sees_results),
            (_("My differences"), "differences", access.rates and not access.blinded),
            (_("Gallery"), "gallery", access.sees_results),
            (_("Adjudicate"), "adjudicate", access.adjudicates),
            (_("Ability"), "ability", access.manages),
        ],
        _("Use"): [(_("AI"), "ai", access.manages), (_("Publish"), "publish", access.manages)],
    }
    links = links_to(request, [tab for tabs in stages.values() for tab in tabs], access.study.slug)
    if not access.manages:
        return [("", links)]
    return [(name, [link for link in links if link.label in (tab[0] for tab in tabs)]) for name, tabs in stages.items()]
