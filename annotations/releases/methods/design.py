"""What raters were shown in each round, the plan of the study's size, and amendments of its wording."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from annotations.releases.published_snapshot import PublishedSnapshot
from annotations.releases.round_history import RoundRecord
from annotations.studies.models import AdviceKind, PictureKind, Round, Timing
from annotations.studies.rounds import truth_round
from concordance.from_json import from_json
from concordance.planning.plans import Plan
from concordance.report import planning
from concordance.report.language import joined
from concordance.report.prose import Paragraph, day, spread, were
from concordance.text import counted

PARTS = {"label": "name", "definition": "definition", "group": "heading"}


def plan(published: PublishedSnapshot) -> Paragraph:
    paragraph, design = Paragraph("Sample size"), published.design
    if design.plan is None:
        return paragraph
    when = "before any reading" if design.plan.before_readings else "after reading had begun"
    revised = f", and replaced {counted(design.plans - 1, 'earlier plan')}" if design.plans > 1 else ""
    paragraph.say(f"The study's size was planned on {day(design.plan.created_at)}, {when}{revised}.")
    paragraph.sentences += planning.sentences(from_json(Plan, design.plan.content))
    paragraph.ask("where the plan's assumptions came from")
    return paragraph


def _shown(pictures: Sequence[str], fields: Sequence[str]) -> str:
    kinds = f"only the {joined(pictures)} pictures" if pictures else "every picture"
    return f"{kinds} of a case, with {f'its {joined(fields)}' if fields else 'no other information'}"


def shown(published: PublishedSnapshot) -> Paragraph:
    paragraph, design = Paragraph("Cases"), published.design
    first, sizes = design.rounds[0].round, [len(entry.pictures) for entry in published.entries if entry.pictures]
    if max(sizes, default=0) > 1:
        kinds = Counter(picture.kind for entry in published.entries for picture in entry.pictures)
        listed = joined(f"{kinds[kind]:,} {kind}" for kind in PictureKind.values if kinds[kind])
        paragraph.say(f"Each image here is a case of {spread(sizes, 'picture')}; in all, {listed}.")
    is_plain = not (paragraph.sentences or first.pictures or first.fields or design.shown)
    if published.history.here and len(design.rounds) == 1 and not is_plain:
        paragraph.say(f"On the platform, raters saw {_shown(first.pictures, first.fields)}.")
    for at, change in design.shown:
        where = f" in round {change['round']}" if len(design.rounds) > 1 else ""
        paragraph.say(f"That changed during reading: until {day(at)}, raters{where} saw {_shown(**change['before'])}.")
    changed = days_panels_changed(published)
    if changed:
        paragraph.say(
            f"Panels of raters, each limited to its own sets of images, changed during reading, on {joined(changed)}."
        )
    if design.panels:
        each = joined(f"{counted(raters, 'rater')} on {counted(cases, 'image')}" for raters, cases in design.panels)
        panels = counted(len(design.panels), "panel")
        paragraph.say(
            f"That left {panels}: {each}." if changed else f"{panels} read only their own sets of images: {each}."
        )
    return paragraph


def days_panels_changed(published: PublishedSnapshot) -> list[str]:
    began = published.history.first_at
    return list(dict.fromkeys(day(at) for at in published.design.panels_changed if began and at > began))


def title_of(own: Round) -> str:
    return f"round {own.number} ({own.name})" if own.name else f"round {own.number}"


def rounds(published: PublishedSnapshot) -> Paragraph:
    paragraph, records = Paragraph("Rounds"), published.design.rounds
    if len(records) == 1:
        return paragraph
    paragraph.say(f"The study had {len(records)} rounds.")
    for record in records:
        _round(paragraph, record, published)
    if any(record.gaps for record in records):
        paragraph.say(
            "On the platform, a rater's answer on a case was locked before they were given it in the next round."
        )
    paragraph.say(truth_round_sentence(published))
    return paragraph


def truth_round_sentence(published: PublishedSnapshot) -> str:
    chosen, said = truth_round(published.study), "Agreement and the ground truth are those of"
    if chosen.number > 1:
        carried = (
            " Where a rater did not read a case again, their earlier answer stands."
            if chosen.advice == AdviceKind.VOTES
            else ""
        )
        return f"{said} {title_of(chosen)}, which was not blind.{carried}"
    if second_looks := sum(reading.follows for reading in published.design.rounds[0].readings):
        return (
            f"{said} {title_of(chosen)}. Of its readings, {second_looks:,} came after round 2, and so were not blind."
        )
    return f"{said} {title_of(chosen)}. No later round was blind."


def _round(paragraph: Paragraph, record: RoundRecord, published: PublishedSnapshot) -> None:
    own, readings = record.round, record.readings
    cases, raters = ({getattr(reading, name) for reading in readings} for name in ("image", "member"))
    size = f"{counted(len(readings), 'reading')} of {counted(len(cases), 'image')} by {counted(len(raters), 'rater')}"
    imported = sum(reading.imported for reading in readings)
    size += f", {imported:,} of them imported" if imported else ""
    paragraph.say(f"In {title_of(own)} there {'was' if len(readings) == 1 else 'were'} {size}.")
    if imported:
        paragraph.ask(f"what raters saw for the imported readings of round {own.number}, and when")
    if imported == len(readings):
        return
    paragraph.say(f"Raters saw {_shown(own.pictures, own.fields)}{_advice(record, published)}.")
    if own.advice == AdviceKind.MODEL:
        paragraph.ask("which model advised the raters, how it was trained, and what they were told of it")
    if own.timing == Timing.AT_ONCE and record.gaps:
        seconds = median(gap.total_seconds() for gap in record.gaps)
        paragraph.say(
            f"It was set to follow each case at once, with the rater's own answer shown; the median "
            f"time between the two answers was {seconds:,.0f} s."
        )
    elif own.timing == Timing.WASHOUT and record.gaps:
        days = spread([gap.total_seconds() / 86400 for gap in record.gaps], "day")
        paragraph.say(
            f"A washout of at least {own.washout_days:g} days was set, and the two looks were {days} apart. Raters "
            "were not shown their earlier answer."
        )
    elif own.timing == Timing.AFTERWARDS:
        paragraph.say(
            "Each rater began it once they had finished the round before, and was shown their own earlier answer."
        )
    if own.counterbalanced:
        later = {reading.member for reading in readings if not reading.follows}
        everyone = raters | {reading.member for reading in published.design.rounds[0].readings}
        paragraph.say(
            f"The order was counterbalanced, alternating as raters began: "
            f"{len(later)} of {len(everyone)} read round 2 first."
        )


def _advice(record: RoundRecord, published: PublishedSnapshot) -> str:
    own, protocol = record.round, published.study.protocol
    if own.advice == AdviceKind.MODEL:
        return f", and a model's prediction, on the {counted(record.advised, 'image')} that had one"
    if own.advice == AdviceKind.VOTES:
        key, percent = own.basis["question"], own.basis["agreement_percent"]
        split = "raters differed" if percent == 100 else f"under {percent:g}% of raters agreed"
        about = protocol.question(key).title if key in protocol.keys else "some question"
        cases = f"the {counted(record.advised, 'image')} where {split} on {about}"
        return f", and the anonymous votes of the round before, on {cases}"
    return ""


def amendments(published: PublishedSnapshot) -> Paragraph:
    paragraph = Paragraph("Amendments")
    for at, detail in published.design.amendments:
        changes = joined(
            f"the {PARTS[part]} of {key} from “{old}” to “{new}”" for key, part, old, new in detail["changes"]
        )
        paragraph.say(
            f"On {day(at)}, when {were(detail['readings'], 'reading')} stored, the wording was amended: {changes}."
        )
    if paragraph.sentences:
        paragraph.ask("why the wording was amended")
    return paragraph


def accuracy(published: PublishedSnapshot) -> Paragraph:
    paragraph, found = Paragraph("Readers' accuracy"), published.findings
    if found is None or found.accuracy is None:
        return paragraph
    protocol, choices, study = published.study.protocol, found.choices, found.accuracy
    question = protocol.question(choices.question)
    positive = joined(map(question.answers.word_for, choices.positive))
    paragraph.say(f"A case was positive if its reference for {question.title} was: {positive}.")
    if study.is_graded:
        grades = protocol.question(choices.rating).title if choices.rating else "the answer itself"
        grades = (
            "the answer and the confidence in it"
            if question.confidence and not choices.rating and not question.answers.are_grades
            else grades
        )
        paragraph.say(f"Empirical ROC curves and their areas were made from {grades}.")
    if choices.threshold is not None:
        paragraph.say(f"A rating of {choices.threshold:g} or more was a positive call.")
    paragraph.say(
        "Means and differences treat readers and cases as random (Obuchowski and Rockette 1995, with the degrees of "
        "freedom of Hillis 2007), with covariances by the jackknife over cases; those of one lesion or patient were "
        "left out together."
    )
    if found.subgroups:
        paragraph.ask("whether the subgroups were chosen before the results were seen")
    return paragraph
