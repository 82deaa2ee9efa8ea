"""What a file of marks holds, whatever its format."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from concordance.errors import InputError
from concordance.regions.masks import Mask, Size, check_runs, in_words, union
from concordance.tables.limits import MAX_NAME_LENGTH
from concordance.text import counted, listed, quoted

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
            raise InputError(f"The mask is {in_words(mask.size)}, but another of {quoted(image)} is {in_words(size)}.")
        self._count += 1
        self._runs += len(mask.edges)
        if self._count > MAX_MARKS or self._runs > MAX_RUNS_IN_ALL:
            raise InputError(
                f"The limit is {MAX_MARKS:,} shapes and {MAX_RUNS_IN_ALL:,} runs of pixels. Split the file."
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
            f"Read as {self.format}: {counted(drawn, 'mark')} of {counted(len(self.questions), 'feature')}, by "
            f"{counted(len(self.raters), 'rater')} on {counted(len(self.marks), 'image')}.",
            "Any of these features that a rater did not mark on an image that they read counts as absent."
            if self.unlisted_is_absent
            else "An empty mask counts as absent, and a missing one as unanswered.",
        ]
        if self.passed_over:
            said.append(f"Passed over: {listed(f'{what} ({count:,})' for what, count in self.passed_over.items())}.")
        return " ".join(said)


@contextmanager
def about(where: str) -> Iterator[None]:
    """Names the place in a refusal. JSON of the wrong shape shows itself by one of these errors."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    except KeyError as error:
        raise InputError(f"{where}: {quoted(str(error.args[0]))} is missing.") from None
    except (TypeError, AttributeError, IndexError, ValueError, OverflowError):
        raise InputError(f"{where}: it is not laid out as its format says.") from None


def _name(text: str, of: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())  # macOS stores accents apart
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"The name of each {of} is one line of 1 to {MAX_NAME_LENGTH} characters.")
    return name
