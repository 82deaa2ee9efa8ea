"""The tables, figures and sentences of a fit of rater ability.

Throughout, `ability` is the fitted model, `ranking` orders the models of the same responses, and `threshold` is the
least probability at which one rater may be called better than another.
"""
