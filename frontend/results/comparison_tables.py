"""The paper's Table 3, from what `compare --json` prints. `a` and `b` are the sources that cells link to."""

from django.utils.translation import gettext as _

from concordance.agreement.comparison import is_significant
from concordance.intervals import wilson
from frontend.results import cells
from frontend.results.cells import Cell, Json, Row, Table
from frontend.results.links import Links


def mcnemar(comparison: Json, links: Links, a_name: str, b_name: str, a: str = "", b: str = "") -> list[Table]:
    rows, several = [], False
    for key, question in comparison["questions"].items():
        if not question["n"]:
            continue
        pair = {"question": key, "a": a, "b": b}
        counts = [
            cells.count(question["n"], links.images(**pair)),
            cells.count(question["agreements"], links.images(**pair, show="agree")),
            cells.count(question["disagreements"], links.images(**pair, show="differ")),
        ]
        holm, significant = (
            cells.p_value(question["p_holm"]),
            is_significant(question["p_holm"], question["disagreements"]),
        )
        holm = Cell(f"{holm.text}{' *' if significant else ''}")
        agreement = cells.kappa(question["cohen_kappa"], links.images(**pair))
        tested = [*_test(question, links, pair, "1"), holm, agreement]
        rows.append(Row(question["label"], counts + tested, strong=significant))
        for level, test in question["by_level"].items():
            several = True
            rows.append(Row(f"– {level}", [*[Cell()] * 3, *_test(test, links, pair, level), Cell(), Cell()]))
    head = [_("Question"), "n", _("Agree"), _("Differ"), _("Only %s") % a_name, _("Only %s") % b_name]
    head += ["χ²", _("p"), _("Exact p"), _("Holm's p"), _("Cohen's kappa")]
    legend = [
        _("* marks a difference that stays significant at 5% after Holm's correction, on six images or more."),
        cells.low_legend(),
    ]
    if several:
        legend.append(_("A question with several answers has the Stuart-Maxwell test, and McNemar's for each answer."))
    if unshared := [question["label"] for question in comparison["questions"].values() if not question["n"]]:
        legend.append(_("No image has an answer from both on: %s.") % ", ".join(unshared))
    return [Table(_("Table 3. McNemar's test for each question."), head, rows, " ".join(legend))] if rows else []


def _test(test: Json, links: Links, pair: dict[str, str], level: str) -> list[Cell]:
    only = [
        Cell() if test[name] is None else cells.count(test[name], links.images(**pair, **selection))
        for name, selection in (
            ("only_a", {"answer": level, "b_not_answer": level}),
            ("only_b", {"not_answer": level, "b_answer": level}),
        )
    ]
    chi2 = cells.number(test["chi2"], _("The two never differ, so there is no statistic."))
    return [*only, chi2, cells.p_value(test["p"]), cells.p_value(test["p_exact"])]


def hamming_counts(comparison: Json, links: Links, a: str = "", b: str = "") -> list[Table]:
    histogram, n = comparison["hamming"]["histogram"], comparison["hamming"]["n"]
    if not n:
        return []
    rows = []
    for distance in range(max(at for at, images in enumerate(histogram) if images) + 1):
        part = wilson(histogram[distance], n)
        low, high = part.ci or (0, 1)
        spread = _("%(low)s to %(high)s") % {"low": f"{low:.1%}", "high": f"{high:.1%}"}
        found = cells.count(histogram[distance], links.images(a=a, b=b, least=distance, most=distance))
        rows.append(Row(str(distance), [found, Cell(f"{part.value:.1%}"), Cell(spread)]))
    caption = _("Hamming distance over %(n)d images: mean %(mean).4f, SD %(std).4f.") % comparison["hamming"]
    return [Table(caption, [_("Criteria that differ"), _("Images"), _("Share"), _("95% interval")], rows)]
