"""The folder that holds this installation's state."""

import contextlib
import os
import secrets
import tempfile
from collections.abc import Iterator

from concordance.data_folder import data_folder
from concordance.errors import InputError


def read(name: str) -> str:
    path = data_folder() / name
    return path.read_text().strip() if path.exists() else ""


def prepare() -> None:
    """Create the folder, private to this user, and a secret key unless the environment gives one."""
    home = data_folder()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.environ["DERMCONSENSUS_HOME"] = str(home)  # child processes may start in another folder
    (home / "broker").mkdir(exist_ok=True)
    if os.environ.get("DERMCONSENSUS_SECRET_KEY") or read("secret-key"):
        return
    with tempfile.NamedTemporaryFile("w", dir=home) as draft, contextlib.suppress(FileExistsError):
        draft.write(secrets.token_urlsafe(50))
        draft.flush()
        os.link(draft.name, home / "secret-key")  # of two first starts at once, one key wins


@contextlib.contextmanager
def only_server() -> Iterator[None]:
    with (data_folder() / "serve.lock").open("w") as lock:
        try:
            os.lockf(lock.fileno(), os.F_TLOCK, 0)
        except OSError:
            raise InputError(f"Another server is already using {data_folder()}. Stop it first.") from None
        yield
