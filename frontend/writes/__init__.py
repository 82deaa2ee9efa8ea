"""A write names what its author saw, and acts once however often it is sent."""
