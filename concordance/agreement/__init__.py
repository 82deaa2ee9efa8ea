"""How far raters agree: with each other, with themselves, and with another label set."""
