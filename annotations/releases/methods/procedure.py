"""How the readings were made. Nothing is claimed for imported ones, which the platform did not see being made."""

from collections.abc import Mapping
from typing import Any

from annotations.releases.edition import Edition
from annotations.releases.methods.prose import Section, day, joined, spread, were
from annotations.studies.models import Mode
from concordance.tables.names import counted

DESIGN = {
    "mode": "the allocation",
    "readings_per_image": "the number of readings per image",
    "balanced": "the equal sharing of work",
    "everyone_percent": "the percentage of images read by everyone",
    "certainty_percent": "the percentage of certainty required",
    "steering_question": "the question that had to be certain",
    "repeat_percent": "the percentage of images repeated",
    "repeat_gap_days": "the gap in days before a repeat",
    "viewer_tools": "the use of viewer tools",
    "instructions": "the instructions for raters",
}
_VALUES: dict[object, str] = {"everyone": "every rater", "fixed": "a fixed number of raters", "": "every required one"}
MOST_CHANGES = 12


def reading(edition: Edition) -> Section:
    section, conduct = Section("Reading"), edition.conduct
    if edition.analysis.repeats:
        section.say("Counts of readings in this paragraph include repeats.")
    if conduct.imported:
        section.say(f"{were(conduct.imported, 'reading')} imported from a table.")
        if conduct.amended:
            section.say(f"Of these, {conduct.amended:,} had been amended by a later table.")
        section.ask("the imported readings' dates, display and tools, order, and the clinical information given")
    if conduct.first_at and conduct.last_at:
        first, last = day(conduct.first_at), day(conduct.last_at)
        dates = f"on {first}" if first == last else f"between {first} and {last}"
        section.say(f"{were(conduct.here, 'reading')} made on the dermconsensus platform {dates}.")
        section.say(_allocation(conduct.design, len(conduct.people)))
        if without := sum(not entry.pictures for entry in edition.entries):
            section.say(f"{counted(without, 'image')} had no picture, and could not be offered.")
        if conduct.design["mode"] == Mode.EVERYONE:
            section.say("The platform gave each rater the images in a separate random order.")
        else:
            section.say("Within that rule, each rater's order was random.")
        _design_changes(section, edition)
        _late_raters(section, edition)
        section.say(_viewer_tools(conduct.with_viewer_tools, conduct.here))
        if conduct.median_seconds is not None:
            section.say(f"The median time recorded for a reading was {conduct.median_seconds:.1f} s.")
        if conduct.corrected:
            section.say(
                f"{were(conduct.corrected, 'reading')} revised by the rater; the last revision before closing or "
                "unblinding was used."
            )
        section.ask("the raters' screens and viewing conditions")
    if per_image := edition.readings_per_image[edition.read_rows].tolist():
        left_out = conduct.flagged or conduct.without_answers or len(conduct.included) < len(conduct.raters)
        apart = ", not counting readings that were left out" if left_out else ""
        if edition.analysis.anonymous_votes:
            section.say(f"Each analysed image had {spread(per_image, 'vote')}{apart}.")
        else:
            section.say(f"Each analysed image was read by {spread(per_image, 'rater')}{apart}.")
    if conduct.here and edition.study.closed_at is None and edition.study.unblinded_at is None:
        section.say("The study was still open when these figures were computed.")
    return section


def _allocation(design: Mapping[str, Any], raters: int) -> str:
    wanted = design["readings_per_image"]
    each = f"{'up to ' * (wanted > raters)}{counted(wanted, 'rater')}"
    if design["mode"] == Mode.EVERYONE:
        return "Every rater was offered every image."
    if design["mode"] == Mode.FIXED:
        shared = ", with the work shared equally" * design["balanced"]
        return f"Each image was offered to {each}, the least-read images first{shared}."
    doubt = f"on {design['steering_question']}" if design["steering_question"] else "on any required question"
    return (
        f"Allocation was adaptive: each image was offered to {each}, then to one more at a time while the consensus "
        f"{doubt} lacked a majority of the votes or was under {design['certainty_percent']:g}% probable. A random "
        f"{design['everyone_percent']:g}% of the images, on average, was offered to every rater."
    )


def _late_raters(section: Section, edition: Edition) -> None:
    conduct, in_share = edition.conduct, edition.snapshot.agreement_images
    if min(conduct.adaptive_shares, default=100) == 100:
        return
    if in_share is not None and not any(change.setting in DESIGN for change in conduct.changes):
        readings = edition.readings_per_image[edition.read_rows][~in_share]
        if readings.max(initial=0) <= conduct.design["readings_per_image"]:
            section.say(
                "Raters who read later would have been given mostly disputed images, and could have told so, but no "
                "image outside that share had a further reading."
            )
            return
    section.say(
        "Under adaptive allocation, apart from the share offered to everyone, raters who read later were given mostly "
        "disputed images, and could tell so."
    )


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return _VALUES.get(value, value) if isinstance(value, str) else f"{value:g}"


def _design_changes(section: Section, edition: Edition) -> None:
    changes = [change for change in edition.conduct.changes_while_reading if change.setting in DESIGN]
    for change in changes[:MOST_CHANGES]:
        values = f" from {_value(change.old)} to {_value(change.new)}" * (change.setting != "instructions")
        section.say(f"On {day(change.at)}, {DESIGN[change.setting]} changed{values}.")
    if len(changes) > MOST_CHANGES:
        section.say(f"The audit trail holds {counted(len(changes) - MOST_CHANGES, 'further change')}.")
    if changes:
        section.ask("why the design changed during reading")


def _viewer_tools(allowed: int, total: int) -> str:
    tools = "Zoom, rotation, brightness and contrast"
    if 0 < allowed < total:
        return f"{tools} were allowed for {allowed:,} of these readings, and switched off for {total - allowed:,}."
    return f"{tools} were {'allowed' if allowed else 'switched off'}."


def blinding(edition: Edition) -> Section:
    section, conduct = Section("Blinding"), edition.conduct
    privileged = {
        pk: rater for pk, rater in conduct.raters.items() if rater.here and (rater.privileged or rater.after_a_look)
    }
    if conduct.here:
        section.say(
            f"{'For readings made on the platform, it' if conduct.imported else 'The platform'} hid other raters' "
            "answers, the consensus, reference results and file names from anyone whose only role was to rate"
            f"{', until the study was unblinded' if edition.study.unblinded_at else ''}."
        )
    if privileged:
        names = joined(sorted(edition.rater_names[pk] for pk in privileged))
        section.say(f"{names} also held a managing or adjudicating role, which can show these.")
        with_repeats = " (counting repeats)" if edition.analysis.repeats else ""
        for pk, rater in privileged.items():
            if rater.after_a_look:
                section.say(
                    f"{edition.rater_names[pk]} opened results or other hidden data before making "
                    f"{rater.after_a_look:,} of {counted(rater.here, 'reading')}{with_repeats}, which cannot be "
                    "taken as blind but are in the statistics."
                )
        section.ask("what those with a second role knew (looks are recorded only while someone is a rater)")
    if conduct.here:
        section.ask("any clinical information in the instructions, and whether raters could confer")
    if conduct.imported:
        section.say("The platform has no record of whether the imported readings were blind or independent.")
        section.ask("whether the imported readings were made independently, and blind to the reference")
    if unblinded := edition.study.unblinded_at:
        later = f"; {were(conduct.after_unblinding, 'later submission')} left out" * bool(conduct.after_unblinding)
        section.say(f"The study was unblinded on {day(unblinded)}{later}.")
    return section


def repeats(edition: Edition) -> Section:
    section, labels, count = Section("Repeats"), edition.snapshot.labels, edition.analysis.repeats
    if not count:
        if edition.analysis.readings:
            section.say("No repeat reading was available for analysis, so intra-rater agreement was not measured.")
        return section
    again, gaps = labels.occasion > 0, edition.conduct.repeat_gaps
    images, raters = (len(set(column[again].tolist())) for column in (labels.image, labels.rater))
    section.say(f"{counted(raters, 'rater')} made {counted(count, 'repeat reading')} of {counted(images, 'image')}.")
    if gaps:
        which = "They" if len(gaps) == count else f"Of these, {len(gaps):,}"
        days = [gap.total_seconds() / 86400 for gap in gaps]
        wait = spread(days, "day") if max(days) >= 1 else "less than a day"
        section.say(f"{which} came back on the platform, not marked as repeats, after {wait}.")
    if len(gaps) < count:
        section.ask(f"the interval before {counted(count - len(gaps), 'repeat')} for which a reading was imported")
    section.say("Repeats gave no vote, and no part of the agreement between raters.")
    return section
