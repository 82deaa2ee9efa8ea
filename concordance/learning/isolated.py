"""What jobs call in a fresh process. Each works in a `folder`, where pictures lie under their SHA-256."""

from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from concordance.errors import InputError
from concordance.learning.backbone import Backbone
from concordance.learning.classifier import Classifier
from concordance.learning.experiment import Dataset, run_experiment
from concordance.learning.features import FeatureCache, Features, Progress, extract, open_picture
from concordance.learning.heat_maps import heat_maps
from concordance.learning.picture_aid import picture_components
from concordance.learning.settings import Settings, site_backbone
from concordance.packing import unpack
from concordance.report.language import gettext as _
from concordance.text import thousands
from concordance.truth.picture_evidence import pack_evidence
from concordance.truth.picture_model import learn_evidence


def _picture(folder: str, digest: str) -> Image.Image:
    return open_picture(Path(folder, digest).read_bytes())


def fetch_backbone(progress: Progress, backbone: str) -> str:
    progress(0, 0, _("Fetching the pretrained network"))
    return Backbone(backbone).fingerprint


def cache_features(progress: Progress, folder: str, backbone: str, digests: list[str], done: int, total: int) -> None:
    cache = FeatureCache(Path(folder), Backbone(backbone))
    for count, digest in enumerate(digests, done):
        progress(
            count,
            total,
            _("Looking at images: %(count)s of %(total)s") % {"count": thousands(count), "total": thousands(total)},
        )
        cache.get(digest, partial(_picture, folder, digest))


def train_both(progress: Progress, folder: str, dataset: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """Leaves the models in the folder, as `a` and `b`."""
    data, chosen = Dataset.from_dict(dataset), Settings(**settings)
    cache = FeatureCache(Path(folder), Backbone(chosen.backbone))
    features = Features.join([cache.get(digest, partial(_picture, folder, digest)) for digest in data.digests])
    outcome = run_experiment(data, features, cache.backbone, chosen, progress)
    for side, model in outcome.models.items():
        model.save(Path(folder, side))
    return {"results": outcome.results, "scores": outcome.scores}


def learn_from_votes(progress: Progress, folder: str, backbone: str, digests: list[str], groups: list[str]) -> None:
    """Reads each question's vote counts from `votes`, and leaves its scores, worth and reason in `evidence`."""
    cache = FeatureCache(Path(folder), Backbone(backbone))
    components = picture_components(cache.get(digest, partial(_picture, folder, digest)) for digest in digests)
    votes, evidence = unpack(Path(folder, "votes").read_bytes()), {}
    for count, (key, counts) in enumerate(votes.items()):
        progress(count, len(votes), _("Learning from the pictures"))
        evidence[key] = learn_evidence(counts, components, groups)
    Path(folder, "evidence").write_bytes(pack_evidence(evidence))


def score(progress: Progress, folder: str, model: str, digests: list[str]) -> list[dict[str, Any]]:
    """For each picture and question: the probability, whether that means present, and a heat map from 0 to 100."""
    classifier = Classifier.load(Path(model))
    try:
        network = classifier.backbone(site_backbone())
    except InputError:
        network = classifier.backbone()  # the site has changed its backbone since this model was trained
    found = []
    for count, digest in enumerate(digests):
        progress(count, len(digests), _("Looking at images"))
        picture = _picture(folder, digest)
        chances = classifier.probabilities(extract(picture, network, classifier.card["recipe"]))[0]
        maps = heat_maps(classifier, network, picture)
        found.append(
            {
                key: {
                    "probability": float(chance),
                    "present": bool(chance >= threshold),
                    "heat": (100 * maps[key]).round().astype(int).tolist(),
                }
                for key, chance, threshold in zip(maps, chances, classifier.thresholds, strict=True)
            }
        )
    return found
