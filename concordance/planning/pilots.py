"""The variances of a pilot study, from its table."""

from concordance.errors import InputError
from concordance.readers.accuracy import paired_figures
from concordance.readers.from_tables import ratings_of
from concordance.readers.obuchowski_rockette import Variances, compare
from concordance.report.language import gettext as _
from concordance.tables.ratings import RatingTable


def pilot_variances(table: RatingTable) -> Variances:
    ratings = ratings_of(table)
    paired = paired_figures(ratings, "auc", list(ratings.rounds.values()))
    if len(ratings.rounds) < 2 or len(paired) < 2:
        raise InputError(_("A pilot needs two readers who read the same positive and negative cases in two rounds."))
    variances = compare(list(paired.values()), ratings.cluster).variances
    if variances is None:
        raise InputError(_("The pilot's rounds do not differ in any rating, so it says nothing of their variances."))
    return variances
