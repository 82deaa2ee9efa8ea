"""`{% csrf_token %}`, which every form must have, also gives the key by which the form acts once."""

import secrets

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html

from frontend.writes.once import FIELD

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> str:
    key = format_html('<input type="hidden" name="{}" value="{}" autocomplete="off">', FIELD, secrets.token_hex(16))
    return format_html("{}{}", CsrfTokenNode().render(context), key)
