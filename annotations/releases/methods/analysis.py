"""How the ground truth and the statistics were worked out."""

from collections import defaultdict

from annotations.releases.published_snapshot import PublishedSnapshot
from annotations.releases.software import software
from concordance.agreement.bands import MIN_IMAGES, WIDEST_INTERVAL
from concordance.agreement.coefficients import ADDED_AGREEING, ADDED_DISAGREEING
from concordance.agreement.cohen import ENOUGH_SHARED
from concordance.analysis import Analysis
from concordance.report.analysis import aid
from concordance.report.analysis.sentences import anonymous_votes
from concordance.report.language import joined
from concordance.report.names import method_name
from concordance.report.prose import Paragraph, day, were
from concordance.text import counted, listed
from concordance.truth.inference import BINDING_VOTES, IMAGE_AIDED, by_people_alone
from concordance.truth.picture_model import FOLDS

METHODS = {
    "majority": "majority vote",
    "dawid-skene": "the Dawid-Skene model, fitted by expectation maximisation",
    "auto": "Auto, which mixes the odds of the vote count with a Bayesian Dawid-Skene model that allows for correlated "
    "raters. The vote count dominates in a small study or for a rare answer, and the model gains weight with readings",
    "image-aided": "Auto, a Bayesian model of the votes, aided by the pictures",
}
MOST_CHANGES_NAMED = 30


def ground_truth(published: PublishedSnapshot) -> Paragraph:
    paragraph, analysis = Paragraph("Ground truth"), published.analysis
    if not analysis.readings:
        return paragraph
    if not analysis.categorical:
        _merging(paragraph, published)
        _adjudication(paragraph, published)
        return paragraph
    modelled = _method(paragraph, analysis)
    if analysis.method == IMAGE_AIDED:
        _pictures(paragraph, published)
    for question in analysis.categorical.values():
        if any(each.softens for each in question.calibration.values()):
            paragraph.say(" ".join(aid.calibration(question)))
    if analysis.settings.anchor:
        guided = ", and guided the fit" if modelled else ""
        paragraph.say(f"Reference results stood as the answer where known, unless it was adjudicated{guided}.")
    _merging(paragraph, published)
    if changes := [change for change in published.history.changes if change.setting in ("method", "anchor")]:
        paragraph.say(
            f"The method or its use of the reference was last changed on {day(changes[-1].at)}, when readings already "
            "existed."
        )
    if modelled:
        paragraph.say(
            f"The model never overruled {BINDING_VOTES} or more unanimous raters, and answers that it found equally "
            "probable were a tie."
        )
    if split := published.answers_with_status("split"):
        paragraph.say(f"{were(split, 'answer')} chosen from a split vote, in which another had as many votes.")
    if overruled := published.answers_with_status("overruled"):
        paragraph.say(f"{were(overruled, 'answer')} chosen although another had more votes.")
    _adjudication(paragraph, published)
    compared = "four" if analysis.method == IMAGE_AIDED else "three"
    paragraph.say(f"The statistics also compare {compared} methods: {joined(map(method_name, analysis.ties))}.")
    paragraph.say(_tie_rule(published))
    return paragraph


def _method(paragraph: Paragraph, analysis: Analysis) -> bool:
    """Returns whether a model gave the consensus on any question."""
    method = analysis.method if _used_pictures(analysis) else by_people_alone(analysis.method)
    answered = [question for question in analysis.categorical.values() if question.answers]
    stood_in: defaultdict[str, list[str]] = defaultdict(list)
    modelled = []
    for question in answered:
        if reason := question.consensus[method].reason:
            stood_in[reason].append(question.label)
        elif method != "majority":
            modelled.append(question)
    which = listed([question.label for question in modelled]) if modelled and stood_in else "each question"
    if analysis.other_questions and not (modelled and stood_in):
        which = "each question that has a choice of answers"
    paragraph.say(f"The consensus on {which} was inferred by {METHODS[method if modelled else 'majority']}.")
    if stood_in and not modelled:
        paragraph.say(f"{method_name(method)} was chosen, but could not be used.")
    for reason, labels in stood_in.items():
        paragraph.say(reason if len(labels) == len(answered) else f"For {listed(labels)}: {reason}")
    stalled = [question.label for question in modelled if not question.dawid_skene.converged]
    if stalled and method == "dawid-skene":
        paragraph.say(f"The fit did not converge for {listed(stalled)}.")
    return bool(modelled)


def _used_pictures(analysis: Analysis) -> bool:
    return any(each.picture and not each.picture.reason for each in analysis.categorical.values())


def _pictures(paragraph: Paragraph, published: PublishedSnapshot) -> None:
    if not _used_pictures(published.analysis):
        paragraph.say(" ".join(["Image-aided was chosen, but no picture was used.", *aid.pictures(published.analysis)]))
        return
    paragraph.say(
        "A ridge regression on a pretrained network's features of each first dermoscopic picture learned to predict "
        f"the votes, in {FOLDS} folds that never divided a lesion or patient. Its prediction counted as so many "
        "further votes as the raters' own votes bore out. No reference result played a part in it."
    )
    paragraph.say(" ".join(aid.pictures(published.analysis)))
    changes = [
        f"{image} ({question.title}: {question.answers.label(before) if before >= 0 else 'no answer'} to "
        f"{question.answers.label(after) if after >= 0 else 'no answer'})"
        for image, question, after, before in published.picture_changes
    ]
    if changes:
        paragraph.say(f"After adjudication, these changes stood: {listed(changes, MOST_CHANGES_NAMED)}.")
    paragraph.say("A release's validation and test splits, and the test truth of an AI experiment, use no picture.")
    if published.answers_with_status("adjudicated"):
        paragraph.say("Adjudicators could see the image-aided answer when they decided.")


def _merging(paragraph: Paragraph, published: PublishedSnapshot) -> None:
    """The questions whose kind has its own consensus, which no method or reference changes."""
    whatever = ", whatever the reference" if published.analysis.settings.anchor else ""
    for question in published.study.protocol.questions:
        if merged_by := question.answers.merged_by.lower():
            paragraph.say(f"The consensus on {question.title} was the {merged_by} of the first readings{whatever}.")


def _tie_rule(published: PublishedSnapshot) -> str:
    analysis = published.analysis
    if not analysis.settings.seniority:
        return "In a majority vote, a tie stood: experience was not recorded, so nobody had a casting vote."
    cast = sum(question.consensus["majority"].casting_votes for question in analysis.categorical.values())
    return (
        "In a majority vote, a tie went to the most experienced of those who gave a tied answer, and stood where "
        f"experience was equal or unknown; under the Majority method, this settled {counted(cast, 'tied vote')}."
    )


def _adjudication(paragraph: Paragraph, published: PublishedSnapshot) -> None:
    history, decided = published.history, published.answers_with_status("adjudicated")
    if decided:
        also = f", of whom {history.adjudicators_who_rated:,} also rated" if history.adjudicators_who_rated else ""
        paragraph.say(
            f"{were(decided, 'answer')} decided by {counted(history.adjudicators, 'adjudicator')}{also}. Decisions "
            "changed no reading, and are in no statistic of agreement or of raters' accuracy."
        )
        if contradicted := len(published.computation.review["contradicted"]):
            paragraph.say(f"{were(contradicted, 'decision')} contradicted by a later reading.")
    else:
        paragraph.say("No answer was adjudicated.")
    ties = published.answers_with_status("tie")
    paragraph.say(f"{were(ties, 'tie')} left without an answer." if ties else "No tie remained in the consensus.")


def statistics(published: PublishedSnapshot) -> Paragraph:
    paragraph, analysis = Paragraph("Statistics"), published.analysis
    if not analysis.readings:
        return paragraph
    if not (analysis.pairs.total or analysis.anonymous_votes):
        paragraph.say("No two raters were compared on an image, so agreement between raters was not measured.")
        _coverage(paragraph, published)
    elif analysis.categorical:
        _agreement(paragraph, published)
    else:
        _coverage(paragraph, published)
        _dependence(paragraph, published, "Intervals")
    if analysis.repeats and analysis.categorical:
        paragraph.say(
            "Intra-rater agreement was Cohen's kappa between a rater's first and second readings, as they stood when "
            "the second was made."
        )
    verified = [(found.label, found.reference) for found in analysis.categorical.values() if found.reference]
    if verified:
        sizes = joined(f"{label} ({counted(reference.n, 'image')})" for label, reference in verified)
        unanchored = ", scoring the consensus as fitted without them" if analysis.settings.anchor else ""
        paragraph.say(
            f"Accuracy was measured against reference results for {sizes}, with Wilson intervals{unanchored}."
        )
        paragraph.say("Where a consensus was tied, the tied answers shared the credit equally.")
        for warning in dict.fromkeys(reference.warning for _, reference in verified if reference.warning):
            paragraph.say(warning)
        if few := [label for label, reference in verified if reference.n < MIN_IMAGES]:
            paragraph.say(
                f"For {listed(few)}, there are too few reference results to draw a conclusion about accuracy."
            )
        paragraph.ask("what the reference standard was, and which images received it")
    for found in analysis.other_questions.values():
        if found.methods:
            paragraph.say(found.methods)
    paragraph.say(f"The analysis used {software()}.")
    return paragraph


def _agreement(paragraph: Paragraph, published: PublishedSnapshot) -> None:
    analysis = published.analysis
    agreement = "Agreement on a choice of answers" if analysis.other_questions else "Agreement"
    panel = "Fleiss' kappa, Gwet's AC1, Krippendorff's alpha and percent agreement for the panel"
    if analysis.pairs.total:
        paragraph.say(
            f"{agreement} was measured by Cohen's kappa for each pair of raters, over the images that both answered, "
            f"and by {panel}. A mean of Cohen's kappas is weighted by shared images, and leaves out a pair with fewer "
            f"than {ENOUGH_SHARED} if another has more than twice as many."
        )
    else:
        paragraph.say(f"{agreement} was measured by {panel}.")
    if analysis.anonymous_votes:
        paragraph.say(anonymous_votes(analysis))
    paragraph.say(
        f"A kappa is put in the words of Landis and Koch only if it rests on {MIN_IMAGES} or more images and its "
        f"interval is no wider than {WIDEST_INTERVAL:g}."
    )
    if any(question.weighted for question in analysis.categorical.values()):
        paragraph.say("Ordinal questions were also weighted, linearly and quadratically, over their full scale.")
    if analysis.criteria:
        paragraph.say(
            "The Hamming distance is the number of criteria on which two readings differ, over images where both "
            "assessed every criterion; a ground truth with a tied criterion has no distance on that image."
        )
    _coverage(paragraph, published)
    paragraph.say(
        "Intervals are 95%. Those of the chance-corrected coefficients use large-sample standard errors (Fleiss, Cohen "
        f"and Everitt for pairs, Gwet for the panel), with {ADDED_DISAGREEING:g} disagreeing image added for the "
        f"lower limit and {ADDED_AGREEING:g} agreeing for the upper, which widens them for rare answers."
    )
    _dependence(paragraph, published, "They")


def _dependence(paragraph: Paragraph, published: PublishedSnapshot, intervals: str) -> None:
    read = [published.entries[row] for row in published.read_rows]
    if len({entry.group for entry in read}) < len(read):
        shared = "a lesion, patient or picture" if any(entry.twin for entry in read) else "a lesion or patient"
        paragraph.say(f"{intervals} treat images as independent, though some share {shared}, so may be too narrow.")


def _coverage(paragraph: Paragraph, published: PublishedSnapshot) -> None:
    """Agreement follows the design as it is now, which may not be that under which the readings were made."""
    compared, shares = published.analysis.settings.agreement_images, published.history.adaptive_shares
    least = min(shares, default=100)
    agreement = "Agreement between raters and with the consensus"
    if compared is not None:
        paragraph.say(
            f"{agreement} covers only the random share set for every rater ({counted(compared, 'image')} read)."
        )
    if least == 100:
        return
    if compared is not None and published.study.everyone_percent <= least:
        paragraph.say("It thus leaves out the images that went to further raters only because they were disputed.")
    else:
        paragraph.say(
            f"Because the design was changed, {agreement.lower()} does not leave out the images that went to further "
            "raters only because they were disputed, which can bias it."
        )
