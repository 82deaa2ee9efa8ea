import pytest

from tests.servers import Postgres
from tests.shared_data import unavailable


@pytest.fixture
def postgres():
    """The environment of an installation on a throwaway PostgreSQL."""
    if not Postgres.available():
        unavailable("PostgreSQL is not installed")
    with Postgres(fast=True) as server:
        yield {"DATABASE_URL": server.url}
