"""Withdrawn consent: erase every copy, hold the picture in other studies, and recognise it if it comes back."""
