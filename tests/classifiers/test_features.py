import io

import numpy as np
import pytest
from PIL import Image

from concordance.errors import InputError
from concordance.learning import backbone as backbones
from concordance.learning import colour
from concordance.learning.backbone import Backbone, Layer
from concordance.learning.features import FeatureCache, Features, extract, open_picture
from concordance.learning.heat_maps import heat_maps, patch_evidence
from concordance.learning.heat_overlay import overlay
from concordance.learning.settings import Settings
from concordance.learning.training import train
from tests.classifiers.support import drawn, need_extra, separate, targets


def test_cielab_has_the_published_values_for_white_red_and_blue():
    lab = colour.to_lab(np.array([[255, 255, 255], [255, 0, 0], [0, 0, 255]], dtype=np.uint8))
    assert lab == pytest.approx(np.array([[100, 0, 0], [53.24, 80.09, 67.2], [32.3, 79.19, -107.86]]), abs=0.05)


def test_co_occurrence_tells_a_chequerboard_from_two_halves():
    chequerboard, halves = np.indices((4, 4)).sum(axis=0) % 2, np.indices((4, 4))[0] // 2
    assert colour.co_occurrence(chequerboard, 2, 1).tolist() == [[0, 0.5], [0.5, 0]]
    assert colour.co_occurrence(halves, 2, 1) * 48 == pytest.approx(np.array([[20, 4], [4, 20]]))


def test_colour_features_ignore_turning_and_mirroring():
    sample = colour.colour_sample(open_picture(drawn(0)))
    palette = colour.learn_palette(sample[None], seed=0)
    turned = colour.colour_features(np.rot90(sample)[::-1], palette)
    assert turned == pytest.approx(colour.colour_features(sample, palette), rel=1e-3)


def test_a_cached_picture_is_not_opened_again_unless_its_entry_is_damaged(tiny_backbone, tmp_path):
    cache = FeatureCache(tmp_path, Backbone(tiny_backbone))
    first = cache.get("ab12", lambda: open_picture(drawn(0)))
    assert first.pooled.shape == (1, 2, 4 * 4 * 16)
    assert np.array_equal(cache.get("ab12", pytest.fail).pooled, first.pooled)
    (entry,) = tmp_path.rglob("*.npz")
    entry.write_bytes(entry.read_bytes()[:100])
    assert np.array_equal(cache.get("ab12", lambda: open_picture(drawn(0))).pooled, first.pooled)


@pytest.mark.parametrize("size", [(1, 1), (3000, 20), (30, 400)])
def test_any_shape_of_picture_gives_finite_features(tiny_backbone, size):
    assert np.isfinite(extract(Image.new("RGB", size, "white"), Backbone(tiny_backbone)).pooled).all()


def test_patch_evidence_sums_to_what_the_patches_add_to_the_logit():
    random = np.random.default_rng(0)
    layer, weights = Layer(random.normal(size=3), random.normal(size=(4, 5, 3))), random.normal(size=(12, 2))
    assert patch_evidence(layer, weights).sum(axis=(0, 1)) == pytest.approx(layer.pooled()[3:] @ weights[3:])


def spotted(number, spot):
    pixels = np.random.default_rng(number).normal((200, 160, 140), 6, (200, 260, 3)).astype(np.uint8)
    if spot:
        pixels[spot[0] - 25 : spot[0] + 25, spot[1] - 25 : spot[1] + 25] = (40, 60, 140)
    return Image.fromarray(pixels)


def test_a_vit_made_for_one_size_takes_the_whole_view(tmp_path):
    need_extra()
    from transformers import ViTConfig, ViTModel

    config = ViTConfig(hidden_size=8, num_hidden_layers=4, num_attention_heads=1, intermediate_size=8, patch_size=32)
    ViTModel(config).save_pretrained(tmp_path)
    assert extract(open_picture(drawn(0)), Backbone(str(tmp_path))).pooled.shape == (1, 2, 4 * 4 * 8)


def tiny_resnet(folder):
    import torch
    from transformers import ResNetConfig, ResNetModel

    torch.manual_seed(0)
    ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4)).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("convolutional", [False, True])
def test_the_heat_lies_on_the_structure_that_was_learned(tiny_backbone, tmp_path, convolutional):
    backbone = Backbone(tiny_resnet(tmp_path) if convolutional else tiny_backbone)
    pictures = [spotted(n, (60 + 4 * n, 200 - 7 * n) if n % 2 else None) for n in range(20)]
    features = Features.join([extract(picture, backbone) for picture in pictures])
    model = train(features, targets(BO=np.arange(20) % 2), separate(20), backbone, Settings(colour=False))
    picture = spotted(99, (40, 190))
    heat = heat_maps(model, backbone, picture)["BO"]
    peak = (np.array(np.unravel_index(heat.argmax(), heat.shape)) + 0.5) / heat.shape * (200, 260)
    assert peak == pytest.approx((40, 190), abs=35)
    assert Image.open(io.BytesIO(overlay(picture, heat))).size == (512, 394)


def test_without_the_extra_the_message_says_how_to_add_it(monkeypatch):
    monkeypatch.setattr(backbones, "extra_is_installed", lambda: False)
    with pytest.raises(InputError, match="scripts/start --ai"):
        Backbone()


def test_weights_that_cannot_be_downloaded_get_a_way_out(monkeypatch):
    need_extra()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"could not be downloaded.*into a folder"):
        Backbone("example/never-downloaded")


def test_a_folder_of_pickled_weights_is_refused(tmp_path):
    need_extra()
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(InputError, match="safetensors"):
        Backbone(str(tmp_path))
