"""Proposing each column's role. Only what is recognised is proposed; the rest is asked."""
