"""A simulated study, and the ways that people and tools lay one out as a table."""

from collections import Counter
from dataclasses import dataclass, field

from concordance.protocol import Protocol, Question
from concordance.tables import csv_chunks
from tests.tables import workbook

RATERS = [["Ash", "Birch", "Cedar", "Dahlia"], ["D1", "D2", "D3", "D4"], ["Dr Ruiz", "Dr Müller", "Dr Li", "Dr Okoro"]]
CRITERIA = [["network", "ulcer", "vessels"], ["PN", "UL", "AT"], ["itch", "wheal", "fissure"]]
CLASSES = [["nevus", "melanoma", "BCC"], ["mild", "moderate", "severe"], ["psoriasis", "eczema", "tinea"]]
IMAGES = ["pic{:02}", "ISIC_00243{:02}.jpg", "L{}", "10{:02}"]
WORDS = [("0", "1"), ("no", "yes"), ("FALSE", "TRUE"), ("absent", "present")]
CODES = ["-1", "99", "-9", "#REF!", "skipped", "-"]


@dataclass
class Study:
    """`answers` is by image, rater and question. `coded` are the cells that hold `code`, for want of an answer."""

    images: list
    raters: list
    questions: list
    answers: dict
    words: tuple
    code: str = ""
    coded: set = field(default_factory=set)

    @property
    def protocol(self):
        return Protocol(tuple(self.questions))

    @property
    def keys(self):
        return [question.key for question in self.questions]

    def cell(self, image, rater, key):
        answer = self.answers.get((image, rater, key), "")
        if (image, rater, key) in self.coded:
            return self.code
        return self.words[int(answer)] if answer in ("0", "1") else answer

    @property
    def pairs(self):
        return [(image, rater) for image in self.images for rater in self.raters]

    def present(self, image, rater):
        return [key for key in self.keys if self.answers[image, rater, key] == "1"]


def simulate(rng, kind, *, messy):
    """`kind` is one (question), several, binary (questions, all answered) or classes."""
    pattern = rng.choice(IMAGES)
    images = [pattern.format(number) for number in range(1, rng.randint(6, 14))]
    raters = rng.choice(RATERS)[: rng.randint(2, 4)]
    criteria = [Question(key, criterion=True) for key in rng.choice(CRITERIA)[: rng.randint(2, 3)]]
    nominal = Question("label" if kind != "several" else "grade", "nominal", tuple(rng.choice(CLASSES)))
    questions = {
        "one": [rng.choice([nominal, Question("label", criterion=True)])],
        "several": criteria + [nominal] * rng.randint(0, 1),
        "binary": criteria,
        "classes": [nominal],
    }[kind]
    study = Study(images, raters, questions, {}, rng.choice(WORDS), rng.choice(CODES))
    for question in questions:
        for place, image in enumerate(images):
            truth = question.levels[place % len(question.levels)]
            for rater in raters:
                answer = truth if place < 3 or rng.random() < 0.7 else rng.choice(question.levels)
                slip = rng.random() if place >= 3 and kind in ("one", "several") else 1
                if slip < 0.06 and messy:
                    study.coded.add((image, rater, question.key))
                elif not 0.06 <= slip < 0.1:
                    study.answers[image, rater, question.key] = "?" if 0.1 <= slip < 0.13 else answer
    return study


def as_csv(rows):
    return b"".join(csv_chunks(rows)).replace(b"'-", b"-")


def with_strays(rng, rows):
    """Columns that an office adds. `rows` starts with its one header row."""
    strays = {
        "date": lambda row: f"2026-03-{row % 28 + 1:02}",
        "Seen on": lambda row: f"{row % 28 + 1}/03/2026",
        "seconds": lambda row: f"{3 + row * 0.37:.2f}",
        "notes": lambda row: "hair in the way" if row % 5 == 2 else "",
        "Accession": lambda row: f"H26-{row * 7 + 100}",
        "index": str,
    }
    for name in rng.sample(sorted(strays), rng.randint(1, 2)):
        at = rng.randint(1, len(rows[0]))
        rows = [[*row[:at], strays[name](n) if n else name, *row[at:]] for n, row in enumerate(rows)]
    return rows


def row_per_answer(study):
    rows = [[*pair, key, study.cell(*pair, key)] for pair in study.pairs for key in study.keys]
    return [["image", "rater", "question", "answer"], *rows]


def row_per_reading(study):
    return [["image", "rater", *study.keys], *([*pair, *_cells(study, *pair)] for pair in study.pairs)]


def _cells(study, image, rater):
    return [study.cell(image, rater, key) for key in study.keys]


def column_per_rater(study):
    rows = [[image, *(study.cell(image, rater, "label") for rater in study.raters)] for image in study.images]
    return [["image", *study.raters], *rows]


def with_majority(study):
    header, *rows = column_per_rater(study)
    return [[*header, "Consensus"], *([*row, Counter(row[1:]).most_common(1)[0][0]] for row in rows)]


def _across(study):
    return [
        [image, *(cell for rater in study.raters for cell in _cells(study, image, rater))] for image in study.images
    ]


def column_per_rater_and_question(study):
    return [["image", *(f"{rater}_{key}" for rater in study.raters for key in study.keys)], *_across(study)]


def column_per_question_and_rater(study):
    return [["image", *(f"{key} ({rater})" for rater in study.raters for key in study.keys)], *_across(study)]


def two_header_rows(study):
    over = [rater if key == study.keys[0] else "" for rater in study.raters for key in study.keys]
    return workbook(Readings=[["", *over], ["image", *study.keys * len(study.raters)], *_across(study)])


def sheet_per_rater(study):
    rows = {rater: [[image, *_cells(study, image, rater)] for image in study.images] for rater in study.raters}
    return workbook(**{rater: [["image", *study.keys], *rows[rater]] for rater in study.raters})


def sheet_per_question(study):
    def rows(key):
        return [[image, *(study.cell(image, rater, key) for rater in study.raters)] for image in study.images]

    return workbook(**{key: [["image", *study.raters], *rows(key)] for key in study.keys})


def row_per_rater(study):
    rows = [[rater, *(study.cell(image, rater, "label") for image in study.images)] for rater in study.raters]
    return [["rater", *study.images], *rows]


def vote_counts(study):
    levels = study.questions[0].levels
    votes = Counter((image, answer) for (image, _, _), answer in study.answers.items())
    return [["image", *levels], *([image, *(votes[image, level] for level in levels)] for image in study.images)]


def several_in_a_cell(study):
    rows = [
        [*pair, ";".join(study.present(*pair)[:: 1 if n % 2 else -1]) or "none"] for n, pair in enumerate(study.pairs)
    ]
    return [["image", "rater", "features"], *rows]


def present_only(study):
    return [["image", "rater", "feature"], *([*pair, key] for pair in study.pairs for key in study.present(*pair))]


def label_studio(study):
    rows = [
        [n, rater, *_cells(study, image, rater), n // 2, image, 2.5 + n] for n, (image, rater) in enumerate(study.pairs)
    ]
    return [["annotation_id", "annotator", *study.keys, "id", "image", "lead_time"], *rows]


def mechanical_turk(study):
    header = ["HITId", "Reward", "AssignmentId", "WorkerId", "AssignmentStatus", "WorkTimeInSeconds", "Input.image_url"]
    rows = [
        [f"H{image}", "$0.05", f"A{n}", rater, "Approved", 9 + n, image, *_cells(study, image, rater)]
        for n, (image, rater) in enumerate(study.pairs)
    ]
    return [[*header, *(f"Answer.{key}" for key in study.keys)], *rows]


def redcap(study):
    boxes = [f"features___{key}" for key in study.keys]
    rows = [[n + 1, *pair, *(study.answers[*pair, key] for key in study.keys), 2] for n, pair in enumerate(study.pairs)]
    return [["record_id", "image", "rater", *boxes, "reading_complete"], *rows]


def qualtrics(study):
    own = ["StartDate", "Status", "Finished", "ResponseId"]
    names = [*own, *(f"Q{n + 1}" for n in range(len(study.images)))]
    wording = [
        "Start Date",
        "Response Type",
        "Finished",
        "Response ID",
        *(f"Rate {image} now" for image in study.images),
    ]
    rows = [["2026-03-01", 0, 1, *row] for row in row_per_rater(study)[1:]]
    return as_csv([names, wording, [f'{{"ImportId":"{name}"}}' for name in names], *rows])


# Each with the kind of study that it can hold.
SHAPES = {
    row_per_answer: "several",
    row_per_reading: "several",
    column_per_rater: "one",
    with_majority: "one",
    column_per_rater_and_question: "several",
    column_per_question_and_rater: "several",
    two_header_rows: "several",
    sheet_per_rater: "several",
    sheet_per_question: "several",
    row_per_rater: "one",
    vote_counts: "classes",
    several_in_a_cell: "binary",
    present_only: "binary",
    label_studio: "several",
    mechanical_turk: "several",
    redcap: "binary",
    qualtrics: "one",
}
