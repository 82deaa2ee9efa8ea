"""Readers' accuracy, and how rounds and models compare. Differences are shown as the later round less the earlier."""

from collections.abc import Iterator

import numpy as np

from concordance.readers.ratings import Measure
from concordance.readers.results import Changes, Contrast, Moves, Performance, ReaderStudy
from concordance.readers.subgroups import LEAST_OF_A_CLASS
from concordance.report import cells, numbers
from concordance.report.figure import Line, LinePlot, Scale
from concordance.report.language import gettext as _
from concordance.report.readers import wording
from concordance.report.section import Section
from concordance.report.table import Badge, Cell, Row, Table

MOST_ROWS = 200
MOST_CURVES = 60
MOST_GAPS = 8


def is_too_small(study: ReaderStudy) -> bool:
    """Returns whether the `study` has too few cases of a class for any conclusion."""
    return min(study.positives, study.negatives) < LEAST_OF_A_CLASS


def summary(study: ReaderStudy) -> list[str]:
    """Returns what the `study` rests on, and its readers' means."""
    counts = {"yes": study.positives, "no": study.negatives, "readers": len({each.name for each in study.readers})}
    said = [_("Readers: %(readers)d. Cases with a reference: %(yes)d positive and %(no)d negative.") % counts]
    if study.without_truth:
        text = _(
            "Cases left out because they have no reference: %s. If mainly suspicious lesions were biopsied, that "
            "overstates sensitivity and understates specificity."
        )
        said.append(text % numbers.count(study.without_truth))
    if is_too_small(study):
        said.append(_("With fewer than 10 cases of a class, these figures support no conclusion."))
    if len(study.rounds) == 1:
        for measure in study.measures:
            mean = study.measured(measure).rounds[study.rounds[0]]
            if mean.value is not None:
                words = {"measure": wording.title(measure), "mean": wording.phrase(measure, mean)}
                said.append(_("%(measure)s: the readers' mean is %(mean)s.") % words)
    return said


def findings(study: ReaderStudy) -> list[str]:
    """Returns, for each measure of the `study`, how each later round differs from the first."""
    said = []
    for measure in study.measures:
        for contrast in study.measured(measure).contrasts:
            if contrast.first == study.rounds[0] and contrast.difference.value is not None:
                said.append(_finding(study, measure, contrast))
    return said


def _finding(study: ReaderStudy, measure: Measure, contrast: Contrast) -> str:
    gain = wording.reversed_difference(contrast.difference)
    words = {
        "measure": wording.title(measure),
        **wording.round_titles(contrast.first, contrast.second),
        "gain": wording.phrase(measure, gain, is_difference=True),
        "p": wording.p_in_words(contrast.p or 0),
    }
    if contrast.p is None or contrast.readers < 2 or is_too_small(study):
        return _("%(measure)s differs by %(gain)s from “%(first)s” to “%(second)s”, on too little to conclude.") % words
    if not wording.is_clear(gain):
        return _("%(measure)s shows no clear difference from “%(first)s” to “%(second)s”: %(gain)s, %(p)s.") % words
    if (gain.value or 0) > 0:
        return _("%(measure)s is higher in “%(second)s” than in “%(first)s”: %(gain)s, %(p)s.") % words
    return _("%(measure)s is lower in “%(second)s” than in “%(first)s”: %(gain)s, %(p)s.") % words


def incompleteness(study: ReaderStudy) -> list[str]:
    """Returns what the design of the `study` lacks, and how its rounds were compared all the same."""
    if not study.missing:
        return []
    gaps = [
        _("%(rater)s lacks %(n)s in “%(round)s”")
        % {
            "rater": gap.rater,
            "n": _("all") if gap.has_none else numbers.count(gap.images),
            "round": wording.round_title(gap.round),
        }
        for gap in study.missing
    ]
    more = len(gaps) - MOST_GAPS
    said = "; ".join([*gaps[:MOST_GAPS], *([_("and %d more") % more] if more > 0 else [])])
    how = {
        "paired": _("Rounds are compared on the cases that a reader read in both."),
        "other-cases": _("Where no reader read the same cases in both, rounds are compared on different cases."),
        "other-readers": _("Where no reader took part in both, rounds are compared between different readers."),
        "none": _("Some rounds cannot be compared yet."),
    }
    pairings = {contrast.pairing for measure in study.measures for contrast in study.measured(measure).contrasts}
    return [
        _("The design is incomplete. Of the cases that they read: %s.") % said,
        *(how[each] for each in how if each in pairings),
    ]


def means(study: ReaderStudy) -> Table:
    """Returns the readers' mean in each round of the `study`, beside its models."""
    rows = [
        Row(
            wording.round_title(name) if len(study.rounds) > 1 else _("Readers' mean"),
            [wording.cell(measure, study.measured(measure).rounds[name]) for measure in study.measures],
        )
        for name in study.rounds
    ]
    rows += [Row(model.name, _figures(study, model), badges=[Badge(_("Model"))]) for model in study.models]
    legend = _("The readers' intervals allow for other readers and other cases. n counts cases.")
    return Table(_("Accuracy, with 95% intervals."), ["", *map(wording.title, study.measures)], rows, legend)


def _figures(study: ReaderStudy, own: Performance) -> list[Cell]:
    return [
        cells.missing(_("It gave answers without probabilities."))
        if measure == "auc" and own.round is None and not own.is_graded
        else wording.cell(measure, getattr(own, measure))
        for measure in study.measures
    ]


def each_reader(study: ReaderStudy) -> Table:
    """Returns every reader's figures in each round of the `study`."""
    rows = [
        Row(
            own.name, _figures(study, own), detail=wording.round_title(own.round or "") if len(study.rounds) > 1 else ""
        )
        for own in study.readers[:MOST_ROWS]
    ]
    legend = _("Only the first %d rows are shown.") % MOST_ROWS if len(study.readers) > MOST_ROWS else ""
    return Table(
        _("Each reader, with 95% intervals."), [_("Reader"), *map(wording.title, study.measures)], rows, legend
    )


def _df(df: float | None) -> Cell:
    return Cell("" if df is None else numbers.decimal(df) if df < 1000 else "> 999")


def _contrast_row(measure: Measure, contrast: Contrast, *, reverse: bool) -> Row:
    names = (contrast.second, contrast.first) if reverse else (contrast.first, contrast.second)
    difference = wording.reversed_difference(contrast.difference) if reverse else contrast.difference
    figures = [wording.cell(measure, difference, is_difference=True), cells.count(contrast.readers), _df(contrast.df)]
    return Row(
        wording.title(measure),
        [*figures, cells.p_value(contrast.p)],
        detail=wording.less(*names),
    )


def tests(study: ReaderStudy) -> list[Table]:
    """Returns the comparisons of the rounds of the `study` with each other, and with its models."""
    head = [_("Measure"), _("Difference"), _("Readers"), _("df"), "p"]
    legend = _(
        "Obuchowski-Rockette test, with readers and cases random. Shares differ in percentage points. No p is "
        "corrected for the number of tests."
    )
    measured = [(measure, study.measured(measure)) for measure in study.measures]
    of_rounds = [_contrast_row(measure, each, reverse=True) for measure, own in measured for each in own.contrasts]
    for measure, own in measured if len(study.rounds) > 2 else ():
        figures = [Cell(f"F = {numbers.decimal(own.f)}" if own.f is not None else ""), Cell()]
        figures += [_df(own.df), cells.p_value(own.p)]
        of_rounds.append(Row(wording.title(measure), figures, detail=_("All rounds at once")))
    of_models = [
        _contrast_row(measure, each, reverse=False) for measure, own in measured for each in own.against_models
    ]
    captions = (_("Rounds compared."), _("The readers' mean against each model, on the cases that both have."))
    return [
        Table(caption, head, rows, legend)
        for caption, rows in zip(captions, (of_rounds, of_models), strict=True)
        if rows
    ]


def change_sentences(changes: Changes) -> list[str]:
    """Returns how many answers the `changes` mended or spoiled."""

    def words(moves: Moves) -> dict[str, str]:
        counts = {"n": moves.total, "mended": moves.wrong_to_right, "spoiled": moves.right_to_wrong}
        return {name: numbers.count(count) for name, count in counts.items()}

    text = _(
        "From “%(first)s” to “%(second)s”, of %(n)s answers, %(mended)s went from wrong to right and %(spoiled)s from "
        "right to wrong."
    )
    said = [text % {**wording.round_titles(changes.first, changes.second), **words(changes.overall)}]
    if changes.after_wrong_advice and changes.after_wrong_advice.total:
        text = _("Where the model was wrong, %(spoiled)s of %(n)s answers went from right to wrong.")
        said.append(text % words(changes.after_wrong_advice))
    return said if changes.overall.total else []


def change_table(changes: Changes) -> Table:
    """Returns each reader's `changes`."""

    def row(label: str, moves: Moves, strong: bool = False) -> Row:
        counts = (moves.wrong_to_right, moves.right_to_wrong, moves.stayed_right, moves.stayed_wrong)
        return Row(label, list(map(cells.count, counts)), strong=strong)

    rows = [row(name, moves) for name, moves in list(changes.raters.items())[:MOST_ROWS]]
    rows.append(row(_("All readers"), changes.overall, strong=True))
    if changes.after_right_advice and changes.after_wrong_advice:
        rows.append(row(_("Where the model was right"), changes.after_right_advice))
        rows.append(row(_("Where the model was wrong"), changes.after_wrong_advice))
    head = [_("Reader"), _("Wrong to right"), _("Right to wrong"), _("Stayed right"), _("Stayed wrong")]
    return Table(
        _("Answers from “%(first)s” to “%(second)s”.") % wording.round_titles(changes.first, changes.second), head, rows
    )


def _point(own: Performance) -> tuple[float, float] | None:
    sensitivity, specificity = own.sensitivity.value, own.specificity.value
    return None if sensitivity is None or specificity is None else (1 - specificity, sensitivity)


def _line(label: str, style: int, own: Performance, *, faint: bool = False) -> Line:
    return Line(label, style, [(x, y) for x, y in own.roc] if own.is_graded else [], _point(own), faint)


def _mean_line(study: ReaderStudy, name: str, style: int) -> Line:
    """The curves are averaged along the diagonals, which keeps the mean area."""
    curves = [np.array(own.roc) for own in study.readers if own.round == name and own.roc and study.is_graded]
    diagonals = np.linspace(0, 2, 101)
    heights = [np.interp(diagonals, curve.sum(axis=1), curve[:, 1]) for curve in curves]
    mean = np.mean(heights, axis=0) if heights else np.zeros(0)
    sensitivity, specificity = study.sensitivity.rounds[name].value, study.specificity.rounds[name].value
    mark = None if sensitivity is None or specificity is None else (1 - specificity, sensitivity)
    label = _("Readers' mean: %s") % wording.round_title(name) if len(study.rounds) > 1 else _("Readers' mean")
    return Line(label, style, list(zip((diagonals[: len(mean)] - mean).tolist(), mean.tolist(), strict=True)), mark)


def _roc_plot(title: str, lines: list[Line]) -> LinePlot:
    across, up = (Scale(name, (0, 1), in_percent=True) for name in (_("1 − specificity"), _("Sensitivity")))
    return LinePlot(title, across, up, lines, [(0, 0), (1, 1)], is_square=True)


def _model_lines(study: ReaderStudy) -> list[Line]:
    return [_line(model.name, len(study.rounds) + at, model) for at, model in enumerate(study.models)]


def roc(study: ReaderStudy) -> LinePlot:
    """Returns the ROC curves of the `study`: each reader's faint, and the means and the models bold."""
    lines = [
        _line(f"{own.name}, {own.round}", study.rounds.index(own.round or ""), own, faint=True)
        for own in study.readers[:MOST_CURVES]
    ]
    lines += [_mean_line(study, name, style) for style, name in enumerate(study.rounds)]
    return _roc_plot(_("ROC curves. Faint lines and marks are single readers."), [*lines, *_model_lines(study)])


def readers_rocs(study: ReaderStudy) -> Iterator[LinePlot]:
    """Returns a plot for each reader of the `study`, of their rounds beside the models."""
    for name in list(dict.fromkeys(own.name for own in study.readers))[:MOST_CURVES]:
        lines = [
            _line(
                wording.round_title(own.round or "") if len(study.rounds) > 1 else name,
                study.rounds.index(own.round or ""),
                own,
            )
            for own in study.readers
            if own.name == name
        ]
        yield _roc_plot(name, [*lines, *_model_lines(study)])


def readers_document(study: ReaderStudy) -> list[Section]:
    """Returns the `study` as sections, for a terminal, a page or the report."""
    changes = [each for each in study.changes if each.overall.total]
    return [
        Section(_("Accuracy"), summary(study), [means(study), each_reader(study)]),
        Section(_("Comparisons"), [*findings(study), *incompleteness(study)], tests(study)),
        Section(
            _("Who changed their answer"),
            [sentence for each in changes for sentence in change_sentences(each)],
            list(map(change_table, changes)),
        ),
    ]
