"""Drawn images, made-up features and a tiny backbone, for tests that need no real accuracy."""

import json
import os
import random
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from django.conf import settings
from django.utils.module_loading import import_string

from annotations.classifiers import services
from annotations.classifiers.plans import Plan
from annotations.studies import imports
from annotations.studies.services import images
from concordance.learning.backbone import MISSING_EXTRA, extra_is_installed
from concordance.learning.features import Features
from concordance.learning.targets import Targets
from concordance.protocol import Protocol, Question
from consensus_app.demo.drawing import draw_lesion
from tests import factories
from tests.shared_data import unavailable

NO_BACKBONE = SimpleNamespace(name="none", fingerprint="0")


def need_extra():
    if not extra_is_installed():
        unavailable(MISSING_EXTRA)


def save_tiny_backbone(folder, seed=0):
    """DINOv2's architecture, untrained and very narrow."""
    need_extra()
    import torch
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(seed)
    config = Dinov2Config(hidden_size=16, num_hidden_layers=4, num_attention_heads=1, patch_size=28, image_size=224)
    Dinov2Model(config).save_pretrained(folder)
    return folder


@cache
def tiny_folder():
    return str(save_tiny_backbone(settings.HOME / "tiny-backbone"))


@contextmanager
def working_here():
    """Jobs use the tiny backbone, in this process: a fresh one would import PyTorch each time."""

    def call(run, function, **arguments):
        result = import_string(function)(progress=run.progress, **json.loads(json.dumps(arguments)))
        return json.loads(json.dumps(result))

    with (
        patch.dict(os.environ, DERMCONSENSUS_BACKBONE=tiny_folder()),
        patch("annotations.studies.workspace.call_isolated", call),
        patch("annotations.consensus.picture_learning.call_isolated", call),
        patch("annotations.classifiers.experiments.call_isolated", call),
        patch("annotations.classifiers.localising.call_isolated", call),
        patch("annotations.classifiers.suggestions.call_isolated", call),
    ):
        yield


def label_table(count):
    """Three simulated raters of the drawings. R1 has ulceration backwards; the others are always right."""
    rows = ["image,rater,PN,UL,BO,MG,ML,SW,AT,BCC"]
    for number in range(count):
        bcc = 1 - number % 2
        for rater in ("R1", "R2", "R3"):
            rows.append(f"case{number},{rater},{1 - bcc},{1 - bcc if rater == 'R1' else bcc},0,0,0,0,0,{bcc}")
    return "\n".join(rows)


def noisy_table(count):
    """Three simulated raters of the drawings, each wrong on BCC 22% of the time, who also toss a coin."""
    rng = random.Random(0)
    rows = (
        f"case{n},R{rater},{(1 - n % 2) ^ (rng.random() < 0.22)},{rng.randrange(2)},L{n}\n"
        for n in range(count)
        for rater in range(3)
    )
    return "image,rater,BCC,coin,lesion\n" + "".join(rows)


def add_drawings(study, count=32):
    """Labelled drawings. Cases 0 and 2, 1 and 3, 4 and 6... share a lesion."""
    sources = [(f"case{number}.jpg", lambda number=number: drawn(number)) for number in range(count)]
    images.add_images(study=study, sources=sources, actor=None)
    factories.import_labels(study, label_table(count))
    lesions = "".join(f"case{number},L{number // 4}-{number % 2}\n" for number in range(count))
    imports.import_metadata(study=study, data=f"image,lesion\n{lesions}".encode(), actor=None)
    return study


def experiment_on(study, **plan):
    chosen = Plan(**{"a": "rater:R1", "b": "majority", "test_percent": 25, **plan})
    experiment = services.start_experiment(study=study, plan=chosen, actor=None)
    factories.run_jobs()
    return study.experiments.get(pk=experiment.pk)


@cache
def drawn(number):
    """Even numbers are BCCs with ulceration; odd ones are not, and have a pigment network."""
    bcc = number % 2 == 0
    return draw_lesion(["UL" if bcc else "PN"], bcc=bcc, seed=number, size=(200, 150))


def made_up_features(signal, seed=0, noise=1.0):
    """Features whose first columns are `signal` (images × any) plus noise, among columns of noise alone."""
    random = np.random.default_rng(seed)
    signal = np.asarray(signal, dtype=float).reshape(len(signal), -1)
    pooled = noise * random.normal(size=(len(signal), 1, 24)) + 0.05 * random.normal(size=(len(signal), 4, 24))
    pooled[:, :, : signal.shape[1]] += signal[:, None]
    return Features(pooled.astype(np.float16), random.integers(256, size=(len(signal), 96, 96, 3), dtype=np.uint8))


def targets(chances=None, **columns):
    answers = np.column_stack(list(columns.values())).astype(float)
    soft = answers if chances is None else np.asarray(chances, dtype=float).reshape(answers.shape)
    return Targets(Protocol(tuple(map(Question, columns))), answers, soft)


def separate(count):
    return [str(number) for number in range(count)]
