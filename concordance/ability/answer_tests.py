"""Do the answers themselves tell two raters apart? Exact tests, which owe nothing to a model or its priors."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import bdtr

from concordance.ability.responses import Positions
from concordance.intervals import Floats


def answer_p_values(counts: Positions, scored: Positions, truths: list[int]) -> Floats:
    """Raters × raters: the two-sided p-value of the row's lead over the column on cases of `truths`, or 1 if none.

    Raters who were scored on the same cases get McNemar's exact test. Others get the better of that, on the cases
    that they share, and Fisher's exact test on all of their answers; it is doubled, since two tests were tried.
    `counts` and `scored` are as in `Ability`.
    """
    seen, right = counts[:, truths].sum(axis=(1, 2)), counts[:, truths, truths].sum(axis=1)
    rater, case, truth, answer = scored[np.isin(scored[:, 2], truths)].T
    cases, column = np.unique(case * counts.shape[1] + truth, return_inverse=True)

    def marked(rows: np.ndarray) -> csr_array:
        return csr_array((rows.astype(int), (rater, column)), shape=(len(counts), len(cases)))

    hits, misses = marked(answer == truth), marked(answer != truth)
    wins, shared = (hits @ misses.T).toarray(), ((hits + misses) @ (hits + misses).T).toarray()
    paired = np.where(wins > wins.T, 2 * bdtr(wins.T, wins + wins.T, 0.5), 1)
    same_cases = (shared == seen) & (shared == seen[:, None])
    p_values = paired if same_cases.all() else np.where(same_cases, paired, 2 * np.fmin(paired, _fisher(right, seen)))
    return np.minimum(p_values, 1)


def _fisher(right: Positions, seen: Positions) -> Floats:
    from scipy.stats import hypergeom  # slow to import

    records, place = np.unique(np.column_stack([right, seen]), axis=0, return_inverse=True)
    right, seen = records.T
    a, b = np.nonzero(np.outer(right, seen) > np.outer(seen, right))
    p_values = np.ones((len(records), len(records)))
    p_values[a, b] = 2 * hypergeom.sf(right[a] - 1, seen[a] + seen[b], right[a] + right[b], seen[a])
    return p_values[np.ix_(place, place)]
