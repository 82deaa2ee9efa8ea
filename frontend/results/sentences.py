"""The plain sentences that stand above the summary's figures."""

from collections import Counter

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from concordance.agreement.bands import MIN_IMAGES, is_low, kappa_text, percent_text
from concordance.text import listed
from frontend.results.cells import Json
from frontend.results.distances import mean_distance, pair_label
from frontend.results.names import method_name

_EXPLANATIONS = ("outlier", "over_calling", "under_calling", "rare")


def agreement(statistics: Json) -> str:
    found = {finding["question"]: finding for finding in statistics["findings"] if finding["kind"] == "agreement"}
    kappas = {key: found[key]["facts"]["kappa"] for key in statistics["criteria"] if found[key]["facts"]["conclusive"]}
    if len(kappas) < 2:
        return _without_a_ranking(statistics, list(found.values()))
    best, worst = (choose(kappas, key=kappas.__getitem__) for choose in (max, min))
    high, low = kappa_text(kappas[best]), kappa_text(kappas[worst])
    if high == low:
        said = [_("Kappa is %(kappa)s on each of %(criteria)d criteria.") % {"kappa": high, "criteria": len(kappas)}]
    else:
        labels = {key: question["label"] for key, question in statistics["questions"].items()}
        ends = {"best": labels[best], "high": high, "worst": labels[worst], "low": low}
        counts = {"low": sum(map(is_low, kappas.values())), "criteria": len(kappas)}
        said = [
            _("Kappa runs from %(high)s, for %(best)s, down to %(low)s, for %(worst)s.") % ends,
            _("It is under 0.40 on %(low)d of %(criteria)d criteria.") % counts,
        ]
    if others := len(statistics["criteria"]) - len(kappas):
        said.append(_("On %d more, the readings cannot tell yet.") % others)
    return " ".join(said)


def _without_a_ranking(statistics: Json, found: list[Json]) -> str:
    shared = max(question["percent_agreement"]["n"] for question in statistics["questions"].values())
    if statistics["settings"]["agreement_images"] is not None and shared < MIN_IMAGES:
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
    telling = sorted(found, key=lambda finding: (not finding["facts"]["conclusive"], finding["facts"]["kappa"] is None))
    return " ".join(finding["text"] for finding in telling[:2])


def without_label(finding: Json, label: str) -> str:
    """For the question's own page. A rater's name and κ keep their case."""
    text: str = finding["text"].removeprefix(f"{label}: ")
    return text if finding["rater"] or text.startswith("κ") else text[0].upper() + text[1:]


def explanations(statistics: Json) -> list[Json]:
    """The best explanation for each question: a rater who is the main cause, then the questions of least agreement."""
    best: dict[str, Json] = {}
    for finding in statistics["findings"]:
        if finding["kind"] in _EXPLANATIONS:
            best.setdefault(finding["question"], finding)

    def weight(finding: Json) -> tuple[bool, bool, float]:
        kappa = statistics["questions"][finding["question"]]["fleiss_kappa"]["value"]
        return not finding["facts"].get("mainly"), finding["kind"] == "rare", kappa or 0

    return sorted(best.values(), key=weight)


def pair_kappas(statistics: Json) -> str:
    measured = [
        pair
        for question in statistics["questions"].values()
        for pair in question["cohen_kappa"]
        if pair["value"] is not None
    ]
    if not measured:
        return _("No pair of raters has a kappa yet.")
    enough = [pair for pair in measured if pair["n"] >= MIN_IMAGES]
    if not enough:
        return _("None of these kappas rests on %d images yet, so they say little.") % MIN_IMAGES
    low = [pair for pair in enough if is_low(pair["value"])]
    counts = {"low": len(low), "all": len(enough)}
    said = [_("Kappa is under 0.40 in %(low)d of %(all)d comparisons of two raters on one question.") % counts]
    involved = Counter(pair[side] for pair in low for side in "ab").most_common(2)
    if len(low) > 4 and involved[0][1] >= 1.5 * involved[1][1]:
        said.append(_("%(name)s is in %(times)d of them.") % {"name": involved[0][0], "times": involved[0][1]})
    if len(enough) < len(measured):
        said.append(_("That leaves out comparisons on fewer than %d images.") % MIN_IMAGES)
    if statistics["pairs"]["rule"]:
        said.append(_("It covers only the %d pairs that share the most images.") % statistics["pairs"]["listed"])
    return " ".join(said)


def distances(statistics: Json) -> str:
    pairs = [pair for pair in statistics["hamming"] if pair["n"]]
    if not pairs:
        return _("No two raters can be compared on a complete codeword yet.")
    n = sum(pair["n"] for pair in pairs)
    said = [
        _(
            "Two raters differ on %(mean).1f of the %(criteria)d criteria on average, "
            "and on at most one in %(close)s of comparisons (n = %(n)s)."
        )
        % {
            "mean": sum(pair["mean"] * pair["n"] for pair in pairs) / n,
            "criteria": len(statistics["criteria"]),
            "close": percent_text(sum(pair["within_one"] for pair in pairs) / n),
            "n": f"{n:,}",
        }
    ]
    enough = sorted((pair for pair in pairs if pair["n"] >= MIN_IMAGES), key=lambda pair: pair["mean"])
    means = [pair["mean"] for pair in enough]
    if len(enough) > 2 and means[0] < means[1] and means[-2] < means[-1] and _clearly_closer(enough[0], enough[-1]):
        closest, furthest = (pair_label(pair["a"], pair["b"]) for pair in (enough[0], enough[-1]))
        named = {"closest": closest, "furthest": furthest}
        said.append(_("%(closest)s are closest, and %(furthest)s furthest apart.") % named)
    return " ".join(said)


def _clearly_closer(one: Json, other: Json) -> bool:
    """Whether the intervals of their mean distances lie apart."""
    return mean_distance(one)["ci"][1] < mean_distance(other)["ci"][0]


def judged_raters(statistics: Json) -> set[str]:
    """Those who share enough images with others for a tendency to be found."""
    return {
        name
        for question in statistics["questions"].values()
        for name, rater in question["raters"].items()
        if any(calling["rate"]["n"] >= MIN_IMAGES for calling in rater["calling"].values())
    }


def leaning_raters(statistics: Json) -> Counter[str]:
    """On how many answers each leans."""
    return Counter(
        name
        for question in statistics["questions"].values()
        for name, rater in question["raters"].items()
        for calling in rater["calling"].values()
        if calling["tendency"]
    )


def leaning(statistics: Json) -> str:
    calls, judged = leaning_raters(statistics), judged_raters(statistics)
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
    if others := [name for name, read in statistics["readings_per_rater"].items() if read and name not in judged]:
        said.append(_("Compared on too few images to tell: %s.") % listed(others))
    return " ".join(said)


def ground_truth(statistics: Json) -> str:
    return " ".join([*_method(statistics), *_doubts(statistics)])


def other_methods(statistics: Json) -> str:
    method, said = statistics["method"], []
    for pair in statistics["truth_hamming"]["methods"]:
        if pair["n"] and method in (pair["a"], pair["b"]):
            other = method_name(pair["a"] if pair["b"] == method else pair["b"])
            same = ngettext(
                "%(other)s gives the same codeword on %(same)d of the %(n)d image that both settle.",
                "%(other)s gives the same codeword on %(same)d of the %(n)d images that both settle.",
                pair["n"],
            )
            said.append(same % {"other": other, "same": pair["histogram"][0], "n": pair["n"]})
    unknown = [
        name
        for name, read in statistics["readings_per_rater"].items()
        if read and name not in statistics["settings"]["seniority"]
    ]
    if statistics["ties"][method] and unknown and _by_majority(statistics):
        said.append(
            _("A casting vote needs the raters' years of experience, which are missing for %s.") % listed(unknown)
        )
    return " ".join(said)


def _by_majority(statistics: Json) -> list[Json]:
    """The answered questions whose ground truth is the majority, by choice or in a model's place."""
    method = statistics["method"]
    answered = [question for question in statistics["questions"].values() if question["answers"]]
    return [question for question in answered if method == "majority" or question["consensus"][method]["reason"]]


def _method(statistics: Json) -> list[str]:
    method, stood_in = statistics["method"], _by_majority(statistics)
    if method == "majority" or not stood_in:
        return [_("This study's ground truth is by %s.") % method_name(method)]
    answered = sum(bool(question["answers"]) for question in statistics["questions"].values())
    where = _("every question") if len(stood_in) == answered else listed([question["label"] for question in stood_in])
    opening = _("This study's method is %(method)s, but the majority stands in for it on %(where)s.")
    reasons = dict.fromkeys(question["consensus"][method]["reason"] for question in stood_in)
    return [opening % {"method": method_name(method), "where": where}, *list(reasons)[:2]]


def _doubts(statistics: Json) -> list[str]:
    method, questions = statistics["method"], statistics["questions"].values()
    ties, splits, overruled = (
        sum(question["consensus"][method]["statuses"][status] for question in questions)
        for status in ("tie", "split", "overruled")
    )
    counted = [
        (ties, ngettext("%d answer is tied.", "%d answers are tied.", ties)),
        (splits, ngettext("%d answer settles a split vote.", "%d answers settle a split vote.", splits)),
        (overruled, ngettext("%d answer goes against the majority.", "%d answers go against the majority.", overruled)),
    ]
    said = [sentence % count for count, sentence in counted if count]
    return [*said, _("That is before adjudication.")] if said else [_("Each answer that it gives had the most votes.")]
