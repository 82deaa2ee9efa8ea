"""Picture files in: decoding, de-identification, fingerprints and archives."""
