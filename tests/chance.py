"""Gives each test its own fixed luck: the same study seeds, tokens and pictures on every machine and in any order.

`pytest --luck N` draws others, to find a test that holds only by chance. Processes that a test starts are not covered.
"""

import itertools
import random
import secrets

from tests import factories


def fix(monkeypatch, seed):
    drawn = random.Random(seed)
    monkeypatch.setattr(factories, "picture_seeds", itertools.count(drawn.getrandbits(60)))
    monkeypatch.setattr(secrets, "choice", drawn.choice)
    monkeypatch.setattr(secrets, "randbelow", drawn.randrange)
    monkeypatch.setattr(secrets, "token_bytes", lambda size=None: drawn.randbytes(size or 32))
    monkeypatch.setattr(secrets, "SystemRandom", lambda: drawn)
