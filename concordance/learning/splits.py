"""Seeded splits and folds that never divide a lesion or a patient, and do not depend on the order of the rows."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

from concordance.errors import InputError
from concordance.report.language import gettext, joined
from concordance.text import counted, thousands

SPLITS = ("train", "validation", "test")

MOST_OWNERS = 3  # a lesion's name that more patients have is a count within each, and tells nothing of whose it is
TOLERATED = 1.5  # times too large or too small that chance may make a split
COLLAPSED = 0.4  # of the size that was asked for

Names = Sequence[str | None]
Lesion = tuple[str, str]  # its patient, or "" if unknown, and its name
_Node = tuple[int, str]
_KINDS = ("patient", "lesion", "image")
_PATIENT, _LESION, _IMAGE = range(len(_KINDS))


class CollapsedSplit(InputError):
    pass


def distinct_lesions(lesions: Names, patients: Names) -> list[Lesion | None]:
    """Each image's lesion, or None. A lesion belongs to its patient, so two patients can each have a lesion 1.

    An image without a patient takes that of its lesion, if only one patient has a lesion of that name.
    """
    rows = list(zip(_trimmed(lesions), _trimmed(patients), strict=True))
    sole = {lesion: min(owners) for lesion, owners in _owners(rows).items() if len(owners) == 1}
    return [(patient or sole.get(lesion, ""), lesion) if lesion else None for lesion, patient in rows]


def linked_groups(
    images: Sequence[str],
    lesions: Names | None = None,
    patients: Names | None = None,
    *,
    twins: Iterable[Sequence[str]] = (),
) -> list[str]:
    """Each image's group: all that a chain of shared patients, lesions or pictures links it to. Blanks link nothing.

    Each entry of `twins` names images that show the same picture. A lesion's name does not link two patients, unless
    an image of it has no patient and so could be either's. A group is named after its first patient, failing that its
    first lesion, failing that its first image, so another photograph of a known lesion leaves the name as it was.
    """
    blanks = [None] * len(images)
    rows = list(zip(*(_trimmed(blanks if names is None else names) for names in (lesions, patients)), strict=True))
    owners = _owners(rows)
    parent: dict[_Node, _Node] = {}

    def root(node: _Node) -> _Node:
        while parent.setdefault(node, node) != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    def link(*nodes: _Node) -> None:
        roots = [root(node) for node in nodes]
        parent.update(dict.fromkeys(roots, min(roots, default=(_IMAGE, ""))))

    for image, (lesion, patient) in zip(_trimmed(images), rows, strict=True):
        if patient:
            link((_IMAGE, image), (_PATIENT, patient))
        elif lesion:
            possible = owners[lesion] if len(owners[lesion]) <= MOST_OWNERS else ()
            link((_IMAGE, image), (_LESION, lesion), *((_PATIENT, owner) for owner in possible))
    for copies in twins:
        link(*((_IMAGE, image) for image in _trimmed(copies)))
    return [f"{_KINDS[kind]}:{name}" for kind, name in (root((_IMAGE, image)) for image in _trimmed(images))]


def _trimmed(names: Names) -> list[str]:
    return [(name or "").strip() for name in names]


def _owners(rows: Iterable[tuple[str, str]]) -> defaultdict[str, set[str]]:
    owners = defaultdict(set)
    for lesion, patient in rows:
        if lesion and patient:
            owners[lesion].add(patient)
    return owners


def assign_splits(
    groups: Sequence[str], *, seed: int = 0, validation: float = 0.15, test: float = 0.15, earlier: Names | None = None
) -> list[str]:
    """`train`, `validation` or `test` for each entry of `linked_groups`.

    A group keeps the split that `earlier` gives its images. Otherwise it follows from its name and the seed, so that
    adding images moves none. Where chance leaves a split empty or far from its share, as in a pilot, the new groups
    are dealt out to meet the shares. Earlier ones move only if the split would otherwise collapse.
    """
    wanted, sizes = wanted_sizes(len(groups), validation, test), Counter(groups)
    draws = {group: draw_of(group, seed) for group in sizes}
    kept = kept_splits(groups, earlier, wanted)
    placed = {
        group: kept.get(group) or ("test" if draw < test else "validation" if draw < test + validation else "train")
        for group, draw in draws.items()
    }
    largest_first = sorted(sizes, key=lambda group: (-sizes[group], draws[group]))

    filled = Counter(placed[group] for group in groups)
    if any(not size / TOLERATED <= filled[split] <= size * TOLERATED for split, size in wanted.items()):
        placed = _dealt([group for group in largest_first if group not in kept], placed, sizes, wanted)
    if kept and _starved(Counter(placed[group] for group in groups), wanted):
        placed = _dealt(largest_first, placed, sizes, wanted)
    return [placed[group] for group in groups]


def kept_splits(groups: Sequence[str], earlier: Names | None, wanted: Mapping[str, float]) -> dict[str, str]:
    kept: dict[str, str] = {}
    for group, split in zip(groups, earlier or [None] * len(groups), strict=True):
        if split and split in wanted:  # a group that joins two splits must not be tested on what was trained on
            kept[group] = min(split, kept.get(group, split), key=SPLITS.index)
    return kept


def wanted_sizes(images: int, validation: float, test: float) -> dict[str, float]:
    """How many images each split that was asked for should have."""
    if not (validation >= 0 and test >= 0 and validation + test < 1):
        raise InputError(
            gettext("The validation and test shares cannot be negative, and must leave some images for training.")
        )
    shares = zip(SPLITS, (1 - validation - test, validation, test), strict=True)
    return {split: max(1, share * images) for split, share in shares if share}


def _starved(filled: Counter[str], wanted: Mapping[str, float]) -> list[str]:
    return [split for split, size in wanted.items() if filled[split] < size * COLLAPSED]


def _dealt(
    movable: Sequence[str], placed: Mapping[str, str], sizes: Counter[str], wanted: Mapping[str, float]
) -> dict[str, str]:
    """Each of `movable` stays if its split has room, or else goes where there is most. The last fill empty splits."""
    dealt = dict(placed)
    filled: Counter[str] = Counter()
    for group in placed.keys() - set(movable):
        filled[placed[group]] += sizes[group]
    for position, group in enumerate(movable):
        empty, left = [split for split in wanted if not filled[split]], len(movable) - position
        room = {split: wanted[split] - filled[split] for split in (empty[:left] if left <= len(empty) else wanted)}
        if room.get(placed[group], 0) < sizes[group] - 0.5:
            dealt[group] = max(room, key=room.__getitem__)
        filled[dealt[group]] += sizes[group]
    return dealt


def refuse_collapsed(groups: Sequence[str], splits: Sequence[str], *, validation: float, test: float) -> None:
    """Raises `CollapsedSplit` if linked images leave a split empty, or far short of its share. It names no group."""
    wanted, filled, sizes = wanted_sizes(len(groups), validation, test), Counter(splits), Counter(groups)
    starved = _starved(filled, wanted)
    if not starved or len(groups) < len(wanted) or len(sizes) == len(groups):
        return
    ((largest, size),) = sizes.most_common(1)
    link = {"patient": gettext("a patient"), "lesion": gettext("a lesion"), "image": gettext("a picture")}.get(
        largest.partition(":")[0], gettext("a group")
    )
    names = {"train": gettext("train"), "validation": gettext("validation"), "test": gettext("test")}
    outcome = joined(
        gettext("%(split)s would get %(filled)s") % {"split": names[split], "filled": thousands(filled[split])}
        for split in starved
    )
    raise CollapsedSplit(
        gettext(
            "The %(count)s images cannot be split as asked: %(outcome)s. Images that share a patient, a lesion "
            "or a picture stay together, and they form %(groups)s; the largest, linked by %(link)s, has "
            "%(size)s. Import metadata that gives each patient an identifier of their own (lesions that are "
            "numbered 1, 2, 3 within a patient need it), or add other patients' images, or set the share that "
            "cannot be met to 0."
        )
        % {
            "count": thousands(len(groups)),
            "outcome": outcome,
            "groups": counted(len(sizes), "group"),
            "link": link,
            "size": thousands(size),
        }
    )


def assign_folds(
    groups: Sequence[str], count: int = 5, *, seed: int = 0, strata: Sequence[Hashable] | None = None
) -> list[int]:
    """A fold from 0 to `count` − 1 for each entry of `linked_groups`.

    Without `strata`, a group keeps its fold when images are added. With them (a class per image), each class is spread
    evenly over the folds instead, as cross-validation on a rare class needs.
    """
    if count < 2:
        raise InputError(gettext("Cross-validation needs at least two folds."))
    if strata is None:
        return [int(draw_of(group, seed) * count) for group in groups]

    members: defaultdict[str, Counter[Hashable]] = defaultdict(Counter)
    for group, stratum in zip(groups, strata, strict=True):
        members[group][stratum] += 1
    filled: list[Counter[Hashable]] = [Counter() for _ in range(count)]
    fold_of = {}
    for group in sorted(members, key=lambda group: (-members[group].total(), draw_of(group, seed))):
        crowding = [(sum(fold[key] * n for key, n in members[group].items()), fold.total()) for fold in filled]
        fold_of[group] = crowding.index(min(crowding))
        filled[fold_of[group]] += members[group]
    return [fold_of[group] for group in groups]


def draw_of(group: str, seed: int) -> float:
    """A uniform number in [0, 1) that is the same on every machine."""
    return int.from_bytes(hashlib.sha256(f"{seed}\0{group}".encode()).digest()[:6]) / 2**48
