"""What a file of marks holds, whatever its format."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from concordance.errors import InputError
from concordance.regions.masks import Mask, Size, check_runs, in_words, union
from concordance.report.language import gettext as _
from concordance.tables.limits import MAX_NAME_LENGTH
from concordance.tables.mapping import role_noun
from concordance.text import counted, listed, quoted, thousands

MAX_MARKS = 500_000
MAX_RUNS_IN_ALL = 100_000_000  # each takes eight bytes


@dataclass
class FoundMarks:
    """`marks` is by image, then rater, then question. An empty mask says that the feature is absent.

    With `unlisted_is_absent`, so does having no mask of a question, from a rater who read the image.
    """

    format: str
    unlisted_is_absent: bool = True
    marks: dict[str, dict[str, dict[str, Mask]]] = field(default_factory=lambda: defaultdict(dict))
    sizes: dict[str, Size] = field(default_factory=dict)
    passed_over: Counter[str] = field(default_factory=Counter)
    _count: int = 0
    _runs: int = 0

    def note_reader(self, image: str, rater: str) -> dict[str, Mask]:
        return self.marks[_name(image, "image")].setdefault(_name(rater, "rater"), {})

    def add(self, image: str, rater: str, question: str, mask: Mask) -> None:
        """Two shapes of one feature by one rater are one mark."""
        own, question = self.note_reader(image, rater), _name(question, "question")
        if (size := self.sizes.setdefault(_name(image, "image"), mask.size)) != mask.size:
            raise InputError(
                _("The mask is %(in_words)s, but another of %(image)s is %(other)s.")
                % {"in_words": in_words(mask.size), "image": quoted(image), "other": in_words(size)}
            )
        self._count += 1
        self._runs += len(mask.edges)
        if self._count > MAX_MARKS or self._runs > MAX_RUNS_IN_ALL:
            raise InputError(
                _("The limit is %(max_marks)s shapes and %(max_runs_in_all)s runs of pixels. Split the file.")
                % {"max_marks": thousands(MAX_MARKS), "max_runs_in_all": thousands(MAX_RUNS_IN_ALL)}
            )
        own[question] = union([own[question], mask]) if question in own else mask
        check_runs(len(own[question].edges) + 1)

    @property
    def questions(self) -> list[str]:
        return sorted({key for raters in self.marks.values() for own in raters.values() for key in own})

    @property
    def raters(self) -> list[str]:
        return sorted({rater for raters in self.marks.values() for rater in raters})

    @property
    def description(self) -> str:
        drawn = sum(mask.area > 0 for raters in self.marks.values() for own in raters.values() for mask in own.values())
        said = [
            _("Read as %(format)s: %(marks)s of %(features)s, by %(raters)s on %(images)s.")
            % {
                "format": self.format,
                "marks": counted(drawn, "mark"),
                "features": counted(len(self.questions), "feature"),
                "raters": counted(len(self.raters), "rater"),
                "images": counted(len(self.marks), "image"),
            },
            _("Any of these features that a rater did not mark on an image that they read counts as absent.")
            if self.unlisted_is_absent
            else _("An empty mask counts as absent, and a missing one as unanswered."),
        ]
        if self.passed_over:
            said.append(
                _("Passed over: %s.")
                % listed((f"{what} ({thousands(count)})" for what, count in self.passed_over.items()))
            )
        return " ".join(said)


@contextmanager
def about(where: str) -> Iterator[None]:
    """Names the place in a refusal. JSON of the wrong shape shows itself by one of these errors."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    except KeyError as error:
        raise InputError(
            _("%(where)s: %(args)s is missing.") % {"where": where, "args": quoted(str(error.args[0]))}
        ) from None
    except (TypeError, AttributeError, IndexError, ValueError, OverflowError):
        raise InputError(_("%s: it is not laid out as its format says.") % where) from None


def _name(text: str, of: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())  # macOS stores accents apart
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(
            _("The name of each %(of)s is one line of 1 to %(max_name_length)s characters.")
            % {"of": role_noun(of), "max_name_length": MAX_NAME_LENGTH}
        )
    return name
