"""Tables about one question, or one rater."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from concordance.truth.accuracy import NO_DATA
from frontend.results import cells, distances
from frontend.results.accuracy_tables import rate_cells
from frontend.results.cells import Cell, Json, Row, Table
from frontend.results.links import Links
from frontend.results.names import answer_name, method_name, status_names
from frontend.results.study_tables import calling_cells, calling_head, pair_weights


def _weightings(question: Json) -> list[tuple[str, Json]]:
    names = {"linear": _("linear weights"), "quadratic": _("quadratic weights")}
    return [(names[weighting], found) for weighting, found in question["weighted"].items()]


def coefficients(statistics: Json, links: Links, key: str) -> list[Table]:
    question, only = statistics["questions"][key], distances.compared(statistics)
    shared = links.images(question=key, show="shared", compared=only)
    listed = [
        (_("Fleiss' kappa"), question["fleiss_kappa"], True),
        (_("Gwet's AC1"), question["gwet_ac1"], False),
        (_("Krippendorff's alpha"), question["krippendorff_alpha"], False),
        (_("Raw agreement"), question["percent_agreement"], False),
    ]
    for weights, found in _weightings(question):
        listed += [
            (_("Fleiss' kappa, %s") % weights, found["fleiss_kappa"], True),
            (_("Gwet's AC2, %s") % weights, found["gwet_ac2"], False),
        ]
    if question["kind"] == "ordinal":
        listed.append((_("Krippendorff's alpha, ordinal"), question["krippendorff_alpha_ordinal"], False))
    rows = [Row(name, cells.spelled_out(estimate, shared, is_kappa=is_kappa)) for name, estimate, is_kappa in listed]

    binary = question["kind"] == "binary"
    specific = {"1": _("Positive agreement"), "0": _("Negative agreement")}
    for level in specific if binary else question["levels"]:
        url = links.images(question=key, show="shared", given=level, compared=only)
        label = specific[level] if binary else _("Agreement on %s") % level
        rows.append(Row(label, cells.spelled_out(question["specific_agreement"][level], url, is_kappa=False)))
    answered = links.images(question=key, show="answered", compared=only)
    for level in ["1"] if binary else question["levels"]:
        label = _("Prevalence") if binary else _("Prevalence of %s") % level
        rows.append(Row(label, cells.spelled_out(question["prevalence"][level], answered, is_kappa=False)))
    caption = _("%s: agreement among all raters.") % question["label"]
    return [Table(caption, [_("Measure"), *cells.spelled_out_head(_("Value"))], rows)]


def pair_kappas(statistics: Json, links: Links, key: str) -> list[Table]:
    """A table for each weighting."""
    question, only, tables = statistics["questions"][key], distances.compared(statistics), []
    for weights, found in [("", question), *_weightings(question)]:
        rows = [
            Row(
                distances.pair_label(pair["a"], pair["b"]),
                cells.spelled_out(
                    pair, links.images(question=key, a=f"rater:{pair['a']}", b=f"rater:{pair['b']}", compared=only)
                ),
            )
            for pair in found["cohen_kappa"]
        ]
        summary, caption = found["cohen_summary"], _("Cohen's kappa, %s.") % weights if weights else _("Cohen's kappa.")
        if summary["pairs"] > 1:
            caption += " " + _("Mean %(mean).4f and SD %(std).4f over %(pairs)d pairs.") % summary
            caption += " " + pair_weights(summary)
        if rows:
            tables.append(
                Table(caption.strip(), [_("Pair"), *cells.spelled_out_head(_("Kappa"))], rows, cells.low_legend())
            )
    return tables


def _rater_head(rates: bool, repeats: bool) -> list[str]:
    return [
        _("Answered"),
        _("Cannot assess"),
        *([_("Sensitivity"), _("Specificity")] if rates else []),
        _("Same as consensus"),
        _("Kappa without them"),
        *([_("Kappa with themselves")] if repeats else []),
    ]


def _rater_cells(statistics: Json, links: Links, key: str, name: str, rates: bool) -> list[Cell]:
    found, repeats = statistics["questions"][key]["raters"][name], bool(statistics["repeats"])
    if not found["answered"] and not found["cannot_assess"]:
        return [cells.missing(NO_DATA)] + [Cell()] * (len(_rater_head(rates, repeats)) - 1)
    own = {"question": key, "a": f"rater:{name}"}
    pair = {**own, "b": f"consensus:{statistics['method']}", "compared": distances.compared(statistics)}
    score = found["against_consensus"]
    without = links.images(question=key, show="shared", without=name, compared=distances.compared(statistics))
    return [
        cells.count(found["answered"], links.images(**own)),
        cells.count(found["cannot_assess"], links.images(**own, show="declined")),
        *(rate_cells(score, links, "1", **pair)[2:] if rates else []),
        cells.share(score["accuracy"], links.images(**pair)),
        cells.kappa(found["kappa_without"], without),
        *([cells.kappa(found["intra_rater_kappa"], links.images(**own, b=f"repeat:{name}"))] if repeats else []),
    ]


def _rater_table(statistics: Json, caption: str, first: str, rows: list[Row], rates: bool) -> list[Table]:
    legend = cells.low_legend()
    if not statistics["repeats"]:
        legend += " " + _("No image has been read twice by one rater, so there is no intra-rater kappa.")
    head = [first, *_rater_head(rates, bool(statistics["repeats"]))]
    return [Table(caption % method_name(statistics["method"]), head, rows, legend)] if rows else []


def raters(statistics: Json, links: Links, key: str, raters: Sequence[str] | None = None) -> list[Table]:
    rates = statistics["questions"][key]["kind"] == "binary"
    rows = [
        Row(name, _rater_cells(statistics, links, key, name, rates), links.rater(name))
        for name in raters or statistics["raters"]
    ]
    caption = _("Each rater against the consensus (%s), with 95%% intervals.")
    return _rater_table(statistics, caption, _("Rater"), rows, rates)


def one_rater(statistics: Json, links: Links, name: str) -> list[Table]:
    rates = any(question["kind"] == "binary" for question in statistics["questions"].values())
    rows = [
        Row(question["label"], _rater_cells(statistics, links, key, name, rates), links.question(key))
        for key, question in statistics["questions"].items()
    ]
    caption = _("Their answers against the consensus (%s), with 95%% intervals.")
    return _rater_table(statistics, caption, _("Question"), rows, rates)


def weighted_repeats(statistics: Json, links: Links, key: str) -> list[Table]:
    weightings = _weightings(statistics["questions"][key])
    if not weightings or not statistics["repeats"]:
        return []
    rows = [
        Row(name, [cells.kappa(found["intra_rater_kappa"][name], url) for _weights, found in weightings])
        for name in statistics["raters"]
        for url in [links.images(question=key, a=f"rater:{name}", b=f"repeat:{name}")]
    ]
    head = [_("Rater"), *(weights.capitalize() for weights, _found in weightings)]
    return [Table(_("Weighted kappa between a rater's first and second readings."), head, rows)]


def calling(statistics: Json, links: Links, key: str, raters: Sequence[str] | None = None) -> list[Table]:
    question = statistics["questions"][key]
    rows = [
        Row(
            name if question["kind"] == "binary" else f"{name}: {level}",
            calling_cells(statistics, links, key, name, found),
        )
        for name in raters or statistics["raters"]
        for level, found in question["raters"][name]["calling"].items()
    ]
    caption = _("How often each rater gives the answer, beside other raters of the same images.")
    legend = _(
        "A tendency is named only when a rater also stands apart from the typical rater, "
        "since one over-caller raises the others' rate for everyone else."
    )
    return [Table(caption, [_("Rater"), *calling_head()], rows, legend)] if rows else []


def consensus(statistics: Json, links: Links, key: str) -> list[Table]:
    question = statistics["questions"][key]
    methods, levels = question["consensus"], question["levels"]

    def row(label: str, part: str, name: str, **selection: str) -> Row:
        urls = {method: links.images(question=key, a=f"consensus:{method}", **selection) for method in methods}
        return Row(label, [cells.count(counts[part][name], urls[method]) for method, counts in methods.items()])

    rows = [
        row(_("Answer: %s") % answer_name(levels, level, question["criterion"]), "answers", level, answer=level)
        for level in levels
    ]
    counted = methods["majority"]["statuses"]
    rows += [row(name, "statuses", status, show=status) for status, name in status_names().items() if status in counted]
    said = list(dict.fromkeys(counts["reason"] for counts in methods.values() if counts["reason"]))
    said.append(
        _("Majority ties settled by the senior rater's casting vote: %d.") % methods["majority"]["casting_votes"]
    )
    if (fit := question["dawid_skene"])["log_likelihood"] is not None:
        said.append(_("Dawid-Skene: log-likelihood %(log_likelihood).4f after %(iterations)d iterations.") % fit)
        if not fit["converged"]:
            said.append(_("It stopped before it converged."))
    head = [_("Images"), *map(method_name, methods)]
    return [Table(_("The ground truth by each method, before adjudication."), head, rows, " ".join(said))]
