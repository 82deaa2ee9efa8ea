"""Who and what was studied, and what was left out."""

import re
from collections import Counter

from annotations.releases.catalogue import OLDEST_AGE
from annotations.releases.edition import Edition
from annotations.releases.methods.prose import Section, joined, readings_count, spread, were
from concordance.protocol import Question
from concordance.tables.names import counted

MOST_NAMED = 12


def images(edition: Edition) -> Section:
    section, read = Section("Images"), [edition.entries[row] for row in edition.read_rows]
    total = len(edition.images)
    if len(read) == total:
        section.say(f"The study analysed {counted(total, 'image')}.")
    else:
        section.say(f"Of {counted(total, 'image')} in the study, {len(read):,} had a reading that could be analysed.")
        if edition.conduct.excluded_images or edition.conduct.training_images:
            section.say("Excluded and training images are not counted.")

    def known_for(count: int) -> str:
        return "" if count == len(read) else f" (recorded for {counted(count, 'image')})"

    owners = {kind: [getattr(entry, kind) for entry in read if getattr(entry, kind)] for kind in ("lesion", "patient")}
    if known := [counted(len(set(each)), kind) + known_for(len(each)) for kind, each in owners.items() if each]:
        section.say(f"They came from {joined(known)}.")
    if twins := [size for size in Counter(entry.twin for entry in read if entry.twin).values() if size > 1]:
        section.say(f"{sum(twins):,} of them are near-duplicates, in {counted(len(twins), 'group')}.")
    if referred := edition.conduct.referred_images:
        section.say(f"Before any exclusion, {were(referred, 'image')} drawn from the clinic's consenting referrals.")
        section.ask("the terms of that draw, and whether any rater had seen those cases in the clinic")
    if ages := [entry.age for entry in read if entry.age is not None]:
        capped = f", counting ages over {OLDEST_AGE} as {OLDEST_AGE}" * (OLDEST_AGE in ages)
        section.say(f"Per image, age was {spread(ages, 'year')}{known_for(len(ages))}{capped}.")
        if referred:
            section.say("Images from the clinic came with the first year of a five-year band as their age.")
    if sexes := Counter(entry.sex for entry in read if entry.sex):
        shares = joined(f"{sex} for {count:,}" for sex, count in sorted(sexes.items()))
        section.say(f"Per image, sex was {shares}.")
    section.ask("the population and setting, how the images were sampled, the equipment, and ethics approval")
    section.ask("how the numbers of images, raters and repeats were chosen")
    return section


def raters(edition: Edition) -> Section:
    section, panel = Section("Raters"), list(edition.conduct.people.values())
    if votes := edition.analysis.anonymous_votes:
        section.say(f"{were(votes, 'vote')} imported as counts, which do not say who voted or how many took part.")
        section.ask("who cast the anonymous votes, how many they were, and their experience")
        if not panel:
            return section
    section.say(f"{counted(len(panel), 'rater')} contributed {readings_count(edition.analysis)}.")
    years = [rater.years for rater in panel if rater.years is not None]
    if years:
        known = "" if len(years) == len(panel) else f", among the {len(years):,} for whom it was recorded"
        section.say(f"Experience was {spread(years, 'year')}{known}.")
    if len(years) < len(panel):
        section.ask(f"the experience of {counted(len(panel) - len(years), 'rater')}, which was not recorded")
    trained, size = [rater.training for rater in panel if rater.training], edition.conduct.training_images
    if trained:
        section.say(
            f"{counted(len(trained), 'rater')} read from a training set of {counted(size, 'image')}, and "
            f"{trained.count(size):,} completed it. Model answers, for feedback, are on record for "
            f"{edition.conduct.training_answers:,} of its images. Training readings are in no statistic."
        )
    elif edition.conduct.here:
        section.say("None of them read the study's training set." if size else "The study has no training set.")
    section.ask("the raters' profession, how they were chosen, whom they represent, and any other training")
    return section


def questions(edition: Edition) -> Section:
    section, protocol = Section("Questions"), edition.study.protocol

    def named(asked: list[Question]) -> str:
        names = [q.title if q.kind == "binary" else f"{q.title} ({q.kind}, {len(q.levels)} answers)" for q in asked]
        return joined(names if len(names) <= MOST_NAMED else [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"])

    if criteria := list(protocol.criteria):
        number = "one criterion" if len(criteria) == 1 else f"{len(criteria)} criteria"
        section.say(f"The protocol has {number}, marked present or absent: {named(criteria)}.")
    if others := [question for question in protocol.questions if not question.criterion]:
        section.say(f"{'Separately, it' if criteria else 'The protocol'} asks for {named(others)}.")
    if declined := sum(question.cannot_assess for question in edition.analysis.questions.values()):
        section.say(f'In first readings, {were(declined, "answer")} "cannot assess", and treated as missing.')
    return section


def exclusions(edition: Edition, with_reasons: bool) -> Section:
    section, conduct = Section("Exclusions"), edition.conduct
    of_raters = Counter(rater.excluded_reason for rater in conduct.raters.values() if rater.excluded_reason)
    for noun, reasons in (("image", conduct.excluded_images), ("rater", of_raters)):
        if reasons:
            why = f": {_reasons(edition, reasons)}" if with_reasons else ""
            section.say(f"{were(reasons.total(), noun)} excluded{why}.")
    if conduct.held_images:
        section.say(
            f"{were(conduct.held_images, 'image')} set aside, because consent was withdrawn for a like picture."
        )
    if not conduct.excluded_images and not of_raters:
        section.say("No image, and no rater with readings, stands excluded by a manager.")
    elif with_reasons:
        section.ask("whether the exclusions were planned (and check that the quoted reasons name nobody)")
    else:
        section.ask("the reasons for the exclusions, and whether they were planned")
    if conduct.exclusions_reversed:
        section.say(f"{were(conduct.exclusions_reversed, 'earlier exclusion')} reversed.")
    if conduct.withdrawn_images:
        section.say(f"{were(conduct.withdrawn_images, 'image')} erased because consent was withdrawn.")
    if conduct.recalled_images:
        section.say(f"{were(conduct.recalled_images, 'image')} erased because the clinic closed the case unanswered.")
    if conduct.flagged:
        section.say(
            f"Raters flagged the image as unusable in {counted(conduct.flagged, 'reading')}, which gave no vote."
        )
    if conduct.without_answers:
        section.say(
            f"{were(conduct.without_answers, 'reading')} left out for having no answer, or for repeating one that "
            "was left out."
        )
    if conduct.after_closing:
        section.say(f"{were(conduct.after_closing, 'late submission')} left out, because the study had closed.")
    return section


def _reasons(edition: Edition, reasons: Counter[str]) -> str:
    shown = reasons.most_common(MOST_NAMED)
    parts = [f"“{_under_published_names(edition, reason)}” ({count:,})" for reason, count in shown]
    if rest := reasons.total() - sum(count for _, count in shown):
        parts.append(f"other reasons ({rest:,})")
    return joined(parts)


def _under_published_names(edition: Edition, text: str) -> str:
    published = {
        name.casefold(): edition.rater_names[pk]
        for pk, rater in edition.conduct.raters.items()
        for name in (rater.name, *rater.other_names)
        if len(name) > 1
    }
    names = "|".join(map(re.escape, sorted(published, key=len, reverse=True)))
    return re.sub(rf"(?i)(?<!\w)({names})(?!\w)", lambda found: published.get(found[0].casefold(), found[0]), text)
