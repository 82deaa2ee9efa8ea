"""Fill in a page's form as a browser would, and keep it to send later, or twice."""

import html
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import urljoin

import lxml.html
from django.test import Client


@dataclass
class Form:
    client: Client
    address: str
    data: dict
    names: frozenset = frozenset()
    files: frozenset = frozenset()

    def send(self, **typed):
        """Type None to untick."""
        data = {name: value for name, value in (self.data | typed).items() if value is not None}
        return self.client.post(self.address, data, format="multipart")

    def in_another_thread(self):
        client = type(self.client)()
        client.cookies.load({name: cookie.value for name, cookie in self.client.cookies.items()})
        return Form(client, self.address, self.data)


def forms_on(response):
    """One for each button of each form that posts."""
    page = response.wsgi_request.get_full_path()
    for form in lxml.html.fromstring(response.text).xpath("//form[@method='post'][.//button]"):
        for template in form.xpath(".//template"):
            template.drop_tree()
        for blank in form.xpath(".//input[@type='radio'][@value='']"):
            blank.checked = False  # lxml would send "on" for it
        values = defaultdict(list)
        for name, value in form.form_values():
            values[name].append(value.removeprefix("\n").replace("\n", "\r\n"))
        data = {name: each[0] if len(each) == 1 else each for name, each in values.items()}
        address = urljoin(page, form.get("action", "")).partition("#")[0]
        names, files = frozenset(form.xpath(".//@name")), frozenset(form.xpath(".//input[@type='file']/@name"))
        for button in form.xpath(".//button[@name]") or [None]:
            pressed = {} if button is None else {button.get("name"): button.get("value", "")}
            yield Form(response.client, address, data | pressed, names, files)


def form_on(response, action=None, *, to=None):
    address = to or response.wsgi_request.path
    return next(f for f in forms_on(response) if f.address == address and f.data.get("action") == action)


def said(response):
    """The page's notices."""
    notices = lxml.html.fromstring(response.text).xpath("//*[contains(@class, 'notice')][not(@hidden)]")
    return " ".join(html.unescape(" ".join(notice.text_content() for notice in notices)).split())
