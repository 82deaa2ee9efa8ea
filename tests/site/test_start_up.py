"""Each command loads only what it needs."""

import subprocess
import sys

import psutil
import pytest

from consensus_app import forked_worker
from tests.installation import Stopped
from tests.shared_data import ROOT

MODELS = {"arviz", "jax", "numpyro", "pandas", "sklearn", "torch", "transformers"}
RARE_MATHEMATICS = {"scipy.cluster", "scipy.optimize", "scipy.stats"}
FILE_FORMATS = {"openpyxl", "pillow_heif", "pydicom"}
SERVER = {"celery", "django", "psycopg2", "redis", "rest_framework"}
ON_FIRST_USE = MODELS | RARE_MATHEMATICS | FILE_FORMATS | {"boto3", "redis"}


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    with Stopped() as site:
        done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=site.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def command(*arguments):
    return f"from consensus_app import cli; sys.argv[1:] = {arguments!r}; cli.main()"


def test_version_loads_no_library():
    assert not loaded_by(command("version")) & {"numpy", *SERVER}


def test_analyze_loads_no_server_and_no_pictures(tmp_path):
    (table := tmp_path / "labels.csv").write_text("image,rater,BCC\na,Ash,1\na,Birch,1\nb,Ash,0\nb,Birch,1\n")
    loaded = loaded_by(command("analyze", str(table)))
    assert "concordance.analysis" in loaded
    assert not loaded & {"PIL", "chardet", "scipy.linalg", *SERVER, *ON_FIRST_USE}


def test_a_worker_or_command_loads_no_routes_and_no_rare_library():
    assert not loaded_by(command("help")) & {"consensus_app.urls", "waitress", *ON_FIRST_USE}


def test_the_web_server_loads_no_rare_library():
    assert not loaded_by("import consensus_app.wsgi, consensus_app.urls") & ON_FIRST_USE


def test_a_picture_decoder_loads_no_server():
    loaded = loaded_by("import annotations.images.decoder, concordance.pictures.cleaning")
    assert not loaded & {"scipy", *SERVER, *MODELS}


@pytest.mark.skipif(not forked_worker.AVAILABLE, reason="workers are new programs here")
def test_serve_s_workers_are_forks_that_do_not_hold_its_port(one_machine):
    server = psutil.Process(one_machine.processes["serve"].pid)
    assert sorted(worker.name() for worker in server.children()) == ["worker-live", "worker-long"]
    for process in server.children(recursive=True):
        assert process.cmdline() == server.cmdline()
        assert not process.net_connections()
