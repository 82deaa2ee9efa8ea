"""A whole fit in reading order, for a terminal: sentences first, then the tables."""

from concordance.ability.comparison import compare_all
from concordance.ability.ranking import Ranking
from concordance.ability.results import Ability
from concordance.report import numbers
from concordance.report.ability import sentences, tables
from concordance.report.language import gettext as _
from concordance.report.section import Section, left_out

MOST_RATERS = 30
MOST_PAIRS = 30
MOST_CASES = 5


def ability_document(ability: Ability, ranking: Ranking, threshold: float) -> list[Section]:
    """Returns the sections that `ability` prints."""
    score = ability.score
    title = _(
        "%(model)s on %(question)s. Answers: %(answers)s. Raters: %(raters)s. Cases: %(cases)s. "
        "Intervals are 94%% HDIs."
    ) % {
        "model": score.title,
        "question": ability.question.key,
        "answers": numbers.count(score.responses),
        "raters": numbers.count(len(ability.raters)),
        "cases": numbers.count(len(ability.cases)),
    }
    sections = [Section(title, [*sentences.conclusions(ability, threshold), *sentences.cautions(ability)])]
    if score.converged and len(ability.raters) <= MOST_RATERS:
        sections += [Section(tables=[tables.right_answers(ability)]), *_differences(ability, threshold)]
    if score.converged:
        sections.append(Section(tables=tables.hardest(ability, ability.hardest(MOST_CASES))))
    return [*sections, Section(_("Models"), sentences.model_choice(ranking), [tables.models(ranking)])]


def _differences(ability: Ability, threshold: float) -> list[Section]:
    clear = [pair for pair in compare_all(ability, threshold=threshold) if pair.established]
    clear.sort(key=lambda pair: -abs(pair.difference))
    more = left_out(_("Differences"), len(clear) - MOST_PAIRS)
    none = "" if clear else _("No difference is shown on any one class.")
    return [
        Section(tables=tables.established_leads(ability, clear[:MOST_PAIRS]), after=more),
        Section(sentences=[none, sentences.multiple_comparisons(ability)]),
    ]
