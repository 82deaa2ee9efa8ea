"""How many images and raters a study needs."""
