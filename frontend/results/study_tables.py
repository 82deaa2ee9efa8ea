"""Tables over all the questions of a study. Each takes the statistics and a `Links`."""

from collections.abc import Collection
from dataclasses import replace

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotations.database import batches
from concordance.agreement.cohen import NOTHING_SHARED
from concordance.intervals import wilson
from concordance.truth.accuracy import NO_DATA
from concordance.truth.inference import METHODS
from frontend.results import cells, distances
from frontend.results.cells import Cell, Json, Row, Table
from frontend.results.links import Links
from frontend.results.names import answer_name, method_name

QUESTIONS_ACROSS = 8
Pairs = Collection[tuple[str, str]]


def rater_pairs(statistics: Json) -> list[tuple[str, str]]:
    return [(pair["a"], pair["b"]) for pair in next(iter(statistics["questions"].values()))["cohen_kappa"]]


def hamming_table(caption: str, pairs: list[distances.Pair], unread: Collection[str] = ()) -> list[Table]:
    rows = []
    for pair in pairs:
        found = pair.distances
        if not found["n"]:
            reason = NO_DATA if pair.a in unread else found["reason"]
            rows.append(Row(pair.label, [cells.missing(reason), Cell(), Cell()]))
            continue
        close = wilson(found["within_one"], found["n"])
        low, high = close.ci or (0, 1)
        mean = Cell(f"{found['mean']:.4f}", cells.interval(pair.mean), url=pair.images())
        within = Cell(
            f"{found['within_one']}/{found['n']} ({close.value:.2%})",
            _("%(low)s to %(high)s") % {"low": f"{low:.0%}", "high": f"{high:.0%}"},
            url=pair.images(most=1),
        )
        rows.append(Row(pair.label, [mean, cells.number(found["std"], url=pair.images()), within]))
    return [Table(caption, [_("Pair"), _("Mean"), _("SD"), _("At most 1")], rows)] if rows else []


def hamming_pairs(statistics: Json, links: Links, pairs: Pairs | None = None) -> list[Table]:
    found = distances.between_raters(statistics, links)
    shown = [pair for pair in found if pairs is None or (pair.distances["a"], pair.distances["b"]) in pairs]
    return hamming_table(_("Table 1 (a). Hamming distance between raters, with 95% intervals."), shown)


def hamming_truths(statistics: Json, links: Links, own: bool | None = None) -> list[Table]:
    unread = {f"rater:{name}" for name, readings in statistics["readings_per_rater"].items() if not readings}
    caption = _("Table 1 (b). Hamming distance to the ground truths, with 95% intervals.")
    caption = _("Table 1 (b), continued.") if own is False else caption
    return hamming_table(caption, distances.to_truths(statistics, links, own), unread)


def kappas(statistics: Json, links: Links, pairs: Pairs | None = None) -> list[Table]:
    """The paper's Table 2, with the other questions after the criteria. Many questions make several tables."""
    keys = [*statistics["criteria"], *(key for key in statistics["questions"] if key not in statistics["criteria"])]
    only = distances.compared(statistics)
    tables: list[Table] = []
    listed = [(at, pair) for at, pair in enumerate(rater_pairs(statistics)) if pairs is None or pair in pairs]
    for block in batches(keys, QUESTIONS_ACROSS):
        questions = {key: statistics["questions"][key] for key in block}
        rows = [
            Row(
                distances.pair_label(a, b),
                [
                    cells.kappa(
                        question["cohen_kappa"][at],
                        links.images(question=key, a=f"rater:{a}", b=f"rater:{b}", compared=only),
                    )
                    for key, question in questions.items()
                ],
            )
            for at, (a, b) in listed
        ]
        everyone = [
            cells.kappa(question["fleiss_kappa"], links.images(question=key, show="shared", compared=only))
            for key, question in questions.items()
        ]
        rows.append(Row(_("All (Fleiss)"), everyone, strong=True))
        titles = {key: question["label"] for key, question in questions.items() if question["label"] != key}
        caption = (
            _("Table 2, continued.")
            if tables
            else _("Table 2. Cohen's kappa for each pair of raters and Fleiss' kappa for all, with 95% intervals.")
        )
        spelled = "; ".join(f"{key}: {label}" for key, label in titles.items())
        legend = f"{cells.low_legend()} {spelled}{'.' if spelled else ''}"
        tables.append(Table(caption, [_("Pair"), *block], rows, legend, titles))
    return tables


def agreement(statistics: Json, links: Links) -> list[Table]:
    """Kappa, beside what explains it when an answer is rare."""
    only, rows = distances.compared(statistics), []
    for key, question in statistics["questions"].items():
        shared = links.images(question=key, show="shared", compared=only)
        row = [
            cells.kappa(question["fleiss_kappa"], shared),
            cells.share(question["gwet_ac1"], shared),
            cells.share(question["krippendorff_alpha"], shared),
            cells.share(question["percent_agreement"], shared),
            *(
                cells.share(question[name], links.images(question=key, show="shared", given=level, compared=only))
                for name, level in (("positive_agreement", "1"), ("negative_agreement", "0"))
            ),
            cells.share(question["prevalence"]["1"], links.images(question=key, show="answered", compared=only))
            if question["kind"] == "binary"
            else cells.missing(question["positive_agreement"]["reason"]),
        ]
        rows.append(Row(question["label"], row, links.question(key)))
    head = [_("Question"), _("Fleiss' kappa"), _("Gwet's AC1"), _("Krippendorff's alpha"), _("Raw agreement")]
    head += [_("Positive agreement"), _("Negative agreement"), _("Prevalence")]
    return [Table(_("Agreement among all raters, with 95% intervals."), head, rows, cells.low_legend())]


def diagnosis_key(statistics: Json) -> str | None:
    """Where the protocol names no diagnosis, its only question that is not a criterion."""
    others = [key for key in statistics["questions"] if key not in statistics["criteria"]]
    return statistics["diagnosis"] or (others[0] if len(others) == 1 else None)


def pair_weights(summary: Json) -> str:
    """What a mean over pairs covers, where that is not simply every pair alike."""
    said = []
    if summary["least"] < summary["most"]:
        said.append(_("Each pair weighs as much as the images that it shares: %(least)d to %(most)d.") % summary)
    if few := summary["left_out"]:
        left_out = ngettext(
            "%d pair that shares few images is left out.", "%d pairs that share few images are left out.", few
        )
        said.append(left_out % few)
    return " ".join(said)


def diagnosis(statistics: Json, links: Links) -> list[Table]:
    key = diagnosis_key(statistics)
    if key is None:
        return []
    question = statistics["questions"][key]
    shared = links.images(question=key, show="shared", compared=distances.compared(statistics))
    summary = question["cohen_summary"]
    over = ngettext("%d pair", "%d pairs", summary["pairs"]) % summary["pairs"]
    even = summary["least"] == summary["most"]
    spread = [
        cells.missing(summary["reason"] or NOTHING_SHARED)
        if summary[name] is None
        else Cell(f"{summary[name]:z.4f}", over, n=summary["most"] if even else None, url=shared)
        for name in ("mean", "std")
    ]
    row = [cells.kappa(question["fleiss_kappa"], shared), *spread, cells.share(question["percent_agreement"], shared)]
    if not even:
        row = [replace(cell, detail=f"{cell.detail}\nn = {cell.n:,}", n=None) if cell.n else cell for cell in row]
    head = [_("Question"), _("Fleiss' kappa"), _("Mean Cohen's kappa"), _("SD of Cohen's kappa"), _("Raw agreement")]
    subject = _("the diagnosis") if statistics["diagnosis"] else f"“{question['label']}”"
    caption = _("Agreement on %s, with 95%% intervals.") % subject
    return [Table(caption, head, [Row(question["label"], row, links.question(key))], pair_weights(summary))]


def ground_truth(statistics: Json, links: Links) -> list[Table]:
    rows = []
    for key, question in statistics["questions"].items():
        row = []
        for method in METHODS:
            counts, source = question["consensus"][method], f"consensus:{method}"
            if question["kind"] == "binary":
                found, url = counts["answers"]["1"], links.images(question=key, a=source, answer="1")
            else:
                found, url = sum(counts["answers"].values()), links.images(question=key, a=source)
            detail = "" if question["kind"] == "binary" else _("settled")
            row += [
                Cell(f"{found:,}", detail, url=url if found else "", reason=counts["reason"]),
                cells.count(counts["ties"], links.images(question=key, a=source, show="tie")),
            ]
        answered = cells.count(question["images"], links.images(question=key, show="answered"))
        rows.append(Row(question["label"], [answered, *row], links.question(key)))
    head = [_("Question"), _("Images (n)")]
    for method in METHODS:
        head += [_("%s: present") % method_name(method), _("Ties")]
    return [Table(_("Images on which each method finds it present, and ties, before adjudication."), head, rows)]


def tendencies(statistics: Json, links: Links) -> list[Table]:
    """Who over- or under-calls what."""
    rows = [
        Row(name, [Cell(_called(question, level), url=links.question(key), words=True), *row], links.rater(name))
        for name in statistics["raters"]
        for key, question in statistics["questions"].items()
        for level, calling in question["raters"][name]["calling"].items()
        if calling["tendency"]
        for row in [calling_cells(statistics, links, key, name, calling)]
    ]
    caption = _("Answers that a rater gives clearly more or less often than other raters of the same images.")
    return [Table(caption, [_("Rater"), _("Question"), *calling_head()], rows)] if rows else []


def _called(question: Json, level: str) -> str:
    name = answer_name(question["levels"], level, question["criterion"])
    return question["label"] if question["kind"] == "binary" else f"{question['label']}: {name}"


def calling_head() -> list[str]:
    return [_("Tendency"), _("Their rate"), _("The others' rate"), _("Ratio"), _("p")]


def calling_cells(statistics: Json, links: Links, key: str, name: str, calling: Json) -> list[Cell]:
    url = links.images(question=key, a=f"rater:{name}", show="shared", compared=distances.compared(statistics))
    words = {"over": _("↑ over-calls"), "under": _("↓ under-calls"), None: _("none clear")}
    ratio = calling["ratio"]
    return [
        Cell(words[calling["tendency"]], words=True),
        cells.share(calling["rate"], url),
        Cell(f"{calling['others']:.3f}", url=url),
        cells.missing(_("The others never give this answer.")) if ratio is None else Cell(f"{ratio:.2f}×"),
        cells.p_value(calling["p"]),
    ]
