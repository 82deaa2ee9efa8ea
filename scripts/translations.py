"""Bring the catalogues in concordance/locale up to date with the source, and compile them.

Run it after marking a string. Translate in the .po file whatever it lists, and run it again.
With --check it writes nothing, and fails if a catalogue is out of date or a message is not translated.
"""

import ast
import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.extract import extract
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from django.utils.translation.template import templatize

from annotations.languages import ENGLISH, LANGUAGES
from concordance.protocol.shipped import SHIPPED
from concordance.report.language import CATALOGUES, TERM_CONTEXT
from concordance.vocabulary import shipped_vocabulary

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("frontend", "annotations", "consensus_app", "concordance")
# Commands, and the text of a release, are in English for everyone.
ENGLISH_ONLY = re.compile(
    r"/(migrations|cli|management|releases/methods)/|releases/(readme|tables|croissant).py|report/prose.py|learning/folders.py"
)
# What each leading argument of a marking function is.
MARKS = {
    **dict.fromkeys(("_", "gettext", "gettext_lazy", "gettext_noop", "stored_template"), ("text",)),
    **dict.fromkeys(("ngettext", "ngettext_lazy"), ("text", "plural")),
    **dict.fromkeys(("pgettext", "pgettext_lazy"), ("context", "text")),
    "counted": ("count", "noun"),
}
# What a translation must keep: Python's and the scripts' placeholders, and HTML.
FIXED_PARTS = re.compile(r"%(?:\(\w+\))?[sdg%]|\{\w+\}|<[a-z/][^>]*>")


def source_messages() -> Iterator[Message]:
    for path in (path for package in PACKAGES for path in sorted((ROOT / package).rglob("*"))):
        place = path.relative_to(ROOT).as_posix()
        if path.suffix not in (".py", ".html", ".txt") or ENGLISH_ONLY.search(place):
            continue
        text = path.read_text(encoding="utf-8")
        for words, context in in_python(text) if path.suffix == ".py" else in_template(text):
            yield Message(words, context=context, locations=[(place, None)])


def in_python(source: str) -> Iterator[tuple[str | tuple[str, str], str | None]]:
    """Babel's own reader would miss a mark inside an f-string."""
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        arguments = zip(MARKS.get(getattr(call.func, "id", ""), ()), call.args, strict=False)
        given = {name: node.value for name, node in arguments if isinstance(node, ast.Constant)}
        if noun := given.get("noun"):
            yield (f"%s {noun}", f"%s {noun}s"), None
        elif text := given.get("text"):
            yield (text, given["plural"]) if "plural" in given else text, given.get("context")


def in_template(source: str) -> Iterator[tuple[str | tuple[str, str], str | None]]:
    as_python = "\n".join(line.strip() for line in templatize(source).splitlines())
    return ((words, context) for _line, words, _comments, context in extract("python", io.BytesIO(as_python.encode())))


def clinical_terms() -> Iterator[Message]:
    """These are data, so they carry no mark in the source."""
    terms = [diagnosis.name for diagnosis in shipped_vocabulary().diagnoses.values()]
    for shipped in SHIPPED.values():
        terms.append(shipped.protocol.name)
        for question in shipped.protocol.questions:
            levels = () if question.answers.are_yes_or_no else question.levels
            terms += [question.label, question.definition, question.group, *levels]
    return (Message(term, context=TERM_CONTEXT) for term in terms if term)


def updated(old: Catalog, wanted: list[Message]) -> Catalog:
    """A message that has left the source is dropped."""
    new = Catalog(locale=old.locale, header_comment=old.header_comment, fuzzy=False)
    new.mime_headers = old.mime_headers
    for message in wanted:
        known = old.get(message.id, message.context)
        string = known.string if known and known.id == message.id and not known.fuzzy else None
        new.add(message.id, string, message.locations, context=message.context)
    return new


def faults_in(catalogue: Catalog) -> Iterator[str]:
    for message in list(catalogue)[1:]:  # the first is the header
        pairs = zip(message.id, message.string, strict=True) if message.pluralizable else [(message.id, message.string)]
        for english, translated in pairs:
            if not translated:
                yield f"Not translated: {english}"
            elif Counter(FIXED_PARTS.findall(english)) != Counter(FIXED_PARTS.findall(translated)):
                yield f"Its placeholders or tags differ: {english}"
            elif re.findall(r"%[sd]", english) != re.findall(r"%[sd]", translated):
                yield f"Its unnamed placeholders have changed places: {english}"
            elif any(sign in translated and sign not in english for sign in '"<&%'):
                yield f"It has a sign that would break a page: {english}"


def files_of(catalogue: Catalog) -> dict[str, bytes]:
    source, compiled = io.BytesIO(), io.BytesIO()
    write_po(source, catalogue, width=120, include_lineno=False)
    write_mo(compiled, catalogue)
    return {"django.po": source.getvalue(), "django.mo": compiled.getvalue()}


def main(check: bool) -> list[str]:
    """Returns what is wrong."""
    wanted, faults = [*source_messages(), *clinical_terms()], []
    for language in LANGUAGES.keys() - {ENGLISH}:
        folder = CATALOGUES / language / "LC_MESSAGES"
        with (folder / "django.po").open("rb") as file:
            catalogue = updated(read_po(file), wanted)
        faults += faults_in(catalogue)
        for name, content in files_of(catalogue).items():
            if not check:
                (folder / name).write_bytes(content)
            elif (folder / name).read_bytes() != content:
                faults.append(f"{language}/{name} is out of date. Run scripts/translations.py.")
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(main(check="--check" in sys.argv)) or None)
