"""The languages that the site speaks."""

ENGLISH = "en-gb"
# Each is named in its own words, so that whoever needs it can find it.
LANGUAGES = {ENGLISH: "English", "es": "Español"}
