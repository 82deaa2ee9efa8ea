"""How the ground truth and the statistics were worked out."""

from collections import defaultdict

from annotations.releases.edition import Edition
from annotations.releases.methods.prose import Section, day, joined, software, were
from annotations.studies.models.study import Method
from concordance.agreement.bands import MIN_IMAGES, WIDEST_INTERVAL
from concordance.agreement.coefficients import ADDED_AGREEING, ADDED_DISAGREEING
from concordance.agreement.cohen import ENOUGH_SHARED
from concordance.analysis import Analysis
from concordance.report.analysis.sentences import anonymous_votes
from concordance.tables.names import counted
from concordance.text import listed
from concordance.truth.inference import BINDING_VOTES

METHODS = {
    "majority": "majority vote",
    "dawid-skene": "the Dawid-Skene model, fitted by expectation maximisation",
    "auto": "Auto, which mixes the odds of the vote count with a Bayesian Dawid-Skene model that allows for correlated "
    "raters. The vote count dominates in a small study or for a rare answer, and the model gains weight with readings",
}


def ground_truth(edition: Edition) -> Section:
    section, analysis = Section("Ground truth"), edition.analysis
    if not analysis.readings:
        return section
    modelled = _method(section, analysis)
    if analysis.settings.anchor:
        guided = ", and guided the fit" if modelled else ""
        section.say(f"Reference results stood as the answer where known, unless it was adjudicated{guided}.")
    if changes := [change for change in edition.conduct.changes if change.setting in ("method", "anchor")]:
        section.say(
            f"The method or its use of the reference was last changed on {day(changes[-1].at)}, when readings already "
            "existed."
        )
    if modelled:
        section.say(
            f"The model never overruled {BINDING_VOTES} or more unanimous raters, and answers that it found equally "
            "probable were a tie."
        )
    if split := edition.answers_with_status("split"):
        section.say(f"{were(split, 'answer')} chosen from a split vote, in which another had as many votes.")
    if overruled := edition.answers_with_status("overruled"):
        section.say(f"{were(overruled, 'answer')} chosen although another had more votes.")
    _adjudication(section, edition)
    section.say("The statistics also compare three methods: Majority, Dawid-Skene and Auto.")
    section.say(_tie_rule(edition))
    return section


def _method(section: Section, analysis: Analysis) -> bool:
    """Returns whether a model gave the consensus on any question."""
    method = analysis.method
    answered = [question for question in analysis.questions.values() if question.answers]
    stood_in: defaultdict[str, list[str]] = defaultdict(list)
    modelled = []
    for question in answered:
        if reason := question.consensus[method].reason:
            stood_in[reason].append(question.label)
        elif method != "majority":
            modelled.append(question)
    which = listed([question.label for question in modelled]) if modelled and stood_in else "each question"
    section.say(f"The consensus on {which} was inferred by {METHODS[method if modelled else 'majority']}.")
    if stood_in and not modelled:
        section.say(f"{Method(method).label} was chosen, but could not be used.")
    for reason, labels in stood_in.items():
        section.say(reason if len(labels) == len(answered) else f"For {listed(labels)}: {reason}")
    stalled = [question.label for question in modelled if not question.dawid_skene.converged]
    if stalled and method == "dawid-skene":
        section.say(f"The fit did not converge for {listed(stalled)}.")
    return bool(modelled)


def _tie_rule(edition: Edition) -> str:
    analysis = edition.analysis
    if not analysis.settings.seniority:
        return "In a majority vote, a tie stood: experience was not recorded, so nobody had a casting vote."
    cast = sum(question.consensus["majority"].casting_votes for question in analysis.questions.values())
    return (
        "In a majority vote, a tie went to the most experienced of those who gave a tied answer, and stood where "
        f"experience was equal or unknown; under the Majority method, this settled {counted(cast, 'tied vote')}."
    )


def _adjudication(section: Section, edition: Edition) -> None:
    conduct, decided = edition.conduct, edition.answers_with_status("adjudicated")
    if decided:
        also = f", of whom {conduct.adjudicators_who_rated:,} also rated" * bool(conduct.adjudicators_who_rated)
        section.say(
            f"{were(decided, 'answer')} decided by {counted(conduct.adjudicators, 'adjudicator')}{also}. Decisions "
            "changed no reading, and are in no statistic of agreement or of raters' accuracy."
        )
        if contradicted := len(edition.computation.review["contradicted"]):
            section.say(f"{were(contradicted, 'decision')} contradicted by a later reading.")
    else:
        section.say("No answer was adjudicated.")
    ties = edition.answers_with_status("tie")
    section.say(f"{were(ties, 'tie')} left without an answer." if ties else "No tie remained in the consensus.")


def statistics(edition: Edition) -> Section:
    section, analysis = Section("Statistics"), edition.analysis
    if not analysis.readings:
        return section
    if analysis.pairs.total or analysis.anonymous_votes:
        _agreement(section, edition)
    else:
        section.say("No two raters were compared on an image, so agreement between raters was not measured.")
        _coverage(section, edition)
    if analysis.repeats:
        section.say(
            "Intra-rater agreement was Cohen's kappa between a rater's first and second readings, as they stood when "
            "the second was made."
        )
    verified = [(question.label, question.reference) for question in analysis.questions.values() if question.reference]
    if verified:
        sizes = joined(f"{label} ({counted(reference.n, 'image')})" for label, reference in verified)
        unanchored = ", scoring the consensus as fitted without them" * analysis.settings.anchor
        section.say(f"Accuracy was measured against reference results for {sizes}, with Wilson intervals{unanchored}.")
        section.say("Where a consensus was tied, the tied answers shared the credit equally.")
        for warning in dict.fromkeys(reference.warning for _, reference in verified if reference.warning):
            section.say(warning)
        if few := [label for label, reference in verified if reference.n < MIN_IMAGES]:
            section.say(f"For {listed(few)}, there are too few reference results to draw a conclusion about accuracy.")
        section.ask("what the reference standard was, and which images received it")
    section.say(f"The analysis used {software()}.")
    return section


def _agreement(section: Section, edition: Edition) -> None:
    analysis = edition.analysis
    panel = "Fleiss' kappa, Gwet's AC1, Krippendorff's alpha and percent agreement for the panel"
    if analysis.pairs.total:
        section.say(
            "Agreement was measured by Cohen's kappa for each pair of raters, over the images that both answered, and "
            f"by {panel}. A mean of Cohen's kappas is weighted by shared images, and leaves out a pair with fewer than "
            f"{ENOUGH_SHARED} if another has more than twice as many."
        )
    else:
        section.say(f"Agreement was measured by {panel}.")
    if analysis.anonymous_votes:
        section.say(anonymous_votes(analysis))
    section.say(
        f"A kappa is put in the words of Landis and Koch only if it rests on {MIN_IMAGES} or more images and its "
        f"interval is no wider than {WIDEST_INTERVAL:g}."
    )
    if any(question.weighted for question in analysis.questions.values()):
        section.say("Ordinal questions were also weighted, linearly and quadratically, over their full scale.")
    if analysis.criteria:
        section.say(
            "The Hamming distance is the number of criteria on which two readings differ, over images where both "
            "assessed every criterion; a ground truth with a tied criterion has no distance on that image."
        )
    _coverage(section, edition)
    section.say(
        "Intervals are 95%. Those of the chance-corrected coefficients use large-sample standard errors (Fleiss, Cohen "
        f"and Everitt for pairs, Gwet for the panel), with {ADDED_DISAGREEING:g} disagreeing image added for the "
        f"lower limit and {ADDED_AGREEING:g} agreeing for the upper, which widens them for rare answers."
    )
    read = [edition.entries[row] for row in edition.read_rows]
    if len({entry.group for entry in read}) < len(read):
        shared = "a lesion, patient or picture" if any(entry.twin for entry in read) else "a lesion or patient"
        section.say(f"They treat images as independent, though some share {shared}, so may be too narrow.")


def _coverage(section: Section, edition: Edition) -> None:
    """Agreement follows the design as it is now, which may not be that under which the readings were made."""
    compared, shares = edition.analysis.settings.agreement_images, edition.conduct.adaptive_shares
    least = min(shares, default=100)
    agreement = "Agreement between raters and with the consensus"
    if compared is not None:
        section.say(
            f"{agreement} covers only the random share set for every rater ({counted(compared, 'image')} read)."
        )
    if least == 100:
        return
    if compared is not None and edition.study.everyone_percent <= least:
        section.say("It thus leaves out the images that went to further raters only because they were disputed.")
    else:
        section.say(
            f"Because the design was changed, {agreement.lower()} does not leave out the images that went to further "
            "raters only because they were disputed, which can bias it."
        )
