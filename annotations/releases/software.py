from importlib import metadata


def software() -> str:
    """The product's name and version. A checkout that was never installed has no version."""
    return " ".join(["dermconsensus", *[found.version for found in metadata.distributions(name="dermconsensus")][:1]])
