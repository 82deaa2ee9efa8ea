"""oidc-provider-mock, an OpenID Connect provider that shares no assumption with ours in provider.py."""

import os
import sys

import httpx

from tests.servers import HOST, Server
from tests.shared_data import ROOT

FOLDER = ROOT / ".tools" / "oidc-provider-mock"


class IndependentProvider(Server):
    @property
    def url(self):
        return f"http://{HOST}:{self.port}"

    @classmethod
    def program(cls):
        return sys.executable if (FOLDER / "oidc_provider_mock").is_dir() else None

    def _run_as(self):
        return {**super()._run_as(), "env": os.environ | {"PYTHONPATH": str(FOLDER), "AUTHLIB_INSECURE_TRANSPORT": "1"}}

    def _command(self):
        return [self.program(), "-S", "-m", "oidc_provider_mock", "--port", str(self.port), "--require-nonce", "true"]

    def _answers(self):
        try:
            return httpx.get(f"{self.url}/.well-known/openid-configuration", trust_env=False).is_success
        except httpx.TransportError:
            return False
