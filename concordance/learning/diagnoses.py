"""A diagnosis of many answers is learned as an output for each. This puts them together again."""

from collections import defaultdict
from collections.abc import Mapping

from concordance.protocol import Protocol


def diagnosis_outputs(outputs: Protocol) -> dict[str, dict[str, str]]:
    """By diagnosis, the key of each answer's output, as `targets.outputs` names them."""
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for output in outputs.questions:
        diagnosis, _, level = output.key.partition("=")
        if level and output.label.endswith(f": {level}"):
            found[diagnosis][level] = output.key
    return dict(found)


def likeliest(keys: Mapping[str, str], chances: Mapping[str, float]) -> str:
    """The model's diagnosis, or nothing where an answer that it could not learn is likelier than any that it did."""
    by_level = {level: chances[key] for level, key in keys.items() if key in chances}
    best = max(by_level, key=by_level.__getitem__, default="")
    return best if best and by_level[best] >= 1 - sum(by_level.values()) else ""
