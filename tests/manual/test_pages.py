"""The manual as the site serves it."""

import hashlib
import re

import lxml.html
import pytest
from babel.messages.pofile import read_po
from django.contrib.staticfiles import finders
from django.urls import get_resolver

from annotations.languages import LANGUAGES
from concordance.report.language import CATALOGUES
from frontend.manual.rendering import page_in, page_names
from frontend.manual.topics import SCREENS, TOPICS
from frontend.manual.views import CONTENTS
from tests.access.test_routes import declared
from tests.factories import add_member, client_for, make_study, make_user
from tests.languages.spanish import in_spanish, words_on
from tests.shared_data import ROOT

DOCS = ROOT / "docs"


def parsed(language, name):
    return lxml.html.fromstring(f"<article>{page_in(language, name).html}</article>")


def leads_somewhere(name, anchor):
    return name in page_names() and (not anchor or anchor in parsed("en-gb", name).xpath("//@id"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_link_and_picture_is_there(language):
    broken = []
    for name in page_names():
        page = parsed(language, name)
        for address in page.xpath("//a/@href[not(starts-with(., 'http'))]"):
            path, _, anchor = address.partition("#")
            broken += [(name, address)] * (not leads_somewhere(path.split("/")[2] if path else name, anchor))
        broken += [(name, src) for src in page.xpath("//img/@src") if not finders.find(src.removeprefix("/static/"))]
    assert broken == []


def test_links_between_files_hold_in_the_repository_too():
    files = [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS.rglob("*.md")]
    links = [
        (file, *link) for file in files for link in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", file.read_text())
    ]
    assert len(links) > 100
    assert [(file.name, path) for file, path, _ in links if not (file.parent / path).exists()] == []
    into_docs = {(path[5:-3], anchor) for _, path, anchor in links if re.fullmatch(r"docs/[\w-]+\.md", path)}
    assert [link for link in into_docs if not leads_somewhere(*link)] == []


@pytest.mark.parametrize("name", CONTENTS)
def test_a_translation_names_the_version_that_it_follows(name):
    version = hashlib.sha256((DOCS / f"{name}.md").read_bytes()).hexdigest()[:8]
    last_line = (DOCS / "es" / f"{name}.md").read_text().splitlines()[-1]
    assert version in last_line, f"Bring docs/es/{name}.md up to date, and put {version} in its last line."


@pytest.mark.parametrize("name", CONTENTS)
def test_a_name_in_bold_is_what_the_screen_says(name):
    with (CATALOGUES / "es/LC_MESSAGES/django.po").open("rb") as file:
        messages = [(each.id, each.string) for each in read_po(file) if not each.pluralizable]
    messages += [pair for words in messages for pair in zip(*(each.split(",") for each in words), strict=False)]
    messages += [(name, name) for name in ("CSV", *LANGUAGES.values())] + [("Urgent", "Urgente")]
    english, spanish = ([each.text_content() for each in parsed(code, name).xpath("//strong")] for code in LANGUAGES)
    names = [pair for pair in zip(english, spanish, strict=True) if len(pair[0].split()) < 8]  # the rest are warnings
    assert [pair for pair in names if pair not in messages] == []


def test_each_screens_topic_is_in_the_manual():
    routes = {name for name, _ in declared(get_resolver().url_patterns)}
    assert TOPICS.keys() - routes == set()
    assert [topic for topic in SCREENS if not leads_somewhere(*topic.partition("#")[::2])] == []


@pytest.mark.django_db
def test_help_leads_each_person_to_their_own_page():
    study = make_study(pictures=1)
    add_member(study, "ana"), add_member(study, "judge", "adjudicator")
    make_user("gp", clinic_role="referrer"), make_user("derm", clinic_role="reviewer")
    expected = {
        (None, "/login/"): "account/#sign-in-again",
        ("ana", "/studies/bcc/"): "rater/",
        ("ana", "/studies/bcc/read/"): "rater/",
        ("ana", "/no-such-page/"): "rater/",
        ("judge", "/studies/bcc/"): "adjudicator/",
        ("manager", "/studies/bcc/"): "manager/",
        ("manager", "/studies/bcc/images/"): "manager/#add-images",
        ("manager", "/studies/bcc/publish/report/"): "manager/#publish-the-results",
        ("gp", "/clinic/"): "referrer/",
        ("derm", "/clinic/"): "reviewer/",
    }
    for (user, path), topic in expected.items():
        page = lxml.html.fromstring(client_for(user).get(path).text)
        assert page.xpath("//a[.='Help']/@href") == [f"/manual/{topic}"], (user, path)


@pytest.mark.django_db
def test_a_page_without_a_translation_says_so_and_only_pages_are_served():
    assert "solo está en inglés" in words_on(in_spanish(None).get("/manual/methods/"))
    assert "solo está en inglés" not in words_on(in_spanish(None).get("/manual/rater/"))
    assert [client_for(None).get(f"/manual/{name}/").status_code for name in ("es", "..", "README")] == [404] * 3
