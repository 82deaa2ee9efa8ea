"""The site's list of diagnoses: the shipped one, with what admins have changed or added."""
