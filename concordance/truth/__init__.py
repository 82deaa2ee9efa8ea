"""The ground truth that raters' answers point to, and accuracy against it."""
