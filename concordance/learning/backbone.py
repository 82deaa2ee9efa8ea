"""The frozen, pretrained network that turns a view into numbers."""

import hashlib
import importlib.util
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from concordance.errors import InputError
from concordance.learning.settings import DEFAULT_BACKBONE
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop

MISSING_EXTRA = gettext_noop(
    'Training and prediction need PyTorch, which is not installed. Run "scripts/start --ai" in a checkout, '
    'or "pip install dermconsensus[ai]".'
)
DEPTHS = 4

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
_IMAGENET_SD = np.array([0.229, 0.224, 0.225], dtype=np.float32)

Floats = NDArray[np.float32]


def extra_is_installed() -> bool:
    return all(importlib.util.find_spec(package) for package in ("torch", "transformers"))


@dataclass(frozen=True)
class Layer:
    """What one depth makes of a view. `patches` is rows × columns × channels; `summary` is any class token."""

    summary: Floats
    patches: Floats

    def pooled(self) -> Floats:
        """The summary, then each channel's mean, SD and maximum. A small structure hardly moves the mean."""
        return np.concatenate([self.summary, *(pool(self.patches, axis=(0, 1)) for pool in (np.mean, np.std, np.max))])


class Backbone:
    """A vision transformer or convolutional network, from the model hub or a folder. PyTorch loads on first use."""

    def __init__(self, name: str = DEFAULT_BACKBONE) -> None:
        if not extra_is_installed():
            raise InputError(_(MISSING_EXTRA))
        local = Path(name).expanduser()
        self.name = str(local.resolve()) if local.is_dir() else name
        self._folder = local if local.is_dir() else _download(name)
        if not _is_complete(self._folder):
            raise InputError(_("The backbone %s needs a config.json and weights in safetensors format.") % name)

    @cached_property
    def fingerprint(self) -> str:
        """Names these very weights, wherever they are kept."""
        digest = hashlib.sha256()
        for path in sorted(self._folder.glob("*.safetensors")):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:20]

    @property
    def step(self) -> int:
        """The side of a patch, in pixels."""
        return int(getattr(self._network.config, "patch_size", 32))

    def layers(self, view: Image.Image) -> list[Layer]:
        """Four evenly spaced depths: early ones keep the fine texture that the last one has abstracted away."""
        import torch

        pixels = (np.asarray(view, dtype=np.float32) / 255 - _IMAGENET_MEAN) / _IMAGENET_SD
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].contiguous()
        any_size = {"interpolate_pos_encoding": True} if self._network.config.model_type in ("vit", "deit") else {}
        with torch.inference_mode():
            states = self._network(pixel_values=batch, output_hidden_states=True, **any_size).hidden_states
        depths = sorted({round((len(states) - 1) * (n + 1) / DEPTHS) for n in range(DEPTHS)})
        return [self._layer(states[depth][0].numpy(), view) for depth in depths]

    def _layer(self, state: Floats, view: Image.Image) -> Layer:
        if state.ndim == 3:
            return Layer(np.empty(0, np.float32), _normalised(np.moveaxis(state, 0, -1)))
        rows, columns = view.height // self.step, view.width // self.step
        if len(state) < rows * columns:
            raise InputError(
                _("The backbone %s is of a kind that is not supported. Use DINOv2, ViT or ResNet.") % self.name
            )
        tokens = _normalised(state)
        return Layer(tokens[0], tokens[-rows * columns :].reshape(rows, columns, -1))

    @cached_property
    def _network(self) -> Any:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            network = transformers.AutoModel.from_pretrained(
                self._folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
            )
        except Exception as error:  # each loader has its own errors
            raise InputError(
                _("The backbone %(name)s cannot be loaded: %(error)s")
                % {"name": self.name, "error": str(error).splitlines()[0]}
            ) from error
        if network.main_input_name != "pixel_values":
            raise InputError(_("The backbone %s is not an image model.") % self.name)
        return network.eval()


def _normalised(tokens: Floats) -> Floats:
    return (tokens - tokens.mean(axis=-1, keepdims=True)) / np.sqrt(tokens.var(axis=-1, keepdims=True) + 1e-5)


def _is_complete(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("*.safetensors"))


def _download(name: str) -> Path:
    """A copy from an earlier download is used as it is: that needs no network, and keeps stored models valid."""
    import huggingface_hub

    try:
        known = huggingface_hub.try_to_load_from_cache(name, "config.json")
        if isinstance(known, str) and _is_complete(Path(known).parent):
            return Path(known).parent
        huggingface_hub.hf_hub_download(name, "config.json")
        return Path(huggingface_hub.hf_hub_download(name, "model.safetensors")).parent
    except Exception as error:  # the hub's client passes on those of its HTTP library
        raise InputError(
            _(
                "The backbone %(name)s is not a folder, and its weights could not be downloaded (%(other)s). "
                "Check the name and the network, or copy its config.json and model.safetensors into a folder "
                "and name that."
            )
            % {"name": name, "other": type(error).__name__}
        ) from error
