"""Which image and which rater each name in a table stands for."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from concordance.labels import Indices, is_anonymous
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.entries import Entries, Texts
from concordance.tables.grid import Grid
from concordance.tables.headers import usual_key, words_of
from concordance.tables.image_names import endings, folded_path, match_images, shared_images
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import LEFT_OUT
from concordance.tables.names import checked_name, image_key, natural_key, unaccented, usual_spellings
from concordance.tables.slips import misspellings
from concordance.text import counted, folded, listed, quoted

NO_NAME = -1
_TITLES = frozenset(("dr", "dra", "prof", "doctor"))
_MOST_COMPARED = 200  # raters, each with each


class Names(NamedTuple):
    """`names` are in natural order. `place` gives each text of the grid its place among them, or NO_NAME."""

    names: tuple[str, ...]
    place: Indices


def _numbered(grid: Grid, name_of: Mapping[str, str]) -> Names:
    in_table_order = dict.fromkeys(name for name in name_of.values() if name != LEFT_OUT)  # often nearly sorted
    names = tuple(sorted(in_table_order, key=natural_key))
    numbers = {name: number for number, name in enumerate(names)}
    texts = [grid.number_of(text) for text in name_of]
    place = np.full(len(grid.texts), NO_NAME, dtype=np.int32)
    place[texts] = [numbers.get(name, NO_NAME) for name in name_of.values()]
    return Names(names, place)


def _uses(grid: Grid, inquiry: Inquiry, role: str, texts: Texts) -> dict[str, int]:
    """Every name of this kind, with how many entries have it. One with none is still named."""
    named = [getattr(each, role) for each in inquiry.roles.values() if getattr(each, role)]
    uses = dict.fromkeys(map(checked_name, named), 0)
    if (column := inquiry.column_of(role)) is not None:
        uses |= dict.fromkeys(filter(None, grid.cells(column).parse_values(checked_name)), 0)
    counts = np.bincount(texts)
    return uses | {grid.texts[at]: int(counts[at]) for at in np.flatnonzero(counts).tolist() if at}


def _meet(grid: Grid, groups: Iterable[Iterable[Iterable[str]]], own: Texts, other: Texts) -> bool:
    """Whether, in any group, two of its members have an entry with the same `other`. A member is some texts."""
    group_of, member_of = np.full(len(grid.texts), -1), np.zeros(len(grid.texts), dtype=np.int64)
    for number, group in enumerate(groups):
        for member in group:
            texts = [grid.number_of(text) for text in member]
            group_of[texts], member_of[texts] = number, texts[0]
    chosen: NDArray[np.bool_] = group_of[own] >= 0
    by_group, by_member = (np.unique(of[own[chosen]] * len(grid.texts) + other[chosen]) for of in (group_of, member_of))
    return len(by_group) < len(by_member)


def identify_images(grid: Grid, inquiry: Inquiry, images: Texts, raters: Texts) -> Names:
    """`images` and `raters` are those of the entries."""
    uses = _uses(grid, inquiry, "image", images)
    key_of = {text: image_key(text) for text in uses}
    keys = dict.fromkeys(key_of.values())
    chosen = {image_key(text): image_key(name) for text, name in inquiry.given.images.items()}
    names = {key: inquiry.known_images.get(chosen[key], chosen[key]) for key in keys if key in chosen}
    matches = match_images((key for key in keys if key not in names), inquiry.known_images)
    names |= {key: found[0] if len(found) == 1 else key for key, found in matches.items()}
    _ask_about_matches(inquiry, matches)

    def one_rater_read_both(groups: Iterable[Iterable[str]]) -> bool:
        spellings: dict[str, list[str]] = defaultdict(list)
        for text, key in key_of.items():
            spellings[key].append(text)
        return _meet(grid, ([spellings[key] for key in group] for group in groups), images, raters)

    new = [key for key, found in matches.items() if not found]
    names |= _joined_spellings(grid, inquiry, new, one_rater_read_both)
    changed = {key: name for key, name in names.items() if name != key}
    inquiry.proposal.images = names
    inquiry.decide(images={**changed, **{key: names[key] for key in chosen if key in names}})
    _note_changes(grid, "image", changed)
    return _numbered(grid, {text: names[key] for text, key in key_of.items()})


def without_unread(inquiry: Inquiry, images: Names, texts: Texts, is_read: NDArray[np.bool_]) -> Names:
    """Less the images that only unread entries name, such as those of a rater who is left out."""
    if is_read.all():
        return images
    places = images.place[texts]
    kept = ~np.isin(np.arange(len(images.names)), np.setdiff1d(places, places[is_read]))
    names = tuple(compress(images.names, kept))
    gone = set(images.names).difference(names)
    inquiry.proposal.images = {key: name for key, name in inquiry.proposal.images.items() if name not in gone}
    moved = np.append(np.where(kept, np.cumsum(kept) - 1, NO_NAME), NO_NAME).astype(np.int32)
    return Names(names, moved[images.place])


def _ask_about_matches(inquiry: Inquiry, matches: Mapping[str, tuple[str, ...]]) -> None:
    def ask(key: str, cause: str) -> None:
        choices = [*((image, _("It is %s") % image) for image in matches[key][:20]), (key, _("It is another image"))]
        inquiry.ask(("images", key), cause, [*choices, (LEFT_OUT, _("Leave it out"))])

    for key, found in matches.items():
        if len(found) > 1:
            ask(key, _("The image %(key)s may be any of %(found)s.") % {"key": quoted(key), "found": listed(found, 4)})
    for image, keys in shared_images(matches).items():
        if len(set(map(folded_path, keys))) > 1:
            for key in keys:
                if key not in inquiry.known_images:
                    ask(
                        key,
                        _("The names %(keys)s all fit the image %(image)s.")
                        % {"keys": listed(map(quoted, keys), 3), "image": quoted(image)},
                    )


def _joined_spellings(
    grid: Grid, inquiry: Inquiry, keys: list[str], one_rater_read_both: Callable[[Iterable[Iterable[str]]], bool]
) -> dict[str, str]:
    """Names that differ only in case or accents are one image, unless some rater took them for two."""
    paths = [key.lower() if key.isascii() and key.replace("_", "").isalnum() else folded_path(key) for key in keys]
    in_folders = [path for path in dict.fromkeys(paths) if "/" in path]
    if not in_folders and len(set(paths)) == len(paths):
        return {}
    by_path: dict[str, list[str]] = defaultdict(list)
    for path, key in zip(paths, keys, strict=True):
        by_path[path].append(key)
    shorter = [(by_path[end][0], by_path[path][0]) for path in in_folders for end in endings(path) if end in by_path]
    if shorter and not one_rater_read_both(shorter):
        for short, long in shorter:
            if long not in map(image_key, inquiry.given.images.values()):
                choices = [(short, _("It is %s") % short), (long, _("It is another image"))]
                inquiry.ask(
                    ("images", long),
                    _("%(long)s may be the image %(short)s.") % {"long": quoted(long), "short": quoted(short)},
                    choices,
                )
    twins = [sorted(group) for group in by_path.values() if len(group) > 1]
    if twins and one_rater_read_both(twins):
        grid.notes.append(
            _("Images that differ only in case, as %(twins)s and %(other)s, were kept apart.")
            % {"twins": twins[0][0], "other": twins[0][1]}
        )
        return {}
    return {key: group[0] for group in twins for key in group}


def _note_changes(grid: Grid, what: str, changed: Mapping[str, str]) -> None:
    if renamed := [_("%(text)s as %(name)s") % {"text": text, "name": name} for text, name in changed.items() if name]:
        grid.notes.append(_("Read %s.") % listed(renamed, 3 if what == "image" else 12))
    if left := [text for text, name in changed.items() if not name]:
        grid.notes.append(
            _("Left out by choice, %(counted)s: %(left)s.")
            % {
                "counted": counted(len(left), "image") if what == "image" else counted(len(left), "rater"),
                "left": listed(left, 5),
            }
        )


def identify_raters(grid: Grid, inquiry: Inquiry, entries: Entries) -> Names:
    uses = _uses(grid, inquiry, "rater", entries.rater)
    usual, known = usual_spellings(uses), set(inquiry.known_raters)
    chosen = {folded(text): name for text, name in inquiry.given.raters.items()} | dict(inquiry.given.raters)
    names, decided = {}, set()
    for text in uses:
        members = inquiry.rater_spellings.get(unaccented(text), [])
        if text in chosen or (text not in known and folded(text) in chosen):
            names[text] = checked_name(chosen.get(text, chosen.get(folded(text), "")))
            decided.add(text)
        elif text in known or len(members) == 1:
            names[text] = text if text in known else members[0]
        else:
            names[text] = usual[text]
            if members:
                _ask_who(
                    inquiry,
                    text,
                    members,
                    _("The rater %(text)s may be any of %(members)s.")
                    % {"text": quoted(text), "members": listed(members)},
                )
    undecided = [name for name in dict.fromkeys(names.values()) if name and name not in known]
    undecided = [name for name in undecided if name in uses and name not in decided and not is_anonymous(name)]
    _ask_about_look_alikes(grid, inquiry, entries, names, uses, undecided)
    _ask_about_verdicts(grid, inquiry, undecided)
    changed = {text: name for text, name in sorted(names.items()) if name != text}
    inquiry.proposal.raters = {text: name for text, name in names.items() if not is_anonymous(text)}
    inquiry.decide(raters={**changed, **{text: names[text] for text in sorted(decided)}})
    _note_changes(grid, "rater", changed)
    return _numbered(grid, names)


def _ask_who(inquiry: Inquiry, text: str, others: Iterable[str], cause: str) -> None:
    choices = [
        *((name, _("It is %s") % name) for name in others),
        (text, _("It is another rater")),
        (LEFT_OUT, _("Leave it out")),
    ]
    inquiry.ask(("raters", text), cause, choices)


def _skeletons(name: str) -> list[str]:
    """What two spellings of one name share. The wrong encoding garbles every letter but those of ASCII."""
    plain = " ".join(sorted(word for word in words_of(unaccented(name)) if word not in _TITLES))
    letters = re.sub(r"[^a-z0-9]", "", name.lower())
    is_ordered = sum(map(str.isdigit, plain.split())) > 1  # 1_2 is not 2_1
    return [plain] * bool(plain and not is_ordered) + [f"\0{letters}"] * (not name.isascii() and len(letters) > 2)


def _ask_about_look_alikes(
    grid: Grid,
    inquiry: Inquiry,
    entries: Entries,
    names: Mapping[str, str],
    uses: Mapping[str, int],
    undecided: list[str],
) -> None:
    """Two names are two raters if they answered on the same image."""
    texts: dict[str, list[str]] = defaultdict(list)
    for text, name in names.items():
        texts[name].append(text)
    totals = {name: sum(uses[text] for text in each) for name, each in texts.items() if name}
    first: dict[str, str] = {}
    twins = misspellings(totals) if len(totals) <= _MOST_COMPARED else {}
    for name in [*inquiry.known_raters, *sorted(totals, key=lambda name: (-totals[name], len(name), name))]:
        for skeleton in _skeletons(name):
            if first.setdefault(skeleton, name) != name:
                twins[name] = first[skeleton]
    for name in filter(twins.__contains__, undecided):
        twin = twins[name]
        if not (twin in texts and _meet(grid, [[texts[name], texts[twin]]], entries.rater, entries.image)):
            _ask_who(
                inquiry,
                name,
                [twin],
                _("The rater %(name)s may be %(twin)s, spelled otherwise.")
                % {"name": quoted(name), "twin": quoted(twin)},
            )


def _ask_about_verdicts(grid: Grid, inquiry: Inquiry, names: list[str]) -> None:
    """The consensus or the biopsy may stand among the raters' rows too."""
    column = inquiry.column_of("rater")
    if column is None:
        return
    are_initials = sum(len(name) == 2 for name in names) > len(names) / 2
    for name in names:
        is_verdict = usual_key(name) in headers.VERDICTS or headers.DERIVED.intersection(words_of(name))
        if is_verdict and name in grid.uses(column) and not (are_initials and len(name) == 2):
            cause = _("%(place)s: %(name)s does not sound like a rater, and would vote.") % {
                "place": grid.cells(column).place(name),
                "name": quoted(name),
            }
            inquiry.ask(("raters", name), cause, [(LEFT_OUT, _("Leave it out")), (name, _("It is a rater"))])
