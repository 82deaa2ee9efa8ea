"""A page of the manual as HTML, in the reader's language if it has been translated."""

import posixpath
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from django.templatetags.static import static
from django.urls import reverse
from django.utils.safestring import SafeString

from annotations.languages import ENGLISH

if TYPE_CHECKING:
    from markdown_it.token import Token

FOLDER = Path(__file__).parent / "pages"


@dataclass(frozen=True)
class Page:
    title: str
    language: str
    html: SafeString


@cache
def page_names() -> frozenset[str]:
    return frozenset(path.stem for path in FOLDER.glob("*.md"))


@cache
def page_in(language: str, name: str) -> Page:
    """A translation's headings get the English ones' ids, so a link to a section holds in every language."""
    from markdown_it import MarkdownIt  # only this needs it, and `serve` should start quickly

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    folder = language if (FOLDER / language / f"{name}.md").exists() else ""
    english, tokens = (markdown.parse((FOLDER / each / f"{name}.md").read_text("utf-8")) for each in ("", folder))
    for (heading, _words), (_english, words) in zip(_headings(tokens), _headings(english), strict=True):
        heading.attrSet("id", _anchor(words))
    for token in (child for block in tokens for child in block.children or ()):
        _point_into_site(token, folder)
    html = markdown.renderer.render(tokens, markdown.options, {})
    html = re.sub(r"<(table|pre)>.*?</\1>", r'<div class="scroll" tabindex="0">\g<0></div>', html, flags=re.DOTALL)
    return Page(_headings(tokens)[0][1], folder or ENGLISH, SafeString(html))


def _headings(tokens: list["Token"]) -> list[tuple["Token", str]]:
    return [(token, tokens[at + 1].content) for at, token in enumerate(tokens) if token.type == "heading_open"]


def _anchor(heading: str) -> str:
    """As GitHub makes them, so that the same links work there."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _point_into_site(token: "Token", folder: str) -> None:
    if token.type == "image":
        token.attrSet("src", static(posixpath.normpath(f"manual/{folder}/{token.attrs['src']}")))
    elif token.type == "link_open" and not re.match(r"https?:|#", address := str(token.attrs["href"])):
        path, sign, anchor = address.partition("#")
        name = posixpath.basename(path).removesuffix(".md")
        if name in page_names():
            token.attrSet("href", reverse("manual", args=[name]) + sign + anchor)
        else:  # a file of the repository, which the site does not serve
            del token.attrs["href"]
