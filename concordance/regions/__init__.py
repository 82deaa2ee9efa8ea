"""Drawn regions: masks, how they overlap, their consensus, and the files that hold them."""
