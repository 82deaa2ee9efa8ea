"""Marks in and out of files."""
