"""A whole analysis in reading order, for a terminal: sentences first, then the tables that a paper prints."""

from concordance.report.analysis import accuracy, agreement, aid, consensus, distances, pairs, raters, scope, sentences
from concordance.report.language import clinical_term
from concordance.report.language import gettext as _
from concordance.report.links import NO_LINKS
from concordance.report.section import Section, left_out
from concordance.report.stored_sentences import retold
from concordance.results import Statistics

MOST_FINDINGS = 28
IN_THE_TRUTH_TABLE = ("majority_stands_in", "split", "overruled")


def analysis_document(statistics: Statistics) -> list[Section]:
    """Returns the sections that `analyze` prints."""
    some_pairs, some_raters = scope.busiest_pairs(statistics), scope.busiest_raters(statistics)
    more_pairs = left_out(_("Pairs"), statistics.pairs.total - len(some_pairs))
    more_raters = left_out(_("Raters"), len(statistics.raters) - len(some_raters))
    found = [question.summary for question in statistics.other_questions.values()]
    found += [finding.text for finding in statistics.findings if finding.kind not in IN_THE_TRUTH_TABLE]
    sections = [
        Section(sentences=[sentences.anonymous_votes(statistics)]),
        Section(_("Warnings"), statistics.warnings),
        Section(_("Findings"), found[:MOST_FINDINGS], after=left_out(_("Findings"), len(found) - MOST_FINDINGS)),
        Section(tables=agreement.agreement(statistics, NO_LINKS)),
    ]
    if len(statistics.criteria) > 1 and statistics.raters:
        to_truths = distances.hamming_truths(statistics, NO_LINKS, some_raters, with_majority=True)
        sections += [
            Section(sentences=[sentences.codeword(statistics.criteria)]),
            Section(tables=distances.hamming_pairs(statistics, NO_LINKS, some_pairs), after=more_pairs),
            Section(tables=to_truths, after=more_raters),
        ]
    if some_pairs:
        sections.append(Section(tables=pairs.kappas(statistics, NO_LINKS, some_pairs), after=more_pairs))
    for key, question in statistics.categorical.items():
        if question.weighted:
            title = (
                _("Weighted agreement on %s") % f"{question.title} ({' < '.join(map(clinical_term, question.levels))})"
            )
            weighted = pairs.weighted_pair_kappas(statistics, NO_LINKS, key, some_pairs)
            sections.append(Section(title, tables=agreement.coefficients(statistics, NO_LINKS, key) + weighted))
    sections += [Section(tables=other.tables(key, NO_LINKS)[1:]) for key, other in statistics.other_questions.items()]
    if statistics.diagnosis:
        sections.append(Section(tables=agreement.diagnosis(statistics, NO_LINKS)))
    sections += [
        Section(tables=raters.repeats(statistics, NO_LINKS, some_raters), after=more_raters),
        Section(tables=consensus.own_method(statistics), after=sentences.idle(statistics)),
        Section(sentences=[*aid.pictures(statistics), *aid.calibrations(statistics)]),
    ]
    for key, question in statistics.categorical.items():
        if question.reference and question.reference.n:
            scores = accuracy.reference(statistics, NO_LINKS, key, some_raters)
            sections.append(Section(sentences=[retold(question.reference.warning)], tables=scores, after=more_raters))
    return sections
