"""Results as typed tables, figures and sentences, and one renderer each for text, HTML and SVG.

The terminal, the dashboard, the report and a release all draw on this. docs/architecture.md describes the layer.
"""
