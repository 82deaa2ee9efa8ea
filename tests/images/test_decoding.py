import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from django.db import connection
from PIL import Image

from annotations.errors import Unavailable
from annotations.images import decoder, decoding
from annotations.referrals.services.photos import NewPhoto
from annotations.referrals.services.referring import add_information, refer
from annotations.studies.services.images import add_example, add_images
from concordance.errors import InputError
from concordance.pictures.cleaning import clean_image
from tests import factories
from tests.images.samples import saved
from tests.installation import wait_until
from tests.shared_data import ROOT
from tests.site.drill.faults import is_running

HELPERS = "tests.images.in_a_decoder"


def large(colour="tan"):
    return saved(Image.new("RGB", (1200, 900), colour), "PNG")


def decoders(parent=None):
    children = filter(is_running, psutil.Process(parent).children())
    return [child for child in children if decoder.__name__ in child.cmdline()]


@pytest.fixture(autouse=True)
def no_decoder_before_or_after():
    def end_all():
        while idle := decoding._take_idle():
            idle.end()

    end_all()
    yield
    end_all()


def test_a_large_picture_is_cleaned_alike_in_a_process_of_lower_priority():
    assert decoding.clean_picture(large()) == clean_image(large())
    (process,) = decoders()
    assert process.nice() > os.nice(0)


def test_a_tiny_picture_starts_no_process():
    for file_format in ("JPEG", "PNG"):
        assert decoding.clean_picture(saved(Image.new("RGB", (600, 450)), file_format)).width == 600
    assert not decoders()


def test_a_refusal_keeps_its_words_and_the_process():
    with pytest.raises(InputError, match="truncated or damaged"):
        decoding.clean_picture(large()[:-200])
    before = decoders()
    decoding.clean_picture(large())
    assert decoders() == before != []


def test_many_pictures_at_once_share_a_few_processes():
    with ThreadPoolExecutor(8) as threads:
        used = set(threads.map(lambda _: decoding.decode(f"{HELPERS}:process_id", large()), range(16)))
    assert len(used) == decoding.PROCESSES
    assert os.getpid() not in used


def test_an_idle_process_ends(monkeypatch):
    monkeypatch.setattr(decoding, "IDLE_SECONDS", 0.05)
    pid = decoding.decode(f"{HELPERS}:process_id", large())
    wait_until(lambda: not psutil.pid_exists(pid), seconds=30)
    assert decoding.clean_picture(large()).width == 1200


def test_a_picture_is_tried_again_when_its_process_is_killed(tmp_path):
    with ThreadPoolExecutor(1) as threads:
        outcome = threads.submit(decoding.decode, f"{HELPERS}:hang_once", large(), tmp_path / "pid")
        os.kill(hanging(tmp_path / "pid"), signal.SIGKILL)
        assert outcome.result() == len(large())


def hanging(note: Path):
    return int(wait_until(lambda: note.exists() and note.read_text(), seconds=60))


@pytest.mark.parametrize("ending", ["die", "run_out_of_memory"])
def test_a_picture_that_stops_every_process_is_refused_clearly(ending):
    with pytest.raises(InputError, match="Decoding stopped twice"):
        decoding.decode(f"{HELPERS}:{ending}", large())
    assert not decoders()
    assert decoding.clean_picture(large()).width == 1200


def test_a_process_that_cannot_start_is_no_fault_of_the_picture(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with pytest.raises(Unavailable, match="Nothing is lost"):
        decoding.clean_picture(large())


def test_a_busy_process_ends_with_its_parent(tmp_path):
    code = (
        "import pathlib, sys; from annotations.images.decoding import decode; "
        f"decode('{HELPERS}:hang_once', b'not tiny', pathlib.Path(sys.argv[1]))"
    )
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "pid"], cwd=ROOT) as parent:
        try:
            child = psutil.Process(hanging(tmp_path / "pid"))
        finally:
            parent.kill()
    wait_until(lambda: not is_running(child), seconds=30)


@pytest.mark.django_db(transaction=True)
def test_no_transaction_is_open_while_a_picture_is_decoded(monkeypatch):
    in_transaction, decode = [], decoding.decode

    def watched(*arguments):
        in_transaction.append(connection.in_atomic_block)
        return decode(*arguments)

    monkeypatch.setattr(decoding, "decode", watched)
    study, referrer = factories.make_study(), factories.make_user("gp", clinic_role="referrer")
    add_images(study=study, sources=[("a.png", large)], actor=None)
    add_example(study=study, question="PN", data=large("red"), actor=referrer)
    referral = refer(
        actor=referrer, patient="P1", site_words="nose", photos=[NewPhoto("b.png", lambda: large("blue"))]
    ).referral
    add_information(referral=referral, actor=referrer, photos=[NewPhoto("c.png", lambda: large("green"))])
    assert in_transaction == [False] * 4
