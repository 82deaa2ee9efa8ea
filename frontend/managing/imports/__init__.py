"""The pages on which a table is dropped, previewed, corrected, imported and undone."""
