"""In arrays an answer is a code: zero or more, with a meaning that its question's kind gives it, or one of these."""

UNANSWERED = -1
CANNOT_ASSESS = -2

CANNOT_ASSESS_TEXT = "?"
BINARY_LEVELS = ("0", "1")
