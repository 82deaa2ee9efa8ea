"""The setup and start scripts, run in a copy of the checkout with a stand-in for Python that logs how it is called."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.quick import SLOW_FILES
from tests.shared_data import ROOT

LOGGING_PYTHON = """#!/bin/sh
echo "$*" >>"$CALLS"
case "$*" in
    "-m venv"*) mkdir -p .venv/bin && cp "$0" .venv/bin/python ;;
    *"$NO_WHEEL"*) echo "${PIP_SAYS:-No matching distribution}" && exit 1 ;;
    *base_prefix*) grep '^# version' "$0" ;;
    "-m pip install"*) exit "$PIP_STATUS" ;;
esac
"""


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "my checkout"
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    for name in ("pyproject.toml", "requirements.txt", "constraints.txt"):
        shutil.copy(ROOT / name, folder)
    (folder / "python").write_text(LOGGING_PYTHON)
    (folder / "python").chmod(0o755)
    return folder


def run(checkout, script, *flags, **variables):
    """The finished process, and the calls to Python that it made."""
    calls = checkout / "calls"
    calls.write_text("")
    environment = {
        **os.environ,
        "PYTHON": str(checkout / "python"),
        "CALLS": str(calls),
        "PIP_STATUS": "0",
        "NO_WHEEL": "everything has one",
        **variables,
    }
    command = [checkout / "scripts" / script, *flags]
    result = subprocess.run(command, cwd=checkout.parent, env=environment, capture_output=True, text=True)
    return result, calls.read_text()


def test_setup_installs_again_only_for_a_new_extra_or_changed_pins(checkout):
    assert ".[ability,dev,s3]" in run(checkout, "setup", "--dev")[1]
    assert run(checkout, "setup", "--dev")[1] == run(checkout, "setup")[1] == ""
    assert ".[ability,ai]" in run(checkout, "setup", "--ai")[1]
    (checkout / "requirements.txt").write_text("")
    assert "pip install" in run(checkout, "setup")[1]
    assert "pip install" in run(checkout, "setup", "--dev")[1]


def test_a_failed_installation_starts_nothing_and_is_tried_again(checkout):
    result, calls = run(checkout, "start", PIP_STATUS="1")
    assert result.returncode == 1
    assert "serve" not in calls
    assert "pip install" in run(checkout, "setup")[1]


def test_the_server_starts_without_an_extra_that_has_no_wheel(checkout):
    result, calls = run(checkout, "start", "--ai", NO_WHEEL="[ability")
    assert (result.returncode, ".[ai]" in calls, calls.endswith("manage.py serve\n")) == (0, True, True)
    assert "The ability extra could not be installed" in result.stderr
    assert "pip" not in run(checkout, "start", "--ai", NO_WHEEL="[ability")[1]
    assert run(checkout, "setup", "--dev", NO_WHEEL="[ability")[0].returncode == 1


def test_an_extra_that_the_network_kept_out_is_tried_again(checkout):
    result, _ = run(checkout, "start", NO_WHEEL="[ability", PIP_SAYS="WARNING: Retrying (Retry(total=4))")
    assert (result.returncode, "could not be downloaded" in result.stderr) == (0, True)
    assert ".[ability]" in run(checkout, "start")[1]


def test_after_a_failure_another_python_is_used(checkout):
    run(checkout, "setup", PIP_STATUS="1")
    assert "-m venv" not in run(checkout, "setup", PIP_STATUS="1")[1]
    (checkout / "python").write_text(LOGGING_PYTHON + "# version 3.13\n")
    assert "-m venv" in run(checkout, "setup")[1]


@pytest.mark.skipif(sys.platform != "linux", reason="Only on Linux does PyTorch bring CUDA.")
def test_ai_asks_for_the_cpu_build_unless_pytorch_is_there(checkout):
    assert "+cpu" in run(checkout, "setup", "--ai", NO_WHEEL="--no-index")[1]
    (checkout / ".venv/installed-ai").unlink()
    assert "+cpu" not in run(checkout, "setup", "--ai")[1]


def test_setup_says_which_python_it_needs(checkout):
    result, _ = run(checkout, "setup", PYTHON="false")
    assert result.returncode == 1
    assert "Python 3.11 or newer" in result.stderr


def test_setup_leaves_a_linked_environment_alone(checkout, tmp_path):
    (checkout / ".venv").symlink_to(tmp_path)
    result, calls = run(checkout, "setup")
    assert (result.returncode, calls) == (0, "")


def test_start_gives_each_flag_to_setup_or_to_serve(checkout):
    _, calls = run(checkout, "start", "--demo", "--ai", "--port", "9000")
    assert ".[ability,ai]" in calls
    assert calls.endswith("manage.py serve --demo --port 9000\n")


@pytest.mark.parametrize("with_extras", [False, True])
def test_every_declared_dependency_is_pinned_to_a_version_that_it_allows(with_extras):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared, pinned = project["dependencies"], (ROOT / "requirements.txt").read_text()
    if with_extras:
        declared = [line for extra in project["optional-dependencies"].values() for line in extra]
        pinned += (ROOT / "constraints.txt").read_text()
    pins = dict(line.split("==") for line in pinned.splitlines() if not line.startswith("#"))
    for requirement in map(Requirement, declared):
        version = pins.get(canonicalize_name(requirement.name))
        assert version, f"{requirement} is not pinned: run scripts/pin.py"
        assert version in requirement.specifier


def test_the_javascript_tools_are_pinned_by_checksum_and_name_no_registry():
    declared = json.loads((ROOT / "package.json").read_text())["devDependencies"]
    locked = json.loads((ROOT / "package-lock.json").read_text())["packages"]
    assert declared == {name: locked[f"node_modules/{name}"]["version"] for name in declared}
    assert all("integrity" in each and "resolved" not in each for path, each in locked.items() if path)


def test_the_quick_run_leaves_out_only_files_that_exist():
    assert [pattern for pattern in SLOW_FILES if not any(ROOT.glob(f"tests/{pattern}"))] == []
