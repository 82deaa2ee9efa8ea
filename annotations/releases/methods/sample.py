"""Who and what was studied, and what was left out."""

import re
from collections import Counter

from annotations.releases.catalogue import OLDEST_AGE
from annotations.releases.published_snapshot import PublishedSnapshot
from concordance.protocol import Question
from concordance.report.language import joined
from concordance.report.prose import Paragraph, readings_count, spread, were
from concordance.text import counted

MOST_NAMED = 12


def images(published: PublishedSnapshot) -> Paragraph:
    paragraph, read = Paragraph("Images"), [published.entries[row] for row in published.read_rows]
    total = len(published.images)
    if len(read) == total:
        paragraph.say(f"The study analysed {counted(total, 'image')}.")
    else:
        paragraph.say(f"Of {counted(total, 'image')} in the study, {len(read):,} had a reading that could be analysed.")
        if published.history.excluded_images or published.history.training_images:
            paragraph.say("Excluded and training images are not counted.")

    def known_for(count: int) -> str:
        return "" if count == len(read) else f" (recorded for {counted(count, 'image')})"

    owners = {kind: [getattr(entry, kind) for entry in read if getattr(entry, kind)] for kind in ("lesion", "patient")}
    if known := [counted(len(set(each)), kind) + known_for(len(each)) for kind, each in owners.items() if each]:
        paragraph.say(f"They came from {joined(known)}.")
    if twins := [size for size in Counter(entry.twin for entry in read if entry.twin).values() if size > 1]:
        paragraph.say(f"{sum(twins):,} of them are near-duplicates, in {counted(len(twins), 'group')}.")
    if referred := published.history.referred_images:
        paragraph.say(f"Before any exclusion, {were(referred, 'image')} drawn from the clinic's consenting referrals.")
        paragraph.ask("the terms of that draw, and whether any rater had seen those cases in the clinic")
    if ages := [entry.age for entry in read if entry.age is not None]:
        capped = f", counting ages over {OLDEST_AGE} as {OLDEST_AGE}" if OLDEST_AGE in ages else ""
        paragraph.say(f"Per image, age was {spread(ages, 'year')}{known_for(len(ages))}{capped}.")
        if referred:
            paragraph.say("Images from the clinic came with the first year of a five-year band as their age.")
    if sexes := Counter(entry.sex for entry in read if entry.sex):
        shares = joined(f"{sex} for {count:,}" for sex, count in sorted(sexes.items()))
        paragraph.say(f"Per image, sex was {shares}.")
    paragraph.ask("the population and setting, how the images were sampled, the equipment, and ethics approval")
    if published.design.plan is None:
        paragraph.ask("how the numbers of images, raters and repeats were chosen")
    return paragraph


def raters(published: PublishedSnapshot) -> Paragraph:
    paragraph, panel = Paragraph("Raters"), list(published.history.people.values())
    if votes := published.analysis.anonymous_votes:
        paragraph.say(f"{were(votes, 'vote')} imported as counts, which do not say who voted or how many took part.")
        paragraph.ask("who cast the anonymous votes, how many they were, and their experience")
        if not panel:
            return paragraph
    paragraph.say(f"{counted(len(panel), 'rater')} contributed {readings_count(published.analysis)}.")
    years = [rater.years for rater in panel if rater.years is not None]
    if years:
        known = "" if len(years) == len(panel) else f", among the {len(years):,} for whom it was recorded"
        paragraph.say(f"Experience was {spread(years, 'year')}{known}.")
    if len(years) < len(panel):
        paragraph.ask(f"the experience of {counted(len(panel) - len(years), 'rater')}, which was not recorded")
    trained, size = [rater.training for rater in panel if rater.training], published.history.training_images
    if trained:
        paragraph.say(
            f"{counted(len(trained), 'rater')} read from a training set of {counted(size, 'image')}, and "
            f"{trained.count(size):,} completed it. Model answers, for feedback, are on record for "
            f"{published.history.training_answers:,} of its images. Training readings are in no statistic."
        )
    elif published.history.here:
        paragraph.say("None of them read the study's training set." if size else "The study has no training set.")
    paragraph.ask("the raters' profession, how they were chosen, whom they represent, and any other training")
    return paragraph


def questions(published: PublishedSnapshot) -> Paragraph:
    paragraph, protocol = Paragraph("Questions"), published.study.protocol

    def named(asked: list[Question]) -> str:
        names = [q.title if q.answers.are_yes_or_no else f"{q.title} ({q.answers.outline})" for q in asked]
        return joined(names if len(names) <= MOST_NAMED else [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"])

    if criteria := list(protocol.criteria):
        number = "one criterion" if len(criteria) == 1 else f"{len(criteria)} criteria"
        paragraph.say(f"The protocol has {number}, marked present or absent: {named(criteria)}.")
    if others := [question for question in protocol.questions if not question.criterion]:
        paragraph.say(f"{'Separately, it' if criteria else 'The protocol'} asks for {named(others)}.")
    if conditional := [question for question in protocol.questions if question.only_if]:
        paragraph.say(
            f"Asked only after a given answer, and given a consensus only where that answer was not ruled out: "
            f"{named(conditional)}."
        )
    if rated := [question.title for question in protocol.questions if question.confidence]:
        paragraph.say(f"Raters gave their confidence in {joined(rated)}, from 1 (a guess) to 5 (certain).")
    if protocol.texts:
        paragraph.say(
            f"Free text, which is neither analysed nor published, was asked for "
            f"{joined(text.title for text in protocol.texts)}."
        )
    if declined := sum(question.cannot_assess for question in published.analysis.questions.values()):
        paragraph.say(f'In first readings, {were(declined, "answer")} "cannot assess", and treated as missing.')
    return paragraph


def exclusions(published: PublishedSnapshot, with_reasons: bool) -> Paragraph:
    paragraph, history = Paragraph("Exclusions"), published.history
    of_raters = Counter(rater.excluded_reason for rater in history.raters.values() if rater.excluded_reason)
    for noun, reasons in (("image", history.excluded_images), ("rater", of_raters)):
        if reasons:
            why = f": {_reasons(published, reasons)}" if with_reasons else ""
            paragraph.say(f"{were(reasons.total(), noun)} excluded{why}.")
    if history.held_images:
        paragraph.say(
            f"{were(history.held_images, 'image')} set aside, because consent was withdrawn for a like picture."
        )
    if not history.excluded_images and not of_raters:
        paragraph.say("No image, and no rater with readings, stands excluded by a manager.")
    elif with_reasons:
        paragraph.ask("whether the exclusions were planned (and check that the quoted reasons name nobody)")
    else:
        paragraph.ask("the reasons for the exclusions, and whether they were planned")
    if history.exclusions_reversed:
        paragraph.say(f"{were(history.exclusions_reversed, 'earlier exclusion')} reversed.")
    if history.withdrawn_images:
        paragraph.say(f"{were(history.withdrawn_images, 'image')} erased because consent was withdrawn.")
    if history.recalled_images:
        paragraph.say(
            f"{were(history.recalled_images, 'image')} erased because the clinic closed the case unanswered, or set "
            "the photo aside."
        )
    if history.flagged:
        paragraph.say(
            f"Raters flagged the image as unusable in {counted(history.flagged, 'reading')}, which gave no vote."
        )
    if history.without_answers:
        paragraph.say(
            f"{were(history.without_answers, 'reading')} left out for having no answer, or for repeating one that "
            "was left out."
        )
    if history.after_closing:
        paragraph.say(f"{were(history.after_closing, 'late submission')} left out, because the study had closed.")
    return paragraph


def _reasons(published: PublishedSnapshot, reasons: Counter[str]) -> str:
    shown = reasons.most_common(MOST_NAMED)
    parts = [f"“{_under_published_names(published, reason)}” ({count:,})" for reason, count in shown]
    if rest := reasons.total() - sum(count for _, count in shown):
        parts.append(f"other reasons ({rest:,})")
    return joined(parts)


def _under_published_names(published: PublishedSnapshot, text: str) -> str:
    new_names = {
        name.casefold(): published.rater_names[pk]
        for pk, rater in published.history.raters.items()
        for name in (rater.name, *rater.other_names)
        if len(name) > 1
    }
    names = "|".join(map(re.escape, sorted(new_names, key=len, reverse=True)))
    return re.sub(rf"(?i)(?<!\w)({names})(?!\w)", lambda found: new_names.get(found[0].casefold(), found[0]), text)
