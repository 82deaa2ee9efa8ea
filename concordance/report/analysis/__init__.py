"""The tables, figures and sentences of a study's analysis.

Throughout, `statistics` is the analysis, fresh or read back, and `links` says where figures lead. `key` names a
categorical question. `raters` and `pairs` limit the rows to those, and by default all are shown. A function that builds
tables returns a list, which is empty when there is nothing to show.
"""
