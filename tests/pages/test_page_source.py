"""Rules for the pages' source that no linter knows."""

import re

from tests.shared_data import ROOT


def files_matching(pattern, suffix):
    return [path.name for path in (ROOT / "frontend").rglob(f"*{suffix}") if re.search(pattern, path.read_text())]


def test_formatting_adds_no_line_break_to_text_that_keeps_its_own():
    assert files_matching(r'class="[^"]*\btyped[ "][^>]*>\n', ".html") == []
