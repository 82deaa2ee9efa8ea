"""Throwaway PostgreSQL and Redis servers on loopback, for tests, benchmarks and fault drills.

    with Postgres() as postgres, Redis() as redis:
        ...                 # postgres.url, redis.url
        postgres.kill()     # a crash
        postgres.start()    # the same port and data

`python -m tests.servers COMMAND...` runs a command with DATABASE_URL and REDIS_URL set to such a pair.
"""

import atexit
import contextlib
import glob
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psycopg2
import redis

TOOLS = Path(__file__).resolve().parents[1] / ".tools"
HOST = "127.0.0.1"
PATIENCE_SECONDS = 60

# Packages keep PostgreSQL's server programs off the PATH.
POSTGRES_FOLDERS = ("/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql*/bin")
CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
CHROMIUM_ELSEWHERE = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    f"{TOOLS}/playwright/chromium-*/chrome-linux*/chrome",
    f"{TOOLS}/playwright/chromium-*/chrome-mac*/*.app/Contents/MacOS/*",
)


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind((HOST, 0))
        return listener.getsockname()[1]


def neutral_environment() -> dict[str, str]:
    """This process's variables, without any that the product would take as a setting."""
    settings = ("DERMCONSENSUS_", "DJANGO_", "DATABASE_", "REDIS_", "EMAIL_", "AWS_")
    return {name: value for name, value in os.environ.items() if not name.startswith(settings)}


def find_program(*names: str, folders: tuple[str, ...] = ()) -> str | None:
    """Look on the PATH, in `folders` (which may hold wildcards), and among what `scripts/install-tools` installed."""
    others = [folder for pattern in (*folders, f"{TOOLS}/*/bin") for folder in sorted(glob.glob(pattern), reverse=True)]
    path = os.pathsep.join([*os.get_exec_path(), *others])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


def find_chromium() -> str | None:
    """The browser to give Playwright as `executable_path`. The variable CHROMIUM overrides the search."""
    elsewhere = (path for pattern in CHROMIUM_ELSEWHERE for path in sorted(glob.glob(pattern), reverse=True))
    return os.environ.get("CHROMIUM") or find_program(*CHROMIUM_NAMES) or next(elsewhere, None)


def find_lightest_chromium() -> str | None:
    """The headless shell is the same engine without the browser's own windows, and costs a third less."""
    return os.environ.get("CHROMIUM") or find_program("chromium-headless-shell") or find_chromium()


class Server:
    """A server process with a folder of its own. Leaving the `with` block stops it and deletes the folder."""

    stop_signal = signal.SIGTERM
    url: str

    def __init__(self, *, port: int | None = None):
        self.port = port or free_port()
        self.folder = None
        self._process = None

    @classmethod
    def program(cls) -> str | None:
        raise NotImplementedError

    @classmethod
    def available(cls) -> bool:
        return cls.program() is not None

    @property
    def pid(self) -> int | None:
        """The main process's id, or None when the server is not running."""
        return self._process.pid if self._process and self._process.poll() is None else None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception):
        self.close()

    def start(self) -> None:
        """Return once the server answers. After `stop` or `kill` it comes back on the same port and data."""
        if self.pid:
            return
        if not self.available():
            raise RuntimeError(f"{type(self).__name__} is not installed: run scripts/install-tools")
        if self.folder is None:
            self.folder = Path(tempfile.mkdtemp(prefix=f"dermconsensus-{type(self).__name__.lower()}-"))
            atexit.register(self.close)
            self._prepare()
        log = self.folder / "server.log"
        deadline = time.monotonic() + PATIENCE_SECONDS
        launches_left = 5
        while not (self.pid and self._answers()):
            if time.monotonic() > deadline or not (self.pid or launches_left):
                raise RuntimeError(f"{type(self).__name__} did not start:\n{log.read_text()[-2000:]}")
            if not self.pid:
                # Just after a crash the port or the shared memory may still be held, so a launch is tried again.
                time.sleep(0.3 * (5 - launches_left))
                launches_left -= 1
                with log.open("ab") as output:
                    self._process = subprocess.Popen(
                        self._command(), stdin=subprocess.DEVNULL, stdout=output, stderr=output, **self._run_as()
                    )
            time.sleep(0.02)

    def stop(self) -> None:
        """Shut down cleanly, keeping the data."""
        if not self.pid:
            return
        self.resume()
        self._process.send_signal(self.stop_signal)
        try:
            self._process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        """Crash: SIGKILL to the server and its children."""
        if self.pid:
            self.pause()  # So that it starts no child between the listing and the signal.
            self._signal_all(signal.SIGKILL)
            self._process.wait()

    def pause(self) -> None:
        """Hang: connections are accepted and never answered, until `resume`."""
        self._signal_all(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal_all(signal.SIGCONT)

    def close(self) -> None:
        self.stop()
        atexit.unregister(self.close)
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder = None

    def _signal_all(self, number):
        if main := self.pid:
            for pid in [*_children(main), main]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)

    def _prepare(self):
        """Fill the new folder, before the first start."""

    def _run_as(self):
        return {"cwd": self.folder}

    def _command(self):
        raise NotImplementedError

    def _answers(self):
        raise NotImplementedError


class Postgres(Server):
    """PostgreSQL with one empty database. `fast` gives up durability; `settings` are further server settings."""

    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave.

    def __init__(self, *, fast: bool = False, port: int | None = None, settings: dict | None = None):
        super().__init__(port=port)
        self._password = secrets.token_hex(16)
        self.url = f"postgres://dermconsensus:{self._password}@{HOST}:{self.port}/postgres"
        self._settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "dynamic_shared_memory_type": "mmap",  # Kept in the folder, so that a crash leaves nothing in /dev/shm.
            **(dict.fromkeys(("fsync", "full_page_writes", "synchronous_commit"), "off") if fast else {}),
            **(settings or {}),
        }

    @classmethod
    def program(cls):
        return find_program("postgres", folders=POSTGRES_FOLDERS)

    @classmethod
    def tool(cls, name: str) -> Path:
        """A program of the server's own version."""
        return Path(cls.program()).resolve().with_name(name)

    def _run_as(self):
        if os.geteuid() != 0:
            return super()._run_as()
        # PostgreSQL refuses to run as root.
        try:
            account = pwd.getpwnam("postgres")
        except KeyError:
            account = pwd.getpwnam("nobody")
        return {**super()._run_as(), "user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}

    def _prepare(self):
        run_as = self._run_as()
        password_file = self.folder / "password"
        password_file.write_text(self._password)
        for path in (self.folder, password_file):
            os.chown(path, run_as.get("user", -1), run_as.get("group", -1))
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        command = [self.tool("initdb"), "--pgdata=data", "--no-sync"]
        command += ["--username=dermconsensus", "--pwfile=password", "--auth=scram-sha-256", f"--locale={locale}"]
        result = subprocess.run(command, capture_output=True, text=True, **run_as)
        if result.returncode:
            raise RuntimeError(f"initdb failed:\n{result.stderr}")

    def _command(self):
        return [self.program(), "-D", "data", *(f"--{name}={value}" for name, value in self._settings.items())]

    def _answers(self):
        try:
            psycopg2.connect(self.url, connect_timeout=2).close()
        except psycopg2.OperationalError:
            return False
        return True


class Redis(Server):
    """Redis as in production: it logs every write and evicts nothing."""

    def __init__(self, *, port: int | None = None):
        super().__init__(port=port)
        self._password = secrets.token_hex(16)
        self.url = f"redis://:{self._password}@{HOST}:{self.port}/0"

    @classmethod
    def program(cls):
        return find_program("redis-server", "valkey-server")

    def _command(self):
        settings = {"bind": HOST, "port": self.port, "requirepass": self._password, "dir": self.folder, "save": ""}
        settings |= {"appendonly": "yes", "maxmemory-policy": "noeviction"}
        return [self.program(), *(word for name, value in settings.items() for word in (f"--{name}", str(value)))]

    def _answers(self):
        try:
            with redis.Redis.from_url(self.url, socket_timeout=2) as client:
                return client.ping()
        except redis.RedisError:
            return False


def _children(parent):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == parent:
                yield int(stat.parent.name)


def _run_with_servers(command):
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with Postgres(fast=True) as database, Redis() as broker:
        environment = {**os.environ, "DATABASE_URL": database.url, "REDIS_URL": broker.url}
        with subprocess.Popen(command, env=environment) as process:
            try:
                return process.wait()
            finally:
                process.send_signal(signal.SIGINT)  # Does nothing once the command has ended.


if __name__ == "__main__":
    sys.exit(_run_with_servers(sys.argv[1:]))
