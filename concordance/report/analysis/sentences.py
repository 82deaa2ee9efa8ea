"""The plain sentences that stand above a study's figures."""

from collections import Counter
from collections.abc import Sequence

from concordance.agreement.bands import MIN_IMAGES, is_low
from concordance.agreement.hamming import Distances
from concordance.protocol.kinds import KINDS
from concordance.report import numbers
from concordance.report.analysis import aid
from concordance.report.analysis.scope import idle_raters
from concordance.report.findings import EXPLANATIONS, Finding
from concordance.report.language import gettext as _
from concordance.report.language import ngettext
from concordance.report.names import method_name, pair_name
from concordance.report.stored_sentences import retold
from concordance.results import QuestionAnalysis, Statistics
from concordance.text import listed


def anonymous_votes(statistics: Statistics) -> str:
    """Returns why some figures leave readings out. Blank if every reading is a person's."""
    votes = statistics.anonymous_votes
    if not votes:
        return ""
    if votes == statistics.readings:
        return _("The votes are anonymous, so there are no figures for single raters or for pairs.")
    said = ngettext(
        "The readings include %s anonymous vote. It counts toward overall agreement and the consensus, and has no "
        "figures as a rater.",
        "The readings include %s anonymous votes. They count toward overall agreement and the consensus, and have no "
        "figures as raters or pairs.",
        votes,
    )
    return said % numbers.count(votes)


def whose_readings(statistics: Statistics) -> str:
    """Returns what follows the number of readings, as `by 4 raters, and 12 repeats`."""
    raters, repeats = sum(map(bool, statistics.readings_per_rater.values())), statistics.repeats
    if statistics.anonymous_votes:
        said = _("%s anonymous") % numbers.count(statistics.anonymous_votes)
    else:
        said = ngettext("by %d rater", "by %d raters", raters) % raters
    return said + ngettext(", and %d repeat", ", and %d repeats", repeats) % repeats if repeats else said


def adaptive(statistics: Statistics) -> str:
    """Returns why agreement covers only some images. Blank if it covers them all."""
    if (images := statistics.settings.agreement_images) is None:
        return ""
    said = _(
        "Uncertain images get more readings in this study, which would bias agreement. So agreement, between raters "
        "and with the consensus, covers only the images that everyone reads: %d."
    )
    return said % images


def idle(statistics: Statistics, most: int | None = None) -> str:
    """Returns who has no reading, naming at `most` so many. Blank if everyone has one."""
    names = idle_raters(statistics)
    return _("There is no data yet from %s.") % listed(names, most=most or len(names)) if names else ""


def codeword(criteria: Sequence[str]) -> str:
    """Returns which `criteria` a Hamming distance counts."""
    return _("The Hamming distance is between codewords of %s.") % listed(criteria)


def agreement(statistics: Statistics) -> str:
    """Returns how well raters agree, over all the categorical questions."""
    found = {finding.question: finding for finding in statistics.findings if finding.kind == "agreement"}
    kappas = {key: found[key].facts["kappa"] for key in statistics.criteria if found[key].facts["conclusive"]}
    if len(kappas) < 2:
        return _without_a_ranking(statistics, list(found.values()))
    best, worst = (choose(kappas, key=kappas.__getitem__) for choose in (max, min))
    high, low = numbers.kappa(kappas[best]), numbers.kappa(kappas[worst])
    if high == low:
        said = [_("Kappa is %(kappa)s on each of %(criteria)d criteria.") % {"kappa": high, "criteria": len(kappas)}]
    else:
        labels = {key: question.title for key, question in statistics.categorical.items()}
        ends = {"best": labels[best], "high": high, "worst": labels[worst], "low": low}
        counts = {"low": sum(map(is_low, kappas.values())), "criteria": len(kappas)}
        said = [
            _("Kappa runs from %(high)s, for %(best)s, down to %(low)s, for %(worst)s.") % ends,
            _("It is under 0.40 on %(low)d of %(criteria)d criteria.") % counts,
        ]
    if others := len(statistics.criteria) - len(kappas):
        said.append(_("On %d more, the readings cannot tell yet.") % others)
    return " ".join(said)


def _without_a_ranking(statistics: Statistics, found: list[Finding]) -> str:
    shared = max((question.percent_agreement.n for question in statistics.categorical.values()), default=0)
    if statistics.settings.agreement_images is not None and found and shared < MIN_IMAGES:
        too_few = ngettext(
            "Of the images that everyone reads, %d has answers from two raters: too few to say how well they agree.",
            "Of the images that everyone reads, %d have answers from two raters: too few to say how well they agree.",
            shared,
        )
        return too_few % shared
    if len(found) > 2 and 0 < shared < MIN_IMAGES:
        too_few = ngettext(
            "Only %d image has answers from two raters, which is too few to say how well they agree.",
            "Only %d images have answers from two raters, which is too few to say how well they agree.",
            shared,
        )
        return too_few % shared
    telling = sorted(found, key=lambda finding: (not finding.facts["conclusive"], finding.facts["kappa"] is None))
    return " ".join(finding.text for finding in telling[:2])


def explanations(statistics: Statistics) -> list[Finding]:
    """Returns the best explanation for each question: a rater who is the main cause, then by least agreement."""
    best: dict[str, Finding] = {}
    for finding in statistics.findings:
        if finding.kind in EXPLANATIONS:
            best.setdefault(finding.question, finding)

    def weight(finding: Finding) -> tuple[bool, bool, float]:
        kappa = statistics.categorical[finding.question].fleiss_kappa.value
        return not finding.facts.get("mainly"), finding.kind == "rare", kappa or 0

    return sorted(best.values(), key=weight)


def pair_kappas(statistics: Statistics) -> str:
    """Returns how many pairs of raters agree poorly, and whether one rater is in most of them."""
    kappas = statistics.pairs.kappas
    if not kappas.measured:
        return _("No pair of raters has a kappa yet.")
    if not kappas.enough:
        return _("None of these kappas rests on %d images yet, so they say little.") % MIN_IMAGES
    counts = {"low": kappas.low, "all": kappas.enough}
    said = [_("Kappa is under 0.40 in %(low)d of %(all)d comparisons of two raters on one question.") % counts]
    involved = Counter(kappas.by_rater).most_common(2)
    if kappas.low > 4 and involved[0][1] >= 1.5 * involved[1][1]:
        said.append(_("%(name)s is in %(times)d of them.") % {"name": involved[0][0], "times": involved[0][1]})
    if kappas.enough < kappas.measured:
        said.append(_("That leaves out comparisons on fewer than %d images.") % MIN_IMAGES)
    if statistics.pairs.rule:
        said.append(_("It covers only the %d pairs that share the most images.") % statistics.pairs.listed)
    return " ".join(said)


def distances(statistics: Statistics) -> str:
    """Returns how far apart two raters' codewords usually are, and which pairs stand out."""
    measured = [(pair.mean, pair) for pair in statistics.hamming if pair.mean is not None]
    if not measured:
        return _("No two raters can be compared on a complete codeword yet.")
    n = sum(pair.n for _mean, pair in measured)
    said = _(
        "Two raters differ on %(mean)s of the %(criteria)d criteria on average, "
        "and on at most one in %(close)s of comparisons (n = %(n)s)."
    ) % {
        "mean": numbers.decimal(sum(mean * pair.n for mean, pair in measured) / n, 1),
        "criteria": len(statistics.criteria),
        "close": numbers.share_in_words(sum(pair.within_one for _mean, pair in measured) / n),
        "n": numbers.count(n),
    }
    enough = sorted((entry for entry in measured if entry[1].n >= MIN_IMAGES), key=lambda entry: entry[0])
    means, ranked = [mean for mean, _pair in enough], [pair for _mean, pair in enough]
    if len(enough) > 2 and means[0] < means[1] and means[-2] < means[-1] and _clearly_closer(ranked[0], ranked[-1]):
        closest, furthest = (pair_name(pair.a, pair.b) for pair in (ranked[0], ranked[-1]))
        named = {"closest": closest, "furthest": furthest}
        said += " " + _("%(closest)s are closest, and %(furthest)s furthest apart.") % named
    return said


def _clearly_closer(one: Distances, other: Distances) -> bool:
    """Whether the intervals of their mean distances lie apart."""
    return bool(one.mean_interval and other.mean_interval and one.mean_interval[1] < other.mean_interval[0])


def one_rater(statistics: Statistics, name: str) -> str:
    """Returns how much the rater `name` has read, and why nothing more is said if their findings say nothing."""
    readings = statistics.readings_per_rater[name]
    said = ngettext("%(name)s has %(n)d reading that counts.", "%(name)s has %(n)d readings that count.", readings)
    said %= {"name": name, "n": readings}
    if not statistics.categorical:
        return said
    if name not in statistics.tendencies.judged:
        if statistics.other_questions:
            return f"{said} " + _(
                "Their choices of answer can be compared with others' on too few images to tell more."
            )
        return f"{said} " + _("They can be compared with other raters on too few images to tell more.")
    if name in statistics.tendencies.leaning or any(finding.rater == name for finding in statistics.findings):
        return said
    if statistics.other_questions:
        return f"{said} " + _("Where there is a choice of answers, nothing sets theirs clearly apart from the others'.")
    return f"{said} " + _("Nothing sets their answers clearly apart from the others'.")


def leaning(statistics: Statistics) -> str:
    """Returns how many raters give some answer clearly more or less often than the others."""
    if not statistics.categorical:
        return ""
    calls, judged = Counter(statistics.tendencies.leaning), set(statistics.tendencies.judged)
    if not judged:
        return _("No rater can be compared with the others on %d images yet, and fewer say too little.") % MIN_IMAGES
    said = []
    if calls:
        counts = {"leaning": len(calls), "raters": len(judged)}
        said.append(
            _("Raters who give an answer clearly more or less often than the others: %(leaning)d of %(raters)d.")
            % counts
        )
        name, times = calls.most_common(1)[0]
        if times > 1 and list(calls.values()).count(times) == 1:
            said.append(_("%(name)s does so most, on %(times)d answers.") % {"name": name, "times": times})
    else:
        said.append(_("No rater was found to give an answer clearly more or less often than the others."))
    if others := [name for name, read in statistics.readings_per_rater.items() if read and name not in judged]:
        said.append(_("Compared on too few images to tell: %s.") % listed(others))
    return " ".join(said)


def ground_truth(statistics: Statistics) -> str:
    """Returns which method gives the ground truth, and how many of its answers are doubtful."""
    said = [*_method(statistics), *aid.pictures(statistics), *_doubts(statistics)] if statistics.categorical else []
    for question in statistics.other_questions.values():
        if merged_by := KINDS[question.kind].merged_by:
            words = {"label": question.title, "merged": _(merged_by).lower()}
            said.append(_("For %(label)s, the ground truth is the %(merged)s of the raters' answers.") % words)
    return " ".join(said)


def other_methods(statistics: Statistics) -> str:
    """Returns how far the other methods agree with the study's own, and what a casting vote lacks."""
    method, said = statistics.method, []
    for pair in statistics.truth_hamming.methods:
        if pair.n and method in (pair.a, pair.b):
            other = method_name(pair.a if pair.b == method else pair.b)
            same = ngettext(
                "%(other)s gives the same codeword on %(same)d of the %(n)d image that both settle.",
                "%(other)s gives the same codeword on %(same)d of the %(n)d images that both settle.",
                pair.n,
            )
            said.append(same % {"other": other, "same": pair.histogram[0], "n": pair.n})
    unknown = [
        name
        for name, read in statistics.readings_per_rater.items()
        if read and name not in statistics.settings.seniority
    ]
    if statistics.ties[method] and unknown and _by_majority(statistics):
        said.append(
            _("A casting vote needs the raters' years of experience, which are missing for %s.") % listed(unknown)
        )
    return " ".join(said)


def _by_majority(statistics: Statistics) -> list[QuestionAnalysis]:
    """The answered questions whose ground truth is the majority, by choice or in a model's place."""
    method = statistics.method
    answered = [question for question in statistics.categorical.values() if question.answers]
    return [question for question in answered if method == "majority" or question.consensus[method].reason]


def _method(statistics: Statistics) -> list[str]:
    method, stood_in = statistics.method, _by_majority(statistics)
    if method == "majority" or not stood_in:
        return [_("This study's ground truth is by %s.") % method_name(method)]
    answered = sum(bool(question.answers) for question in statistics.categorical.values())
    where = _("every question") if len(stood_in) == answered else listed([question.title for question in stood_in])
    opening = _("This study's method is %(method)s, but the majority stands in for it on %(where)s.")
    reasons = dict.fromkeys(retold(reason) for question in stood_in if (reason := question.consensus[method].reason))
    return [opening % {"method": method_name(method), "where": where}, *list(reasons)[:2]]


def _doubts(statistics: Statistics) -> list[str]:
    method, questions = statistics.method, statistics.categorical.values()
    ties, splits, overruled = (
        sum(question.consensus[method].statuses[status] for question in questions)
        for status in ("tie", "split", "overruled")
    )
    counted = [
        (ties, ngettext("%d answer is tied.", "%d answers are tied.", ties)),
        (splits, ngettext("%d answer settles a split vote.", "%d answers settle a split vote.", splits)),
        (overruled, ngettext("%d answer goes against the majority.", "%d answers go against the majority.", overruled)),
    ]
    said = [sentence % count for count, sentence in counted if count]
    if said:
        return [*said, _("That is before adjudication.")]
    return [] if statistics.other_questions else [_("Each answer that it gives had the most votes.")]
