"""When a question's key or an answer is renamed, what is stored under the old name follows it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.database import batches
from annotations.errors import Conflict
from annotations.studies.models import DetailChange, Example, Hold, PendingDetails, Reference, RegionDecision, Study
from concordance.protocol import Protocol

BATCH = 2000


@dataclass
class Renaming:
    """`keys` gives the new key of each question that stays. `moved` counts reference results by old and new answer."""

    old: Protocol
    new: Protocol
    keys: Mapping[str, str]
    moved: Counter[tuple[str, str]] = field(default_factory=Counter)

    def apply(self, study: Study, actor: User | None) -> None:
        """Call under the study's lock. A reference gets a new revision, as for any other change."""
        study.examples.exclude(question__in=self.keys).delete()
        examples = list(study.examples.all())
        for example in examples:
            example.question = self.keys[example.question]
        Example.objects.bulk_update(examples, ["question"])
        held = list(study.holds.filter(question__in=self.keys))
        for hold in held:
            hold.question = self.keys[hold.question]
        Hold.objects.bulk_update(held, ["question"])

        models = RegionDecision.objects.filter(image__study=study)
        models.exclude(question__in=self.keys).delete()
        regions = list(models)
        models.delete()  # two questions may have swapped keys
        for region in regions:
            region.question = self.keys[region.question]
        RegionDecision.objects.bulk_create(regions)

        current = Reference.objects.filter(image__study=study, is_current=True)
        for batch in batches(list(current.values_list("image", "answers")), BATCH):
            changed = {image: now for image, answers in batch if (now := self._followed(answers)) != answers}
            Reference.objects.filter(image__in=changed, is_current=True).update(is_current=False)
            Reference.objects.bulk_create(
                Reference(image_id=image, answers=answers, author=actor) for image, answers in changed.items()
            )

        waiting = list(PendingDetails.objects.filter(study=study).exclude(reference={}))
        for row in waiting:
            row.reference = self._followed(row.reference)
        PendingDetails.objects.bulk_create(
            waiting, BATCH, update_conflicts=True, unique_fields=["id"], update_fields=["reference"]
        )

        noted = list(DetailChange.objects.filter(source__study=study, kind="reference"))
        for change in noted:
            change.before, change.after = (self._followed(each, in_use=False) for each in (change.before, change.after))
        DetailChange.objects.bulk_create(
            noted, BATCH, update_conflicts=True, unique_fields=["id"], update_fields=["before", "after"]
        )

    def _followed(self, answers: Mapping[str, str | None], *, in_use: bool = True) -> dict[str, str | None]:
        """A removed question's results are kept for its return, unless another question has taken its key."""
        taken = self.keys.values()
        followed = {key: level for key, level in answers.items() if key not in self.keys and key not in taken}
        for was, level in answers.items():
            if was in self.keys:
                followed[self.keys[was]] = self._level(was, level) if in_use else self._earlier_level(was, level)
        return followed

    def _earlier_level(self, key: str, level: str | None) -> str | None:
        """What an undo would bring back holds up no edit. If its answer is gone, there is nothing to bring back."""
        return self._renamed(key, level) if level is not None and self._was_an_answer(key, level) else level

    def _was_an_answer(self, key: str, level: str) -> bool:
        return self.old.question(key).answers.code_of(level) is not None

    def _renamed(self, key: str, level: str) -> str | None:
        return self.new.question(self.keys[key]).answers.renamed_from(self.old.question(key).answers, level)

    def _level(self, key: str, level: str | None) -> str | None:
        if level is None or not self._was_an_answer(key, level):
            return level
        renamed = self._renamed(key, level)
        if renamed is None and not self.old.question(key).answers.are_categories:
            raise Conflict(
                _(
                    "Some reference results give “%(answer)s” for %(question)s, and that would be no answer or mean "
                    "something else. First change those results, or take them back."
                )
                % {"answer": level, "question": self.old.question(key).title}
            )
        if renamed is None:
            raise Conflict(
                _(
                    "Some reference results give “%(answer)s” for %(question)s, and that answer would be gone. To "
                    "rename it, edit its line and leave the other lines in place. To remove it, first change those "
                    "results, or take them back."
                )
                % {"answer": level, "question": self.old.question(key).title}
            )
        if renamed != level:
            self.moved[level, renamed] += 1
        return renamed


def matching_keys(old: Protocol, new: Protocol) -> dict[str, str]:
    """For a caller that does not say which question is which: the same key, or else the same name."""
    keys = {key: key for key in old.keys if key in new.keys}
    gone = [question for question in old.questions if question.key not in new.keys]
    added = [question for question in new.questions if question.key not in old.keys]
    for question in gone:
        namesakes = [
            [other for other in side if other.written_title == question.written_title] for side in (gone, added)
        ]
        if list(map(len, namesakes)) == [1, 1]:
            keys[question.key] = namesakes[1][0].key
    return keys
