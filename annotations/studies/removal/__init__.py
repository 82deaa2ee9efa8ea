"""Deleting what was added by mistake. Unlike an erasure it bars nothing, and is refused once anything rests on it."""
