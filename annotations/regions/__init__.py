"""Drawn regions in a study: their agreement, consensus masks, adjudication, import and export."""
