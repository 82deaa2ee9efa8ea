"""The 15 items of GRRAS (Kottner et al., J Clin Epidemiol 2011;64:96-106), and how far a report covers each."""

from typing import NamedTuple

from django.utils.translation import gettext as _

from annotations.releases.published_snapshot import PublishedSnapshot


class Line(NamedTuple):
    topic: str
    covered: str
    to_add: str


def checklist(published: PublishedSnapshot) -> list[Line]:
    history, analysis = published.history, published.analysis
    years_missing = any(rater.years is None for rater in history.people.values())
    agreement = analysis.pairs.total or analysis.anonymous_votes
    measured = bool(agreement or analysis.repeats)
    read = [published.entries[row] for row in published.read_rows]
    described = {
        _("images"): any(entry.age is not None or entry.sex for entry in read),
        _("raters"): any(rater.years is not None for rater in history.people.values()),
    }
    characteristics = ", ".join(section for section, recorded in described.items() if recorded)
    estimates = _("Results") if agreement else _("Appendix") if measured else ""
    for_imported = _("All of it, for the imported readings")
    return [
        Line(_("The title or abstract names agreement as the subject"), "", _("Title and abstract")),
        Line(_("The instrument"), _("Methods: questions. Appendix: protocol"), _("Camera and dermatoscope")),
        Line(_("The population of subjects"), "", _("Population and setting")),
        Line(_("The population of raters"), "", _("Whom the raters represent")),
        Line(_("Earlier evidence, and the reason for the study"), "", _("Introduction")),
        Line(
            _("Planned numbers, and why"),
            _("Methods: sample size") if published.design.plan else _("Methods: reading") if history.here else "",
            _("The source of its assumptions") if published.design.plan else _("The sample size's rationale"),
        ),
        Line(_("Sampling"), "", _("How images and raters were chosen")),
        Line(
            _("The rating process"),
            _("Methods: reading, blinding, repeats") if history.here else "",
            for_imported if history.imported else _("Screens, and any clinical information"),
        ),
        Line(
            _("Independence of ratings"),
            _("Methods: blinding") if history.here else "",
            for_imported if history.imported else _("Whether raters could confer"),
        ),
        Line(_("Statistical analysis"), _("Methods: ground truth, statistics") if analysis.readings else "", ""),
        Line(_("Actual numbers"), _("Methods: images, raters, repeats, exclusions"), ""),
        Line(
            _("Characteristics of raters and subjects"),
            _("Methods: %s") % characteristics if characteristics else "",
            _("Experience, profession, and details not recorded")
            if years_missing
            else _("Profession, and details not recorded"),
        ),
        Line(
            _("Estimates with their uncertainty"),
            estimates,
            "" if measured else _("More readings"),
        ),
        Line(_("Practical relevance"), "", _("Discussion")),
        Line(_("Detailed results"), _("Appendix") if measured else "", _("Where a release is deposited")),
    ]
