"""Drawn regions: their results, their gallery, adjudicating a mask, and importing marks."""
