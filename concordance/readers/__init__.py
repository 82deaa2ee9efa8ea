"""Readers' accuracy against a reference, the comparison of rounds, and results by subgroup."""
