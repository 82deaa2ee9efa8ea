"""The whole product as real processes on loopback, for tests, benchmarks and fault drills.

`OneMachine` runs `serve`. `Production` runs docker-compose.yml's commands on a throwaway PostgreSQL and Redis.
"""

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from tests import compose, migrated
from tests.servers import HOST, Postgres, Redis, free_port, neutral_environment
from tests.shared_data import ROOT

PASSWORD = "a long test password"
PATIENCE_SECONDS = 180
MANAGE = [sys.executable, "-m", "consensus_app"]


def wait_until(condition, seconds=PATIENCE_SECONDS, every=0.1):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s"
        time.sleep(every)
    return value


class Installation:
    def __init__(self, **environment):
        self.home = Path(tempfile.mkdtemp(prefix="dermconsensus-site-"))
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        inherited = neutral_environment()
        self.env = {**inherited, "DERMCONSENSUS_HOME": str(self.home), "PYTHONUNBUFFERED": "1", **environment}
        self.folder = ROOT
        self.run_as = {}
        self.processes = {}
        self._commands = {}
        self._cleanup = contextlib.ExitStack()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__(*sys.exc_info())
            raise
        return self

    def __exit__(self, failure, *details):
        for name in list(self.processes):
            self.kill(name)
        if failure:
            print(self.logs()[-6000:], file=sys.stderr)
        self._cleanup.close()
        shutil.rmtree(self.home, ignore_errors=True)

    def start(self):
        raise NotImplementedError

    def spawn(self, name, command, **environment):
        self._commands[name] = command, environment
        with (self.home / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(
                command,
                cwd=self.folder,
                env={**self.env, **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,  # Not a session, which Linux would give an equal share whatever its niceness.
                **self.run_as,
            )

    def kill(self, name):
        """kill -9, of the process and its group."""
        process = self.processes.pop(name)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def restart_ended(self):
        """As a restart policy would."""
        for name, (command, environment) in list(self._commands.items()):
            if name not in self.processes or self.processes[name].poll() is not None:
                self.spawn(name, command, **environment)

    def logs(self):
        return "\n".join(path.read_text(errors="replace") for path in sorted(self.home.glob("*.log")))

    def health(self):
        try:
            response = httpx.get(f"{self.url}/healthz", trust_env=False, timeout=30)
        except httpx.TransportError:
            return None
        return response.json() if response.status_code == 200 else None

    def wait_until_ready(self):
        def ready():
            ended = [name for name, process in self.processes.items() if process.poll() is not None]
            assert not ended, f"{ended} ended:\n{self.logs()[-4000:]}"
            return (health := self.health()) and all(health["workers"].values())

        wait_until(ready, every=0.25)

    def manage(self, *arguments, check=True):
        done = subprocess.run([*MANAGE, *map(str, arguments)], cwd=ROOT, env=self.env, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def python(self, code):
        """Run code inside the installation, and return what it printed."""
        return self.manage("shell", "--verbosity", "0", "--command", code).stdout

    def add_users(self, **users):
        """`add_users(boss={"admin": True}, ana={})` gives an API client for each name. The password is PASSWORD."""
        code = (
            "from annotations.accounts.services import create_user, issue_token\n"
            f"for name, options in {users!r}.items():\n"
            f"    print(issue_token(user=create_user(username=name, password={PASSWORD!r}, **options), name='test'))"
        )
        return {name: self.client(token) for name, token in zip(users, self.python(code).split(), strict=True)}

    def client(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        client = httpx.Client(
            base_url=f"{self.url}/api/v1/", headers=headers, timeout=PATIENCE_SECONDS, trust_env=False
        )
        return self._cleanup.enter_context(client)


class Stopped(Installation):
    """A home with no server running, for commands."""

    def start(self):
        pass


class OneMachine(Installation):
    """Under pytest an empty home is given a migrated database, unless it is to start `from_nothing`."""

    def __init__(self, *flags, from_nothing=False, **environment):
        super().__init__(**environment)
        self.flags, self.from_nothing = flags, from_nothing

    def start(self):
        if not (self.from_nothing or any(self.home.iterdir())):
            migrated.fill_sqlite(self.home / migrated.SQLITE_NAME)
        self.spawn("serve", [*MANAGE, "serve", "--port", str(self.port), *self.flags])
        self.wait_until_ready()


class Production(Installation):
    SERVICES = ("web", "worker-live", "worker-long", "scheduler")

    def __init__(self, *, fast=True, **environment):
        super().__init__(**environment)
        self.postgres, self.redis = Postgres(fast=fast), Redis()
        self.env = {
            "DERMCONSENSUS_PROFILE": "production",
            "DERMCONSENSUS_SECRET_KEY": secrets.token_urlsafe(50),
            "DERMCONSENSUS_HOSTS": HOST,
            "DERMCONSENSUS_HTTPS": "false",
            "DERMCONSENSUS_URL": self.url,
            "DATABASE_URL": self.postgres.url,
            "REDIS_URL": self.redis.url,
            "GUNICORN_CMD_ARGS": f"--bind={HOST}:{self.port}",
            **self.env,
        }

    @staticmethod
    def available():
        return Postgres.available() and Redis.available()

    def start(self):
        self._cleanup.enter_context(self.postgres)
        self._cleanup.enter_context(self.redis)
        migrated.fill_postgres(self.postgres.url)
        subprocess.run(
            compose.service_command("migrate"), cwd=ROOT, env=self.env, check=True, stdout=subprocess.DEVNULL
        )
        for name in self.SERVICES:
            self.start_service(name)
        self.wait_until_ready()

    def start_service(self, service, name=None, **environment):
        self.spawn(name or service, compose.service_command(service), **environment)


def current_agreement(client, slug, seconds=PATIENCE_SECONDS):
    """Wait for the workers, and return the study's statistics."""
    return wait_until(
        lambda: (found := client.get(f"studies/{slug}/agreement/").raise_for_status().json())["current"] and found,
        seconds,
    )
