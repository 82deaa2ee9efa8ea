"""Reading a page as a Spanish doctor would."""

import re

import lxml.html

from tests.factories import client_for

ENGLISH_WORDS = re.compile(
    r"\b(the|and|of|with|is|are|not|for|this|that|was|were|from|by|to|or|it|in|on|at|you|your|than|"
    r"images?|raters?|readings?|answers?|pictures?|present|absent|yes)\b",
    re.IGNORECASE,
)
NOT_PROSE = "//script | //style | //code | //pre | //textarea | //*[@lang='en' or @lang='en-gb'] | //*[@translate='no']"


def in_spanish(user):
    client = client_for(user)
    client.credentials(HTTP_ACCEPT_LANGUAGE="es-ES,es;q=0.9,en;q=0.5")
    return client


def words_on(response):
    return " ".join(lxml.html.fromstring(response.text).text_content().replace("\xa0", "_").split())


def phrases_on(html):
    """Each run of text, and each attribute that a person is shown."""
    page = lxml.html.fromstring(html)
    for element in page.xpath(NOT_PROSE):
        if element.getparent() is not None:
            element.drop_tree()
    found = page.xpath("//text() | //@title | //@aria-label | //@alt | //@placeholder | //@data-confirm")
    return {" ".join(text.split()) for text in found} - {""}


def english_on(html, typed=()):
    """`typed` is what users wrote, which stays as it is."""
    own = "|".join([r"\S*[_/@=]\S*", r"\w+(?:[-.:]\w+)+", "in situ", r"\bAT\b", *map(re.escape, typed)])
    return {phrase for phrase in phrases_on(html) if ENGLISH_WORDS.search(re.sub(own, "", phrase))}


def numbers_that_a_browser_cannot_read(html):
    """Django writes 0,5 in Spanish, even where a program reads it."""
    return re.findall(r"""\s(?!title|aria-label|alt|placeholder|points)[\w-]+="-?\d+,\d+%?"|[?&;]\w+=-?\d+,\d+""", html)
