"""How the readings were made. Nothing is claimed for imported ones, which the platform did not see being made."""

from collections.abc import Mapping
from typing import Any

from annotations.releases.methods.design import days_panels_changed
from annotations.releases.published_snapshot import PublishedSnapshot
from annotations.studies.models import Mode
from concordance.protocol import Protocol
from concordance.report.language import joined
from concordance.report.prose import Paragraph, day, spread, were
from concordance.text import counted, uncapitalised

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


def reading(published: PublishedSnapshot) -> Paragraph:
    paragraph, history = Paragraph("Reading"), published.history
    if len(published.design.rounds) > 1:
        paragraph.say("This paragraph is about the readings that give the ground truth.")
    if published.analysis.repeats:
        paragraph.say("Counts of readings in this paragraph include repeats.")
    if history.imported:
        paragraph.say(f"{were(history.imported, 'reading')} imported from a table.")
        if history.amended:
            paragraph.say(f"Of these, {history.amended:,} had been amended by a later table.")
        paragraph.ask("the imported readings' dates, display and tools, order, and the clinical information given")
    if history.first_at and history.last_at:
        first, last = day(history.first_at), day(history.last_at)
        dates = f"on {first}" if first == last else f"between {first} and {last}"
        paragraph.say(f"{were(history.here, 'reading')} made on the dermconsensus platform {dates}.")
        is_limited = (
            published.design.panels or days_panels_changed(published) or published.design.rounds[0].round.pictures
        )
        design = history.design | {"balanced": False} if published.design.panels else history.design
        allocation = _allocation(design, len(history.people), published.study.protocol)
        paragraph.say(f"Within the limits above, {uncapitalised(allocation)}" if is_limited else allocation)
        if without := sum(not entry.pictures for entry in published.entries):
            paragraph.say(f"{counted(without, 'image')} had no picture, and could not be offered.")
        if history.design["mode"] == Mode.EVERYONE:
            paragraph.say("The platform gave each rater the images in a separate random order.")
        else:
            paragraph.say("Within that rule, each rater's order was random.")
        _design_changes(paragraph, published)
        _late_raters(paragraph, published)
        paragraph.say(_viewer_tools(history.with_viewer_tools, history.here))
        if history.median_seconds is not None:
            paragraph.say(f"The median time recorded for a reading was {history.median_seconds:.1f} s.")
        if history.corrected:
            paragraph.say(
                f"{were(history.corrected, 'reading')} revised by the rater; the last revision before closing or "
                "unblinding was used."
            )
        paragraph.ask("the raters' screens and viewing conditions")
    if per_image := published.readings_per_image[published.read_rows].tolist():
        left_out = history.flagged or history.without_answers or len(history.included) < len(history.raters)
        apart = ", not counting readings that were left out" if left_out else ""
        if published.analysis.anonymous_votes:
            paragraph.say(f"Each analysed image had {spread(per_image, 'vote')}{apart}.")
        else:
            paragraph.say(f"Each analysed image was read by {spread(per_image, 'rater')}{apart}.")
    if history.here and published.study.closed_at is None and published.study.unblinded_at is None:
        paragraph.say("The study was still open when these figures were computed.")
    return paragraph


def _allocation(design: Mapping[str, Any], raters: int, protocol: Protocol) -> str:
    wanted = design["readings_per_image"]
    each = f"{'up to ' if wanted > raters else ''}{counted(wanted, 'rater')}"
    if design["mode"] == Mode.EVERYONE:
        return "Every rater was offered every image."
    if design["mode"] == Mode.FIXED:
        shared = ", with the work shared about equally" if design["balanced"] else ""
        return f"Each image was offered to {each}, the least-read images first{shared}."
    doubt = f"on {design['steering_question']}" if design["steering_question"] else "on any required question"
    if not design["steering_question"] and protocol.categorical != protocol.questions:
        doubt += " that has a choice of answers"
    reason = (
        f"the consensus {doubt} lacked a majority of the votes or was under {design['certainty_percent']:g}% probable"
    )
    if not protocol.categorical:
        reason = "nobody had answered a required question"
    return (
        f"Allocation was adaptive: each image was offered to {each}, then to one more at a time while {reason}. A "
        f"random {design['everyone_percent']:g}% of the images, on average, was offered to every rater."
    )


def _late_raters(paragraph: Paragraph, published: PublishedSnapshot) -> None:
    history, in_share = published.history, published.snapshot.agreement_images
    if min(history.adaptive_shares, default=100) == 100:
        return
    if in_share is not None and not any(change.setting in DESIGN for change in history.changes):
        readings = published.readings_per_image[published.read_rows][~in_share]
        if readings.max(initial=0) <= history.design["readings_per_image"]:
            paragraph.say(
                "Raters who read later would have been given mostly disputed images, and could have told so, but no "
                "image outside that share had a further reading."
            )
            return
    paragraph.say(
        "Under adaptive allocation, apart from the share offered to everyone, raters who read later were given mostly "
        "disputed images, and could tell so."
    )


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return _VALUES.get(value, value) if isinstance(value, str) else f"{value:g}"


def _design_changes(paragraph: Paragraph, published: PublishedSnapshot) -> None:
    changes = [change for change in published.history.changes_while_reading if change.setting in DESIGN]
    for change in changes[:MOST_CHANGES]:
        values = "" if change.setting == "instructions" else f" from {_value(change.old)} to {_value(change.new)}"
        paragraph.say(f"On {day(change.at)}, {DESIGN[change.setting]} changed{values}.")
    if len(changes) > MOST_CHANGES:
        paragraph.say(f"The audit trail holds {counted(len(changes) - MOST_CHANGES, 'further change')}.")
    if changes:
        paragraph.ask("why the design changed during reading")


def _viewer_tools(allowed: int, total: int) -> str:
    tools = "Zoom, rotation, brightness and contrast"
    if 0 < allowed < total:
        return f"{tools} were allowed for {allowed:,} of these readings, and switched off for {total - allowed:,}."
    return f"{tools} were {'allowed' if allowed else 'switched off'}."


def blinding(published: PublishedSnapshot) -> Paragraph:
    paragraph, history = Paragraph("Blinding"), published.history
    privileged = {
        pk: rater for pk, rater in history.raters.items() if rater.here and (rater.privileged or rater.after_a_look)
    }
    if history.here:
        paragraph.say(
            f"{'For readings made on the platform, it' if history.imported else 'The platform'} hid other raters' "
            "answers, the consensus, reference results and file names from anyone whose only role was to rate"
            f"{', until the study was unblinded' if published.study.unblinded_at else ''}"
            f"{', apart from what each round showed' if len(published.design.rounds) > 1 else ''}."
        )
    if privileged:
        names = joined(sorted(published.rater_names[pk] for pk in privileged))
        paragraph.say(f"{names} also held a managing or adjudicating role, which can show these.")
        with_repeats = " (counting repeats)" if published.analysis.repeats else ""
        for pk, rater in privileged.items():
            if rater.after_a_look:
                paragraph.say(
                    f"{published.rater_names[pk]} opened results or other hidden data before making "
                    f"{rater.after_a_look:,} of {counted(rater.here, 'reading')}{with_repeats}, which cannot be "
                    "taken as blind but are in the statistics."
                )
        paragraph.ask("what those with a second role knew (looks are recorded only while someone is a rater)")
    if history.here:
        paragraph.ask("any clinical information in the instructions, and whether raters could confer")
    if history.imported:
        paragraph.say("The platform has no record of whether the imported readings were blind or independent.")
        paragraph.ask("whether the imported readings were made independently, and blind to the reference")
    if unblinded := published.study.unblinded_at:
        later = f"; {were(history.after_unblinding, 'later submission')} left out" if history.after_unblinding else ""
        paragraph.say(f"The study was unblinded on {day(unblinded)}{later}.")
    return paragraph


def repeats(published: PublishedSnapshot) -> Paragraph:
    paragraph, labels, count = Paragraph("Repeats"), published.snapshot.labels, published.analysis.repeats
    if not count:
        if published.analysis.readings:
            paragraph.say("No repeat reading was available for analysis, so intra-rater agreement was not measured.")
        return paragraph
    again, gaps = labels.occasion > 0, published.history.repeat_gaps
    images, raters = (len(set(column[again].tolist())) for column in (labels.image, labels.rater))
    paragraph.say(f"{counted(raters, 'rater')} made {counted(count, 'repeat reading')} of {counted(images, 'image')}.")
    if gaps:
        which = "They" if len(gaps) == count else f"Of these, {len(gaps):,}"
        days = [gap.total_seconds() / 86400 for gap in gaps]
        wait = spread(days, "day") if max(days) >= 1 else "less than a day"
        paragraph.say(f"{which} came back on the platform, not marked as repeats, after {wait}.")
    if len(gaps) < count:
        paragraph.ask(f"the interval before {counted(count - len(gaps), 'repeat')} for which a reading was imported")
    paragraph.say("Repeats gave no vote, and no part of the agreement between raters.")
    return paragraph
