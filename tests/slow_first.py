"""A pytest plugin (`-p tests.slow_first`) that starts with the slow files, so that no core idles at the end."""

import pytest

from tests.quick import is_slow, is_slow_file


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    slow = {item.path for item in items if is_slow(item) or is_slow_file(item.path)}
    items.sort(key=lambda item: item.path not in slow)
