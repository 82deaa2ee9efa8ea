"""The wheel holds the whole product, and runs away from the checkout.

With SERVE_GIT_INSTALL=1, what pip installs from a git URL also serves the demo.
"""

import os
import pwd
import re
import shutil
import subprocess
import sys
import sysconfig
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.installation import Stopped, wait_until
from tests.shared_data import ROOT, unavailable

PACKAGES = ("annotations", "concordance", "consensus_app", "frontend")
MANUAL = "frontend/manual/pages"  # a link, which rglob follows only if it starts there


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, because a build leaves files behind and reuses them."""
    folder = tmp_path_factory.mktemp("source")
    for name in (*PACKAGES, "docs"):
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for path in [ROOT / "pyproject.toml", ROOT / "README.md", ROOT / ".gitignore", *ROOT.glob("LICEN[CS]E*")]:
        shutil.copy(path, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source):
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    return next(source.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def git_url(source):
    if not shutil.which("git"):
        unavailable("git is not installed")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "--no-verify", "--message", "Everything"]):
        subprocess.run([*git, *step], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


def install(package, target):
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    subprocess.run([*pip, "--target", target, package], check=True, capture_output=True, umask=0o022)


def files_of_the_packages(folder):
    paths = (path for name in (*PACKAGES, MANUAL) for path in (folder / name).rglob("*") if path.is_file())
    shipped = (path for path in paths if not path.name.endswith(".d.ts"))  # only tsc reads those
    return {str(path.relative_to(folder)): path.read_bytes() for path in shipped}


def interpreters(folder):
    """This one, and then a copy of it in `folder`, since root's often lies in its private home."""
    yield sys.executable, {}
    library = Path(sysconfig.get_path("stdlib"))
    unneeded = shutil.ignore_patterns("site-packages", "test", "config-*", "*.opt-?.pyc")
    shutil.copytree(library, folder / sys.platlibdir / library.name, ignore=unneeded)
    for shared in library.parent.glob("libpython*"):
        shutil.copy(shared, folder)
    python = shutil.copy(Path(sys.executable).resolve(), folder)
    yield python, {"PYTHONHOME": str(folder), "LD_LIBRARY_PATH": str(folder)}


def drop_root(site):
    """Make the site's processes run as `nobody` if this is root. Returns the interpreter for them."""
    if os.geteuid() != 0:
        return sys.executable
    nobody = pwd.getpwnam("nobody")
    run_as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    libraries = [site.env["PYTHONPATH"], sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    for python, variables in interpreters(site.home / "python"):
        env = site.env | variables | {"PYTHONPATH": os.pathsep.join(libraries), "HOME": str(site.home)}
        with suppress(OSError, subprocess.CalledProcessError):
            probe = [python, "-c", "import django, numpy, sqlite3, ssl"]
            subprocess.run(probe, cwd=site.folder, env=env, check=True, capture_output=True, **run_as)
            for folder in (site.home, site.folder):
                os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            site.env, site.run_as = env, run_as
            return python
    warnings.warn("Only root can reach Python's libraries here, so the demo is served as root.", stacklevel=1)
    return sys.executable


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(source, wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == set(files_of_the_packages(source))


def test_an_install_from_a_git_url_gives_the_same_files(source, git_url, tmp_path):
    install(git_url, tmp_path)
    assert files_of_the_packages(tmp_path) == files_of_the_packages(source)
    assert (tmp_path / "bin" / "dermconsensus").exists()


@pytest.mark.parametrize("package", ["wheel", "git_url"] if os.environ.get("SERVE_GIT_INSTALL") else ["wheel"])
def test_the_installed_package_serves_the_demo_from_an_empty_folder_without_root(package, request):
    with Stopped() as site, httpx.Client(base_url=site.url, trust_env=False, timeout=180) as browser:
        installed, empty = site.home / "installed", site.home / "empty"  # pytest's own folders are private
        install(request.getfixturevalue(package), installed)
        empty.mkdir()
        for folder in (site.home, empty):
            folder.chmod(0o755)
        site.folder, site.env["PYTHONPATH"] = empty, str(installed)
        command = [drop_root(site), installed / "bin" / "dermconsensus"]
        site.spawn("serve", [*command, "serve", "--demo", "--port", str(site.port)])
        printed = wait_until(lambda: re.search(r"demo-manager +password (\S+)|Error", site.logs()), seconds=500)
        site.wait_until_ready()
        browser.get(login := browser.get("/").headers["location"]).raise_for_status()
        form = {"username": "demo-manager", "password": printed[1], "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        browser.post(login, data=form)
        page = browser.get("/studies/demo/").raise_for_status().text
        assert "reconstructed labels" in page
        assert "Vista general" in browser.get("/studies/demo/", headers={"Accept-Language": "es-ES"}).text
        page += browser.get("/manual/first-study/", headers={"Accept-Language": "es"}).raise_for_status().text
        for address in re.findall(r'"(/static/[^"]+)"', page):
            browser.get(address).raise_for_status()
        wait_until(lambda: browser.get("/api/v1/studies/demo/agreement/").json()["current"], every=0.5)
        assert "Traceback" not in site.logs()
        assert not list(empty.iterdir())
        assert (site.home / "secret-key").stat().st_uid == site.run_as.get("user", os.geteuid())
