"""A pytest plugin (`-p tests.quick`) that leaves out the browser, real servers, model fitting and long simulations."""

SLOW_FIXTURES = {"browser", "live_server", "one_machine", "production"}
SLOW_MARKS = {"browser", "production", "slow"}
# These are not even imported, which spares loading JAX and PyTorch.
SLOW_FILES = (
    "*/test_real_worker*.py",
    "ability/test_assessments.py",
    "ability/test_command.py",
    "ability/test_conclusions.py",
    "ability/test_density.py",
    "ability/test_fitting.py",
    "ability/test_pages.py",
    "classifiers/test_commands.py",
    "classifiers/test_experiments.py",
    "classifiers/test_features.py",
    "classifiers/test_image_aided.py",
    "classifiers/test_triage.py",
    "concordance/tables/test_properties.py",
    "demo/*",
    "erasure/test_earlier_withdrawals.py",
    "erasure/test_running_server.py",
    "fuzzing/*",
    "imports/test_undo_model.py",
    "journeys/*",
    "limits/test_servers.py",
    "pages/test_query_counts.py",
    "site/*",
    "studies/test_migrations.py",
    "test_servers.py",
)


def is_slow_file(path):
    return any(path.match(f"tests/{pattern}") for pattern in SLOW_FILES)


def pytest_ignore_collect(collection_path):
    return is_slow_file(collection_path) or None


def is_slow(item):
    return bool(SLOW_FIXTURES & set(item.fixturenames) or SLOW_MARKS & {mark.name for mark in item.iter_markers()})


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if is_slow(item)])
    items[:] = [item for item in items if not is_slow(item)]
