"""Raters and ground truths scored against the reference, and raters against the consensus."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from concordance.truth.accuracy import NO_DATA, TIES_SHARE
from frontend.results import cells, distances
from frontend.results.cells import Cell, Json, Row, Table
from frontend.results.links import NO_LINKS, Links
from frontend.results.names import answer_name, method_name


def rates_head() -> list[str]:
    return [_("PPV"), _("NPV"), _("Sensitivity"), _("Specificity")]


def rate_cells(rates: Json, links: Links, level: str, **pair: str | int | None) -> list[Cell]:
    """Each leads to the images of its denominator. `pair` is the question, the scored source a, and the truth b."""
    denominators = {"ppv": "answer", "npv": "not_answer", "sensitivity": "b_answer", "specificity": "b_not_answer"}
    settled = {**pair, "with_ties": None}
    return [
        cells.share(rates[rate], links.images(**(settled if rate in ("ppv", "npv") else pair), **{field: level}))
        for rate, field in denominators.items()
    ]


def ties_of(score: Json) -> int | None:
    """The `with_ties` of a link to the images that were scored."""
    return 1 if score["ties"] else None


def _scored(statistics: Json, links: Links, key: str) -> list[tuple[str, str, Json, Links]]:
    """The name, source and score of each ground truth and rater."""
    question = statistics["questions"][key]
    # An anchored consensus is scored as fitted without the anchor, and that fit's answers are not kept.
    for_methods = NO_LINKS if statistics["settings"]["anchor"] else links
    return [
        *(
            (method_name(method), f"consensus:{method}", score, for_methods)
            for method, score in question["consensus_accuracy"].items()
        ),
        *((name, f"rater:{name}", score, links) for name, score in question["accuracy"].items()),
    ]


def reference(statistics: Json, links: Links, key: str | None = None) -> list[Table]:
    """For one question, or for each that has a reference."""
    tables = []
    for own_key, question in statistics["questions"].items():
        if question["reference"] is None or key not in (None, own_key):
            continue
        binary, rows = question["kind"] == "binary", []
        for name, source, score, own_links in _scored(statistics, links, own_key):
            pair = {"question": own_key, "a": source, "b": "reference", "with_ties": ties_of(score)}
            row = rate_cells(score, own_links, "1", **pair) if binary else []
            row.append(cells.share(score["accuracy"], own_links.images(**pair)))
            rows.append(Row(name, row, strong=source.startswith("consensus:")))
        caption = _("%s against the reference, with 95%% intervals.") % question["label"]
        head = [_("Ground truth or rater"), *(rates_head() if binary else []), _("Accuracy")]
        tied = any(score["ties"] for score in question["consensus_accuracy"].values())
        legend = " ".join(filter(None, [question["reference"]["note"], TIES_SHARE if tied else ""]))
        tables.append(Table(caption, head, rows, legend))
    return tables


def _by_answer(caption: str, scored: list[tuple[str, str, Json, Links]], key: str, truth: str) -> list[Table]:
    rows = [
        Row(
            name,
            [
                Cell(level, words=True),
                *rate_cells(rates, links, level, question=key, a=source, b=truth, with_ties=ties_of(score)),
            ],
        )
        for name, source, score, links in scored
        for level, rates in score["by_level"].items()
    ]
    return [Table(caption, [_("Who"), _("Answer"), *rates_head()], rows)] if rows else []


def reference_by_answer(statistics: Json, links: Links, key: str) -> list[Table]:
    """For a question that is not binary."""
    caption = _("Each answer against the reference, with 95% intervals.")
    return _by_answer(caption, _scored(statistics, links, key), key, "reference")


def _against_consensus(
    statistics: Json, links: Links, key: str, raters: Sequence[str] | None
) -> list[tuple[str, str, Json, Links]]:
    found, links = statistics["questions"][key]["raters"], distances.among_compared(statistics, links)
    return [(name, f"rater:{name}", found[name]["against_consensus"], links) for name in raters or found]


def consensus_by_answer(statistics: Json, links: Links, key: str, raters: Sequence[str] | None = None) -> list[Table]:
    """For a question that is not binary."""
    caption = _("Each answer against the consensus, with 95% intervals.")
    scored = _against_consensus(statistics, links, key, raters)
    return _by_answer(caption, scored, key, f"consensus:{statistics['method']}")


def _confusions(
    question: Json, key: str, scored: list[tuple[str, str, Json, Links]], truth: str, corner: str
) -> list[Table]:
    """Answers that neither side gave are left out."""
    levels, tables = question["levels"], []
    names = [answer_name(levels, level, question["criterion"]) for level in levels]
    for name, source, score, links in scored:
        matrix = score["confusion"]
        used = [at for at in range(len(levels)) if len(levels) == 2 or any(matrix[at]) or any(r[at] for r in matrix)]
        rows = [
            Row(
                names[true],
                [
                    cells.count(
                        matrix[true][given],
                        matrix[true][given]
                        and links.images(question=key, a=source, b=truth, answer=levels[given], b_answer=levels[true]),
                    )
                    for given in used
                ],
            )
            for true in used
        ]
        if score["n"]:
            tables.append(Table(name, [corner, *(names[at] for at in used)], rows))
        else:
            tables.append(Table(name, [], [Row(corner, [cells.missing(NO_DATA)])]))
    return tables


def confusions(statistics: Json, links: Links, key: str, raters: Sequence[str] | None = None) -> list[Table]:
    scored, truth = _against_consensus(statistics, links, key, raters), f"consensus:{statistics['method']}"
    return _confusions(statistics["questions"][key], key, scored, truth, _("Consensus"))


def reference_confusions(statistics: Json, links: Links, key: str) -> list[Table]:
    return _confusions(statistics["questions"][key], key, _scored(statistics, links, key), "reference", _("Reference"))
