from collections.abc import Collection

from annotations.studies.erasure.registry import deletes_files
from consensus_app import upgrade


@deletes_files
def delete_copies_from_before_upgrades(digests: Collection[str]) -> None:
    """Each has an older schema, which today's rules cannot clean, and going back to one would undo the withdrawal."""
    upgrade.delete_copies()
