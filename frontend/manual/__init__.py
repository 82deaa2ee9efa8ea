"""The manual, served from docs/, to which `pages` is a link. A wheel holds a copy."""
