"""The plain sentences that stand above the summary's figures."""

from collections import Counter

from django.utils.translation import gettext as _

from frontend.results.cells import Json, is_low
from frontend.results.distances import pair_label
from frontend.results.names import method_name

_EXPLANATIONS = ("outlier", "over_calling", "under_calling", "rare")


def agreement(statistics: Json) -> str:
    criteria = [statistics["questions"][key] for key in statistics["criteria"]]
    measured = [question for question in criteria if question["fleiss_kappa"]["value"] is not None]
    if len(measured) < 2:
        said = [finding["text"] for finding in statistics["findings"] if finding["kind"] == "agreement"]
        return " ".join(said[:2])
    worst, *_between, best = sorted(measured, key=lambda question: question["fleiss_kappa"]["value"])
    return _(
        "Raters agree most on %(best)s (κ %(high).2f) and least on %(worst)s (κ %(low).2f). "
        "Agreement is poor, under 0.40, on %(poor)d of %(criteria)d criteria."
    ) % {
        "best": best["label"],
        "high": best["fleiss_kappa"]["value"],
        "worst": worst["label"],
        "low": worst["fleiss_kappa"]["value"],
        "poor": sum(is_low(question["fleiss_kappa"]["value"]) for question in measured),
        "criteria": len(measured),
    }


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
    poor = [pair for pair in measured if is_low(pair["value"])]
    said = _("Kappa is under 0.40 in %(poor)d of %(all)d comparisons of two raters on one question.")
    said %= {"poor": len(poor), "all": len(measured)}
    involved = Counter(pair[side] for pair in poor for side in "ab").most_common(2)
    if len(poor) > 4 and involved[0][1] >= 1.5 * involved[1][1]:
        said += " " + _("%(name)s is in %(times)d of them.") % {"name": involved[0][0], "times": involved[0][1]}
    return said


def distances(statistics: Json) -> str:
    pairs = [pair for pair in statistics["hamming"] if pair["n"]]
    if not pairs:
        return _("No image has a complete codeword from two raters yet.")
    n = sum(pair["n"] for pair in pairs)
    said = _(
        "Two raters differ on %(mean).1f of the %(criteria)d criteria on average, "
        "and on at most one in %(close).0f%% of comparisons."
    ) % {
        "mean": sum(pair["mean"] * pair["n"] for pair in pairs) / n,
        "criteria": len(statistics["criteria"]),
        "close": 100 * sum(pair["within_one"] for pair in pairs) / n,
    }
    enough = sorted((pair for pair in pairs if pair["n"] >= 20), key=lambda pair: pair["mean"])
    if len(enough) > 2 and enough[0]["mean"] < enough[-1]["mean"]:
        closest, furthest = (pair_label(pair["a"], pair["b"]) for pair in (enough[0], enough[-1]))
        said += " " + _("%(closest)s are closest, and %(furthest)s furthest apart.") % {
            "closest": closest,
            "furthest": furthest,
        }
    return said


def leaning(statistics: Json) -> str:
    calls = Counter(
        name
        for question in statistics["questions"].values()
        for name, rater in question["raters"].items()
        for calling in rater["calling"].values()
        if calling["tendency"]
    )
    if not calls:
        return _(
            "No rater gives an answer clearly more or less often than the others. Choose a rater for their scores."
        )
    name, times = calls.most_common(1)[0]
    said = _("Raters who give an answer clearly more or less often than the others: %(leaning)d of %(raters)d.")
    said %= {"leaning": len(calls), "raters": sum(map(bool, statistics["readings_per_rater"].values()))}
    if times > 1 and list(calls.values()).count(times) == 1:
        said += " " + _("%(name)s does so most, on %(times)d answers.") % {"name": name, "times": times}
    return said


def ground_truth(statistics: Json) -> str:
    method = statistics["method"]
    ties = statistics["ties"][method]
    said = [_("This study's ground truth is by %s.") % method_name(method)]
    said.append(_("Tied answers before adjudication: %d.") % ties if ties else _("It leaves no answer tied."))
    for pair in statistics["truth_hamming"]["methods"]:
        if pair["n"] and method in (pair["a"], pair["b"]):
            other = method_name(pair["a"] if pair["b"] == method else pair["b"])
            same = _("%(other)s gives the same codeword on %(same)d of the %(n)d images that both settle.")
            said.append(same % {"other": other, "same": pair["histogram"][0], "n": pair["n"]})
    if statistics["ties"]["majority"] and len(statistics["settings"]["seniority"]) < len(statistics["raters"]):
        said.append(_("The majority's casting vote needs every rater's years of experience, and some are missing."))
    return " ".join(said)
