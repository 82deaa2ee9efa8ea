"""Where an installation keeps its state, and the commands their cache."""

import os
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    """`DERMCONSENSUS_HOME`, or else this user's folder for application data. It may not exist yet."""
    return Path(os.environ.get("DERMCONSENSUS_HOME") or user_data_path("dermconsensus")).expanduser().resolve()
