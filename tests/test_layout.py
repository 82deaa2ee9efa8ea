"""The rules of docs/architecture.md that import-linter cannot express."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

from concordance.protocol.kinds import KINDS

ROOT = Path(__file__).parents[1]
PACKAGES = ("annotations", "concordance", "consensus_app", "frontend")


def lines_matching(pattern, *packages, outside=()):
    return [
        f"{path.relative_to(ROOT)}: {line.strip()}"
        for package in packages
        for path in sorted((ROOT / package).rglob("*"))
        if path.suffix in (".py", ".html", ".js") and not {"migrations", *outside}.intersection(path.parts)
        for line in path.read_text(encoding="utf-8").splitlines()
        if re.search(pattern, line)
    ]


def public_functions():
    modules = map(import_module, ("concordance", "concordance.tables", "concordance.ability"))
    found = {getattr(module, name) for module in modules for name in module.__all__ if name.islower()}
    return sorted(filter(inspect.isfunction, found), key=lambda function: function.__name__)


def test_pages_query_only_through_selectors_and_services():
    assert lines_matching(r"\.objects\b", "frontend") == []


def test_only_a_kind_knows_which_kind_it_is():
    names = "|".join(KINDS)
    assert (
        lines_matching(rf"""kind (==|!=|===|!==|in|not in) \(?["']({names})["']""", *PACKAGES, outside=["kinds"]) == []
    )


@pytest.mark.parametrize("function", public_functions(), ids=lambda function: function.__name__)
def test_a_public_function_documents_its_parameters_and_result(function):
    text, signature = inspect.getdoc(function), inspect.signature(function)
    assert [name for name in signature.parameters if not re.search(rf"`{name}`|\b{name}[:,]", text)] == []
    assert signature.return_annotation is None or re.search("Returns|Yields", text)
