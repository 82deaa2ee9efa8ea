"""Give stored pictures to a study's images, and say what became of each file."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F, Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.images.models import ImageFile
from annotations.studies import marks
from annotations.studies.erasure.names import withdrawn_names
from annotations.studies.models import Case, ImageAlias, Member, Stage, Study
from annotations.studies.models.readings import FIRST_LOOK
from annotations.studies.removal import removing
from annotations.studies.services import aliases, details, pending_details, pictures
from annotations.studies.services.file_matching import FileMatching, FileName
from annotations.studies.services.revisions import raise_revision
from annotations.studies.services.studies import readings_wanted
from concordance.errors import InputError
from concordance.tables import image_key

WAS_WITHDRAWN = gettext_lazy("Consent for this image was withdrawn.")
NAME_WAS_WITHDRAWN = gettext_lazy(
    "Consent for the image of this name was withdrawn. If this is another patient's picture, rename it."
)
NAME_IS_TAKEN = gettext_lazy("A different picture already has this name. Rename it.")
JOINED = gettext_lazy("That image had no readings, so it has become the one that a table gave readings to.")
KEPT_APART = gettext_lazy(
    "A table gave this name readings of its own. They stay on a separate image, which has no picture."
)


@dataclass
class ImagesReport:
    """`unmatched` files were added as new images, although other images were waiting for their pictures."""

    added: int = 0
    duplicates: int = 0
    restored: int = 0
    rejected: list[dict[str, str]] = field(default_factory=list)
    duplicate_files: list[dict[str, str]] = field(default_factory=list)
    renamed: list[dict[str, str]] = field(default_factory=list)
    unmatched: list[dict[str, Any]] = field(default_factory=list)
    passed_over: list[dict[str, str]] = field(default_factory=list)
    tables: list[dict[str, Any]] = field(default_factory=list)

    def reject(self, name: str, reason: object) -> None:
        self.rejected.append({"name": name.replace("\0", ""), "reason": str(reason)})

    @property
    def withdrawn_names(self) -> list[str]:
        return [image_key(file["name"]) for file in self.rejected if file["reason"] == str(WAS_WITHDRAWN)]


def new_row(study: Study, name: str) -> dict[str, Any]:
    """Takes the study's next number; the caller saves `last_number`."""
    study.last_number += 1
    noise = hashlib.sha256(f"{study.seed}:{name}".encode()).digest()
    everyone_draw, repeat_draw = (100 * int.from_bytes(noise[start : start + 4]) / 2**32 for start in (0, 4))
    return {
        "number": study.last_number,
        "name": name,
        "everyone_draw": everyone_draw,
        "repeat_draw": repeat_draw,
        "wanted": readings_wanted(study, everyone_draw),
    }


def _require_marks_fit(placeholder: Case, file: ImageFile) -> None:
    """Marks may be imported before their picture."""
    drawn = (placeholder.drawings.all(), placeholder.region_decisions.filter(is_current=True).exclude(counts=""))
    sizes = {size for rows in drawn for size in rows.values_list("height", "width")}
    marks.require_frame(sizes, (file.height, file.width))


class Attaching:
    """The pictures that go in under one lock, and the study's names that bear on them."""

    def __init__(
        self,
        study: Study,
        names: list[FileName],
        files: list[ImageFile],
        matching: FileMatching | None,
        report: ImagesReport,
    ) -> None:
        self.study, self.matching, self.report = study, matching, report
        keys = {key for name in names for key in (name.key, name.path, self._awaiting_name(name))}
        shown_by = dict(study.pictures.filter(file__in=files).values_list("file", "case"))
        found = study.images.filter(Q(name__in=keys) | Q(pk__in=shown_by.values())).in_bulk()
        self.by_name = {image.name: image for image in found.values()}
        self.by_file = {file_id: found[case_id] for file_id, case_id in shown_by.items()}
        self.aliases = {alias.name: alias for alias in ImageAlias.objects.filter(study=study, name__in=keys)}
        self.barred = withdrawn_names(study, keys)
        self.held = set(study.holds.values_list("image", flat=True))
        self.changed: set[str] = set()  # the images that gain a picture or a name

    def _awaiting_name(self, name: FileName) -> str:
        return (self.matching and self.matching.image_awaiting(name)) or name.path

    def _placeholder(self, name: FileName) -> Case | None:
        image = self.by_name.get(self._awaiting_name(name))
        return image if image and not image.has_picture and image.pk not in self.held else None

    def _is_free(self, key: str) -> bool:
        return key not in self.by_name and key not in self.aliases and key not in self.barred

    def _new_name(self, name: FileName) -> str:
        """The file's own name, or else its path. A path that is taken too means another picture for the same image."""
        for key in {name.key, name.path}:
            if key in self.aliases and aliases.gives_way(self.aliases[key]):
                self.aliases.pop(key).delete()
        if alias := self.aliases.get(name.path):
            if alias.is_copy:
                raise InputError(_("Tables have used this name for a copy of another picture. Rename the file."))
            raise InputError(str(NAME_IS_TAKEN))
        if name.path in self.by_name:
            raise InputError(str(NAME_IS_TAKEN))
        if self._is_free(name.key):
            return name.key
        if name.path in self.barred:
            raise InputError(str(NAME_WAS_WITHDRAWN))
        details.check_lengths([name.path])
        self.report.renamed.append({"name": name.shown, "image": name.path})
        return name.path

    def _alias(self, image: Case, keys: Iterable[str], *, is_copy: bool) -> None:
        for key in keys:
            if self.matching and self._is_free(key) and (alias := aliases.add_alias(image, key, is_copy=is_copy)):
                self.aliases[key] = alias
                self.changed.add(image.name)

    def add(self, name: FileName, file: ImageFile, training: bool, metadata: Mapping[str, Any]) -> None:
        image = self._placeholder(name)
        if image is None:
            image = Case(study=self.study, is_training=training, **new_row(self.study, self._new_name(name)))
            if self.matching and self.matching.is_expected and not training:
                unmatched = {"name": name.shown, "candidates": self.matching.candidates(name), "image": image.name}
                self.report.unmatched.append(unmatched)
        elif self.study.protocol.drawn:
            _require_marks_fit(image, file)
        for key, value in metadata.items():
            setattr(image, key, value)
        was_placeholder = image.pk is not None
        pictures.append(image, file)
        self.by_name[image.name] = self.by_file[file.pk] = image
        self._count_as_readable(image, was_placeholder=was_placeholder)
        self._alias(image, [name.path], is_copy=False)
        self.report.added += 1

    def _count_as_readable(self, image: Case, *, was_placeholder: bool) -> None:
        self.changed.add(image.name)
        if image.excluded_reason:
            return
        self.study.training_count += image.is_training
        self.study.readable_count += not image.is_training
        if was_placeholder and not image.is_training:
            readers = image.assignments.filter(FIRST_LOOK, stage=Stage.DONE).values("member")
            Member.objects.filter(pk__in=readers).update(
                first_count=F("first_count") + 1, other_count=F("other_count") - 1
            )

    def add_copy(self, name: FileName, original: Case) -> None:
        """Two images that both have readings stay two: making them one would have to drop or invent a reading."""
        entry = {"name": name.shown, "same_as": original.name}
        placeholder = self._placeholder(name)
        if placeholder and self._can_give_way(original, placeholder):
            self._give_way(original, placeholder)
            self._alias(placeholder, [name.path], is_copy=False)
            entry["note"] = str(JOINED)
        elif placeholder:
            entry["note"] = str(KEPT_APART)
        elif name.key == original.name:
            self._alias(original, [name.path], is_copy=False)
        else:
            self._alias(original, dict.fromkeys([name.key, name.path]), is_copy=True)
        self.report.duplicates += 1
        self.report.duplicate_files.append(entry)

    def _can_give_way(self, original: Case, placeholder: Case) -> bool:
        if any(image.is_training or image.excluded_reason for image in (original, placeholder)):
            return False
        return not original.assignments.exists() and not removing.obstacles(self.study, [original.pk])

    def _give_way(self, original: Case, placeholder: Case) -> None:
        """The image that has the readings takes the unread one's pictures, names and details, and that one goes."""
        if file := original.first_file:
            _require_marks_fit(placeholder, file)
        pictures.hand_over(original, placeholder)
        self.by_file |= {file_id: placeholder for file_id, image in self.by_file.items() if image == original}
        self._count_as_readable(placeholder, was_placeholder=True)
        original.aliases.update(image=placeholder)
        details.return_to_waiting(self.study, [original.pk])
        removing.remove_images(self.study, [original.pk])
        self.study.readable_count -= 1
        del self.by_name[original.name]
        self.changed.discard(original.name)
        self.report.unmatched = [file for file in self.report.unmatched if file["image"] != original.name]
        self._alias(placeholder, [original.name], is_copy=False)

    def finish(self) -> None:
        if self.changed:
            self.study.save(update_fields=["last_number", "readable_count", "training_count"])
            pending_details.apply_pending(self.study, self.changed)
            raise_revision(self.study)
