"""A pytest plugin (`-p tests.database_only`) that keeps the tests which are worth running again on PostgreSQL.

Those are the tests that use the database, by mark or by fixture. One that drives a browser, trains a model or is marked
`slow` spends its time on something else, so it is kept only if it is marked `both_databases`.
"""

DATABASE_FIXTURES = {"db", "live_server", "transactional_db"}
COSTLY_FIXTURES = {"browser", "quick_jobs"}
COSTLY_MARKS = {"browser", "slow"}


def runs_again(item):
    fixtures, marks = set(item.fixturenames), {mark.name for mark in item.iter_markers()}
    uses_database = "django_db" in marks or bool(fixtures & DATABASE_FIXTURES)
    is_costly = bool(fixtures & COSTLY_FIXTURES or marks & COSTLY_MARKS)
    return uses_database and (not is_costly or "both_databases" in marks)


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not runs_again(item)])
    items[:] = filter(runs_again, items)
