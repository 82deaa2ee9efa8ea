"""Rounds that show advice, and the analysis across rounds: readers' accuracy, agreement and subgroups."""
