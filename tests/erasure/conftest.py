import pytest

from tests import factories


@pytest.fixture
def home(transactional_db, settings, tmp_path):
    """A data folder of the test's own, around its file store."""
    settings.HOME = tmp_path
    return tmp_path


@pytest.fixture
def study(home):
    return factories.make_study()
